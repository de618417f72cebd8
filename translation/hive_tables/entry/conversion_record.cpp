#include "translation/hive_tables/entry/conversion_record.h"

#include <array>

#include "support/json/reader.h"
#include "support/json/writer.h"
#include "translation/hive/table_entry.h"

namespace verglas::hive_tables {
namespace {

constexpr std::string_view record_key = "verglas.convert";
constexpr std::string_view backup_suffix = "__hive";
constexpr std::string_view purge_key = "external.table.purge";

/// The gateway changes the first three. The metastore changes the last when it renames the entry.
constexpr auto changed_keys = std::to_array<std::string_view>(
    {"EXTERNAL", purge_key, hive::translated_key, hive::accurate_statistics_key});

struct ConversionRecord {
  std::string name;
  std::string type;
  Properties parameters;  ///< Those of `changed_keys` that the entry had.
};

void decode(json::Value value, ConversionRecord& record) {
  json::Object in(value);
  in.required("name", record.name);
  in.required("type", record.type);
  in.required("parameters", record.parameters);
}

Result<ConversionRecord> record_in(const hms::Table& entry) {
  return with_context(record_key,
                      json::read<ConversionRecord>(lookup(entry.parameters, record_key).value_or("")));
}

}  // namespace

hms::TableName backup_name_for(const hms::TableName& name) {
  return {.database = name.database, .table = name.table + std::string(backup_suffix)};
}

bool has_conversion_record(const hms::Table& entry) { return entry.parameters.contains(record_key); }

std::optional<hms::TableName> converted_name_of(const hms::Table& entry) {
  if (!has_conversion_record(entry)) return std::nullopt;
  const auto record = record_in(entry);
  if (!record || record->name == entry.name.table) return std::nullopt;
  return hms::TableName{.database = entry.name.database, .table = record->name};
}

hms::Table prepared_for_conversion(hms::Table entry) {
  Properties former;
  for (const auto key : changed_keys) {
    if (const auto value = lookup(entry.parameters, key)) former.emplace(key, *value);
  }
  entry.parameters.emplace(record_key, json::write_object([&](json::Writer& out) {
                             out.member("name", entry.name.table);
                             out.member("type", entry.type);
                             out.member("parameters", former);
                           }));
  erase_key(entry.parameters, hive::accurate_statistics_key);
  entry.parameters[std::string(purge_key)] = "false";
  return hive::as_external(std::move(entry));
}

Result<hms::Table> restored(hms::Table entry) {
  auto record = TRY(record_in(entry));
  entry.type = std::move(record.type);
  erase_key(entry.parameters, record_key);
  for (const auto key : changed_keys) erase_key(entry.parameters, key);
  entry.parameters.merge(record.parameters);
  return entry;
}

}  // namespace verglas::hive_tables
