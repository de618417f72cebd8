#include "translation/catalog/reports/table_report.h"

#include "support/json/reader.h"
#include "translation/catalog/base/hive_table.h"
#include "translation/catalog/base/places.h"
#include "translation/catalog/cache/metadata_file.h"
#include "translation/catalog/cache/path_table.h"
#include "translation/catalog/locations/shared_folders.h"
#include "translation/catalog/locations/table_folders.h"
#include "translation/catalog/reports/table_history.h"
#include "translation/hive/columns.h"
#include "translation/hive/provenance.h"

namespace verglas::catalog {
namespace {

/// Only an entry that a gateway wrote can be stale. Columns that a Thrift client set are columns that it can
/// send again.
bool is_stale_for(const hms::Table& entry, const iceberg::Schema& schema) {
  return hive::marked_writer(entry) && hive::are_columns_stale(entry.columns, schema);
}

Result<void> add_table(Catalog& catalog, const hms::Table& entry, const ReportOptions& options,
                       TableReport& report) {
  const auto stored = TRY(read_current_version(catalog, entry, options.deadline));
  const auto& table = *stored.metadata;
  report.has_stale_columns = is_stale_for(entry, table.current_schema());
  report.last_commit_ms = table.last_updated_ms;
  report.snapshots = std::ssize(table.snapshots);
  report.metadata_size = stored.size;
  if (auto engine = engine_of_last_commit(table); !engine.empty()) report.engine = std::move(engine);
  report.recent = TRY(find_recent_writers(catalog, stored, hive::marked_writer(entry), options.recent_files,
                                          options.deadline));
  return {};
}

Result<void> add_view(Catalog& catalog, const std::string& file, TableReport& report) {
  const auto stored = TRY(read_view(catalog.warehouse(), file));
  const auto& version = stored.metadata->current_version();
  report.last_commit_ms = version.timestamp_ms;
  report.metadata_size = stored.size;
  if (auto engine = iceberg::engine_of(version.summary); !engine.empty()) report.engine = std::move(engine);
  return {};
}

Result<void> add_details(Catalog& catalog, const hms::Table& entry, const ReportOptions& options,
                         TableReport& report) {
  if (!hive::is_iceberg_table(entry) && !hive::is_iceberg_view(entry)) {
    if (!is_hive_table(entry)) return {};
    report.hive = TRY(report_on_hive_table(catalog, entry, options.reads_files));
    report.location = report.hive->location;
    report.partitions =
        !entry.partition_keys.empty() ? TRY(catalog.warehouse().metastore.count_partitions(entry.name)) : 0;
    return {};
  }
  const auto file = hive::pointer_of(entry);
  const auto client = hive::marked_writer(entry);
  report.last_writer = client ? "rest" : "thrift";
  if (client && !client->empty()) report.engine = client;
  if (file.empty() && !is_path_table(entry)) return invalid("The entry has no {}", hive::pointer_key);
  if (hive::is_iceberg_view(entry)) return add_view(catalog, file, report);
  TRY(add_table(catalog, entry, options, report));
  return entry.location.empty() ? Result<void>() : catalog.warehouse().check_location(entry.location);
}

std::optional<Location> folder_at(Catalog& catalog, std::string_view location) {
  const auto storage = catalog.warehouse().storage();
  return storage ? canonical_location(**storage, location) : std::nullopt;
}

}  // namespace

std::optional<bool> TableReport::has_moved_to_rest() const {
  if (format != "iceberg") return std::nullopt;
  if (last_writer != "rest") return false;
  return recent ? std::optional(recent->last_over_thrift() == nullptr) : std::nullopt;
}

std::vector<std::string> excesses_of(const TableReport& report, const TableBudget& budget) {
  std::vector<std::string> excesses;
  if (report.snapshots > budget.max_snapshots) excesses.emplace_back("snapshots");
  if (report.metadata_size > budget.max_metadata_size) excesses.emplace_back("metadata_size");
  if (report.partitions > budget.max_partitions) excesses.emplace_back("partitions");
  return excesses;
}

bool has_stale_columns(Catalog& catalog, const hms::Table& entry) {
  if (!hive::marked_writer(entry)) return false;
  const auto copy = json::read<iceberg::Schema>(lookup(entry.parameters, hive::schema_key).value_or(""));
  if (copy) return is_stale_for(entry, *copy);
  const auto table = read_current_table(catalog.cache(), entry);
  return table && is_stale_for(entry, table->metadata->current_schema());
}

std::vector<std::string> entries_sharing(Catalog& catalog, const hms::TableName& table,
                                         std::string_view location) {
  std::vector<std::string> names;
  const auto folder = folder_at(catalog, location);
  if (!folder) return names;
  const auto& storage = *catalog.warehouse().storage().value();
  for (const auto& other : catalog.folders().index.others_using(storage, *folder, table)) {
    names.push_back(text::as_utf8(other.text()));
  }
  return names;
}

bool shares_folder(Catalog& catalog, const hms::TableName& table, std::string_view location) {
  const auto folder = folder_at(catalog, location);
  return folder && is_closed_by_sharing(catalog.folders(), table, *folder).value_or(true);
}

void index_folders(Catalog& catalog, const hms::Table& entry) {
  if (const auto storage = catalog.warehouse().storage()) catalog.folders().index.update(**storage, entry);
}

TableReport report_on(Catalog& catalog, const hms::Table& entry, const ReportOptions& options) {
  TableReport report{
      .name = entry.name, .format = hive::format_of(entry), .owner = entry.owner, .location = entry.location};
  index_folders(catalog, entry);
  if (const auto added = add_details(catalog, entry, options, report); !added) {
    report.error = added.error().message;
  }
  return report;
}

}  // namespace verglas::catalog
