#include "translation/hive/table_entry.h"

#include "support/json/writer.h"
#include "support/text/text.h"
#include "translation/hive/parameter_writer.h"

namespace verglas::hive {
namespace {

constexpr std::string_view hive_engine_property = "engine.hive.enabled";

/// Renames `gc.enabled` to `external.table.purge`, which is Hive's name for it.
Properties in_hives_words(Properties properties) {
  if (auto collects_garbage = properties.extract("gc.enabled")) {
    properties["external.table.purge"] = std::move(collects_garbage.mapped());
  }
  return properties;
}

void write_layout_parameters(ParameterWriter& parameters, const iceberg::TableMetadata& table) {
  parameters.remove("default-partition-spec");
  parameters.remove("default-sort-order");
  const auto partitions = [](const iceberg::PartitionField& field) {
    return field.transform.kind != iceberg::TransformKind::always_null;
  };
  if (std::ranges::any_of(table.default_spec().fields, partitions)) {
    parameters.set("default-partition-spec", json::write(table.default_spec()));
  }
  if (!table.default_sort_order().fields.empty()) {
    parameters.set("default-sort-order", json::write(table.default_sort_order()));
  }
}

void write_snapshot_parameters(ParameterWriter& parameters, const iceberg::TableMetadata& table) {
  parameters.set("snapshot-count", std::to_string(table.snapshots.size()));
  for (const auto* key :
       {"current-snapshot-id", "current-snapshot-timestamp-ms", "current-snapshot-summary"}) {
    parameters.remove(key);
  }
  const auto snapshot = table.current_snapshot();
  if (!snapshot) return;
  parameters.set("current-snapshot-id", std::to_string(format_as(snapshot->id)));
  parameters.set("current-snapshot-timestamp-ms", std::to_string(snapshot->timestamp_ms));
  if (!snapshot->summary) return;

  const auto& summary = *snapshot->summary;
  parameters.set("current-snapshot-summary", json::write_object([&](json::Writer& out) {
                   for (const auto& [key, value] : summary.entries) out.member(key, value);
                 }));
  for (const auto& [total, statistic] :
       {std::pair("total-data-files", "numFiles"), std::pair("total-records", "numRows"),
        std::pair("total-files-size", "totalSize")}) {
    if (const auto value = summary.find(total)) parameters.set(statistic, value);
  }
}

void set_hive_engine(hms::Table& entry, bool enabled) {
  if (enabled) {
    entry.parameters.insert_or_assign(std::string(handler_key),
                                      "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler");
    entry.formats = {.input = "org.apache.iceberg.mr.hive.HiveIcebergInputFormat",
                     .output = "org.apache.iceberg.mr.hive.HiveIcebergOutputFormat",
                     .serde = "org.apache.iceberg.mr.hive.HiveIcebergSerDe"};
  } else {
    erase_key(entry.parameters, handler_key);
    entry.formats = unreadable_formats();
  }
}

}  // namespace

bool is_managed(const hms::Table& entry) {
  if (entry.is_view()) return false;
  return entry.type == managed_type || lookup(entry.parameters, "EXTERNAL") != "TRUE" ||
         entry.parameters.contains(translated_key);
}

hms::Table as_external(hms::Table entry) {
  if (entry.type == managed_type) entry.type = external_type;
  entry.parameters["EXTERNAL"] = "TRUE";
  erase_key(entry.parameters, translated_key);  // Hive 4 moves such a table's files as well.
  return entry;
}

hms::Table with_table_type_of(const hms::Table& original, hms::Table entry) {
  entry.type = original.type;
  for (const auto key : {std::string_view("EXTERNAL"), translated_key}) {
    erase_key(entry.parameters, key);
    if (const auto value = lookup(original.parameters, key)) entry.parameters.emplace(key, *value);
  }
  return entry;
}

hms::Table new_entry(hms::TableName name, std::string_view owner, const iceberg::TableMetadata& table,
                     const std::string& file, const config::Entries& settings) {
  auto entry = as_external(blank_entry(std::move(name), owner, table.properties));
  entry.type = external_type;
  set_hive_engine(entry, settings.hive_engine);
  return updated_entry(std::move(entry), {}, table, file, settings);
}

hms::Table updated_entry(hms::Table entry, const iceberg::TableMetadata& before,
                         const iceberg::TableMetadata& table, const std::string& file,
                         const config::Entries& settings) {
  entry.location = table.location;
  // Hive and Impala read the table through its storage handler and formats, so those change only when a
  // commit changes `engine.hive.enabled`.
  const auto hive_engine = lookup(table.properties, hive_engine_property);
  if (hive_engine && hive_engine != lookup(before.properties, hive_engine_property)) {
    set_hive_engine(entry, text::equal_ignoring_case(*hive_engine, "true"));
  }

  ParameterWriter parameters(entry.parameters, settings.max_value_size);
  parameters.follow(before.properties, in_hives_words(table.properties));
  describe(entry, table.uuid, current_schema_or_none(before), table.current_schema(), settings);
  write_layout_parameters(parameters, table);
  write_snapshot_parameters(parameters, table);
  parameters.remove(accurate_statistics_key);

  point_at(entry, file, table_format);
  // Without this parameter, the metastore lists the table's folder and stores wrong statistics.
  entry.parameters["DO_NOT_UPDATE_STATS"] = "true";
  return entry;
}

}  // namespace verglas::hive
