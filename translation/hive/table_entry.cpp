#include "translation/hive/table_entry.h"

#include <array>

#include "support/json_writer.h"
#include "support/text.h"
#include "translation/hive/columns.h"

namespace verglas::hive {
namespace {

constexpr std::string_view owner_property = "hive.metastore.table.owner";
constexpr std::string_view hive_engine_property = "engine.hive.enabled";
constexpr std::string_view handler_key = "storage_handler";
constexpr std::string_view translated_key = "TRANSLATED_TO_EXTERNAL";
constexpr std::size_t longest_key = 256;

/// Parameters that say what the entry is, or that the metastore acts on. No table property sets or removes
/// them.
constexpr std::array<std::string_view, 12> protected_keys{pointer_key,
                                                          previous_pointer_key,
                                                          format_key,
                                                          handler_key,
                                                          translated_key,
                                                          "EXTERNAL",
                                                          "DO_NOT_UPDATE_STATS",
                                                          "metadata_hash",
                                                          "transactional",
                                                          "transactional_properties",
                                                          "transient_lastDdlTime",
                                                          owner_property};

bool is_protected(std::string_view key) {
  // MySQL compares keys without regard to case or trailing spaces.
  const auto normal = text::lower(text::trim(key));
  return normal.starts_with("verglas.") || std::ranges::any_of(protected_keys, [&](std::string_view known) {
           return text::equal_ignoring_case(normal, known);
         });
}

/// Sets parameters, leaving out whatever the metastore could not store. Half a value would mislead.
class Mirror {
 public:
  Mirror(Properties& parameters, std::size_t max_value_size)
      : parameters_(parameters), max_value_size_(max_value_size) {}

  void set(std::string_view key, std::optional<std::string_view> value) {
    if (value && fits(key, longest_key) && fits(*value, max_value_size_)) {
      parameters_.insert_or_assign(std::string(key), std::string(*value));
    } else {
      erase_key(parameters_, key);
    }
  }

  void remove(std::string_view key) { set(key, std::nullopt); }

 private:
  static bool fits(std::string_view text, std::size_t longest) {
    return text.size() <= longest && text.find('\0') == std::string_view::npos;
  }

  Properties& parameters_;
  std::size_t max_value_size_;
};

void mirror_properties(Mirror& mirror, const Properties& before, const Properties& after) {
  for (const auto& [key, value] : before) {
    if (!after.contains(key) && !is_protected(key)) mirror.remove(key);
  }
  for (const auto& [key, value] : after) {
    if (!is_protected(key)) {
      mirror.set(key == "gc.enabled" ? "external.table.purge" : std::string_view(key), value);
    }
  }
}

void mirror_layout(Mirror& mirror, const iceberg::TableMetadata& table) {
  mirror.set("uuid", table.uuid);
  mirror.set("current-schema", json::write(table.current_schema()));
  mirror.remove("default-partition-spec");
  mirror.remove("default-sort-order");
  const auto partitions = [](const iceberg::PartitionField& field) {
    return field.transform.kind != iceberg::TransformKind::always_null;
  };
  if (std::ranges::any_of(table.default_spec().fields, partitions)) {
    mirror.set("default-partition-spec", json::write(table.default_spec()));
  }
  if (!table.default_sort_order().fields.empty()) {
    mirror.set("default-sort-order", json::write(table.default_sort_order()));
  }
}

void mirror_snapshot(Mirror& mirror, const iceberg::TableMetadata& table) {
  mirror.set("snapshot-count", std::to_string(table.snapshots.size()));
  for (const auto* key :
       {"current-snapshot-id", "current-snapshot-timestamp-ms", "current-snapshot-summary"}) {
    mirror.remove(key);
  }
  const auto* snapshot = table.current_snapshot();
  if (snapshot == nullptr) return;
  mirror.set("current-snapshot-id", std::to_string(format_as(snapshot->id)));
  mirror.set("current-snapshot-timestamp-ms", std::to_string(snapshot->timestamp_ms));
  if (!snapshot->summary) return;

  const auto& summary = *snapshot->summary;
  mirror.set("current-snapshot-summary", json::write_object([&](json::Writer& out) {
               for (const auto& [key, value] : summary.entries) out.member(key, value);
             }));
  for (const auto& [total, statistic] :
       {std::pair("total-data-files", "numFiles"), std::pair("total-records", "numRows"),
        std::pair("total-files-size", "totalSize")}) {
    if (const auto value = summary.find(total)) mirror.set(statistic, value);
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
    entry.formats = {.input = "org.apache.hadoop.mapred.FileInputFormat",
                     .output = "org.apache.hadoop.mapred.FileOutputFormat",
                     .serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"};
  }
}

}  // namespace

bool is_iceberg_table(const hms::Table& entry) {
  return text::equal_ignoring_case(lookup(entry.parameters, format_key).value_or(""), "ICEBERG");
}

bool is_view(const hms::Table& entry) { return text::equal_ignoring_case(entry.type, "VIRTUAL_VIEW"); }

std::string pointer_of(const hms::Table& entry) {
  return std::string(lookup(entry.parameters, pointer_key).value_or(""));
}

bool is_managed(const hms::Table& entry) {
  return entry.type != "EXTERNAL_TABLE" || lookup(entry.parameters, "EXTERNAL") != "TRUE" ||
         entry.parameters.contains(translated_key);
}

hms::Table as_external(hms::Table entry) {
  entry.type = "EXTERNAL_TABLE";
  entry.parameters["EXTERNAL"] = "TRUE";
  erase_key(entry.parameters, translated_key);  // Hive 4 moves such a table's files as well.
  return entry;
}

hms::Table new_entry(hms::TableName name, std::string_view owner, const iceberg::TableMetadata& table,
                     const std::string& file, const config::Entries& settings) {
  hms::Table entry{.name = std::move(name),
                   .owner = std::string(lookup(table.properties, owner_property).value_or(owner))};
  set_hive_engine(entry, settings.hive_engine);
  return updated_entry(std::move(entry), {}, table, file, settings);
}

hms::Table updated_entry(hms::Table entry, const Properties& old_properties,
                         const iceberg::TableMetadata& table, const std::string& file,
                         const config::Entries& settings) {
  entry = as_external(std::move(entry));
  entry.location = table.location;
  entry.columns = columns_for(
      table.current_schema(),
      {.max_type_size = settings.max_value_size, .zoned_timestamps = has_zoned_timestamps(entry.columns)});
  // Hive and Impala read the table through these, so they change only when a commit asks for it.
  const auto hive_engine = lookup(table.properties, hive_engine_property);
  if (hive_engine && hive_engine != lookup(old_properties, hive_engine_property)) {
    set_hive_engine(entry, text::equal_ignoring_case(*hive_engine, "true"));
  }

  Mirror mirror(entry.parameters, settings.max_value_size);
  mirror_properties(mirror, old_properties, table.properties);
  mirror_layout(mirror, table);
  mirror_snapshot(mirror, table);
  mirror.remove("COLUMN_STATS_ACCURATE");

  if (auto previous = pointer_of(entry); !previous.empty()) {
    entry.parameters[std::string(previous_pointer_key)] = std::move(previous);
  }
  entry.parameters[std::string(pointer_key)] = file;
  entry.parameters[std::string(format_key)] = "ICEBERG";
  entry.parameters["DO_NOT_UPDATE_STATS"] = "true";  // Or the metastore lists the folder and miscounts.
  return entry;
}

}  // namespace verglas::hive
