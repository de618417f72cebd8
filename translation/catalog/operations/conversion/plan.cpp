#include "translation/catalog/operations/conversion/plan.h"

#include "translation/catalog/base/entry_scan.h"
#include "translation/catalog/locations/delegation_scope.h"
#include "translation/catalog/locations/shared_folders.h"
#include "translation/catalog/locations/table_folder_policy.h"
#include "translation/catalog/mirror/file_reader.h"
#include "translation/hive/entry.h"
#include "translation/hive_tables/snapshot/metadata.h"
#include "translation/iceberg/metadata/properties.h"

namespace verglas::catalog {
namespace conversion {
namespace {

Result<void> check_metadata_folder(Warehouse& warehouse, const Entries& entries, std::string_view folder) {
  const auto files = TRY(metadata_files_in(warehouse, folder));
  if (!entries.backup && !files.empty()) {
    return invalid("Iceberg needs the folder {}/metadata, which already has {}. Move that folder away",
                   folder, files.front());
  }
  if (!TRY(has_later_commit(warehouse, folder))) return {};
  return invalid(
      "it was converted, written and then dropped. Register its last metadata file, or discard those writes "
      "with --undo --force");
}

/// Hive 4 marks every partition's statistics as accurate when it renames a table, even outdated ones. It
/// answers queries from them only if the table is managed, which it would be again after `--undo`.
Result<void> check_rename_keeps_marks(Warehouse& warehouse, const hms::Table& entry) {
  constexpr auto setting_since_hive_4 = "hive.metastore.colstats.retain.on.column.removal";
  if (entry.type != hive::managed_type || entry.partition_keys.empty() ||
      TRY(warehouse.metastore.setting(setting_since_hive_4)).empty()) {
    return {};
  }
  return invalid(
      "it is managed and partitioned, so after --undo Hive 4 could answer queries from outdated statistics. "
      "Make it an external table first");
}

Result<void> check_file_locations(Catalog& catalog, const hms::TableName& name, CheckedTable& table) {
  const auto& folder = table.definition.folder;
  for (const auto& file : table.found.files) {
    if (!file.uri().starts_with(folder + "/data/")) continue;
    return invalid(
        "Iceberg writes to the folder {}/data, which has Hive's file {}. Move that folder's files elsewhere",
        folder, file.uri());
  }
  for (const auto& partition : table.found.partitions) {
    if (!(partition.folder + "/").starts_with(folder + "/")) {
      TRY(check_folder_is_its_own(catalog, name, partition.folder));
    }
  }
  const auto& outside = table.found.outside_folder;
  if (delegation_at(catalog.warehouse(), folder) == nullptr) {
    if (!outside.empty()) {
      table.plan.notes.push_back(
          fmt::format("credential vending cannot reach {}, outside the table's folder", outside));
    }
    return {};
  }
  if (!outside.empty()) {
    return invalid(
        "the partition at {} lies outside its folder, where vended credentials do not reach. Move the "
        "partition into the folder",
        outside);
  }
  const auto scope = delegation_scope(catalog.folders(), {.ns = {{name.database}}, .name = name.table}, "",
                                      folder, folder, FolderOrigin::hive);
  if (scope) return {};
  return fail(scope.error().kind == ErrorKind::forbidden ? ErrorKind::invalid : scope.error().kind, "{}",
              scope.error().message);
}

}  // namespace

Result<std::optional<CheckedTable>> check_table(Catalog& catalog, const Entries& entries) {
  if (entries.converted || (!entries.backup && hive::is_iceberg_table(entries.entry.value()))) {
    return std::nullopt;
  }
  if (entries.entry && entries.backup) {
    return invalid(
        "another entry has taken its name since it was renamed to {}. Run --undo, or rename that entry",
        entries.backup->name.text());
  }
  TRY(check_backup_name(entries.name));
  CheckedTable table;
  auto& warehouse = catalog.warehouse();
  table.definition = TRY(entries.backup ? define_source(warehouse, *entries.backup)
                                        : check_hive_entry(warehouse, entries.entry.value()));
  if (!entries.backup) TRY(check_rename_keeps_marks(warehouse, entries.entry.value()));
  TRY(check_folder_is_its_own(catalog, entries.name, table.definition.folder));
  table.found = TRY(catalog.hive_files().list(table.definition, /*is_converted=*/entries.backup.has_value()));
  TRY(check_metadata_folder(warehouse, entries, table.definition.folder));
  TRY(check_file_locations(catalog, entries.name, table));

  table.plan.partitions = table.definition.key_count > 0 ? std::ssize(table.found.partitions) : 0;
  table.plan.files = std::ssize(table.found.files);
  return table;
}

Result<void> read_footers(Catalog& catalog, CheckedTable& table, bool keeps_manifests,
                          const ConversionProgress& progress) {
  std::size_t read = 0;
  for (const auto& plan : plan_manifests(table.definition, table.found.files)) {
    progress(read, table.found.files.size());
    const auto entries = TRY(catalog.hive_files().read_entries(table.definition, plan.files));
    auto bytes = write_manifest(table.definition, entries);
    table.manifests.push_back({.plan = plan, .summary = summarize(entries, bytes.size())});
    table.plan.rows += table.manifests.back().summary.rows;
    if (keeps_manifests) table.manifest_bytes.push_back(std::move(bytes));
    read += plan.files.size();
  }
  const auto metadata = TRY(describe_table(table.definition, table.manifests, table.definition.folder));
  if (const auto file = lookup(metadata.properties, iceberg::nanosecond_overflow_property)) {
    table.plan.notes.push_back(fmt::format(
        "PyIceberg will get 400 for this table, because it could misread a timestamp in {}", *file));
  }
  return {};
}

}  // namespace conversion

Result<std::vector<std::string>> conversion_candidates(Catalog& catalog, const std::string& database,
                                                       const Pattern& pattern, bool includes_hive_tables) {
  auto listed = TRY(catalog.warehouse().metastore.list_tables(database, {}));
  std::erase_if(listed, [&](const std::string& name) {
    return !pattern.matches(name) && !name.ends_with(hive_tables::backup_name_for({}).table);
  });
  std::set<std::string> names;
  TRY(visit_entries(catalog.warehouse(), database, listed, [&](const hms::Table& entry) {
    const auto name = hive_tables::converted_name_of(entry).value_or(entry.name).table;
    const bool is_candidate =
        hive_tables::has_conversion_record(entry) || (includes_hive_tables && is_hive_table(entry));
    if (is_candidate && pattern.matches(name)) names.insert(name);
  }));
  return std::vector(names.begin(), names.end());
}

Result<void> prepare_conversions(Catalog& catalog) { return index_metastore(catalog.folders(), {}); }

Result<ConversionPlan> plan_conversion(Catalog& catalog, const hms::TableName& name,
                                       const ConversionProgress& progress) {
  const auto entries = TRY(conversion::read_entries(catalog.warehouse(), name));
  auto table = TRY(conversion::check_table(catalog, entries));
  if (!table) return ConversionPlan{.is_already_converted = true};
  TRY(conversion::read_footers(catalog, *table, /*keeps_manifests=*/false, progress));
  return table->plan;
}

Result<void> check_layout_allows_conversion(Catalog& catalog, const hms::TableName& name) {
  TRY(conversion::check_table(catalog, TRY(conversion::read_entries(catalog.warehouse(), name))));
  return {};
}

}  // namespace verglas::catalog
