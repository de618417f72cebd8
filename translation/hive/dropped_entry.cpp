#include "translation/hive/dropped_entry.h"

#include "support/encoding/url.h"
#include "support/json/reader.h"
#include "support/json/writer.h"
#include "translation/hive/table_entry.h"

namespace verglas::hive {
namespace {

constexpr auto parameters_set_aside = std::to_array<std::string_view>(
    {pointer_key, previous_pointer_key, format_key, handler_key, provider_key, translated_key,
     accurate_statistics_key, "EXTERNAL", "external.table.purge"});

std::string aside_key(std::string_view key) { return fmt::format("{}.{}", dropped_prefix, key); }

/// Returns the fields that are set aside, with the names under which they are kept.
auto fields_set_aside(hms::Table& entry) {
  return std::array{std::pair("type", &entry.type), std::pair("location", &entry.location),
                    std::pair("input-format", &entry.formats.input),
                    std::pair("output-format", &entry.formats.output),
                    std::pair("serde", &entry.formats.serde)};
}

void store_record(hms::Table& entry, const DropRecord& record) {
  entry.parameters[std::string(dropped_prefix)] = json::write_object([&](json::Writer& out) {
    out.member("namespace", record.name.database);
    out.member("name", record.name.table);
    // Some metastores can store only Latin-1.
    out.member("user", url::encode(record.user));
    out.member("dropped-ms", record.dropped_ms);
    out.member("expires-ms", record.expires_ms);
    out.member("purge", record.purges);
    out.member("copy", record.has_copy);
    out.member("expired", record.has_expired);
  });
  // A conditional swap needs a pointer, so the entry gets one that names no file.
  entry.parameters[std::string(pointer_key)] =
      fmt::format("{}-{}", record.has_expired ? "expired" : "dropped", entry.name.table);
}

DropRecord read_drop_record(json::Value value) {
  DropRecord record;
  json::Object in(value);
  in.required("namespace", record.name.database);
  in.required("name", record.name.table);
  record.user = url::decode(in.at("user").string()).value_or("");
  in.required("dropped-ms", record.dropped_ms);
  in.required("expires-ms", record.expires_ms);
  in.required("purge", record.purges);
  in.required("copy", record.has_copy);
  in.required("expired", record.has_expired);
  return record;
}

}  // namespace

hms::Table as_dropped(hms::Table entry, const DropRecord& record, const std::string& name,
                      std::string location) {
  for (const auto key : parameters_set_aside) {
    if (const auto value = lookup(entry.parameters, key)) entry.parameters[aside_key(key)] = *value;
    erase_key(entry.parameters, key);
  }
  for (const auto& [key, field] : fields_set_aside(entry)) entry.parameters[aside_key(key)] = *field;
  entry.name = {.database = std::string(dropped_database), .table = name};
  entry.type = external_type;
  entry.location = std::move(location);
  entry.formats = unreadable_formats();
  store_record(entry, record);
  return as_external(std::move(entry));
}

std::optional<DropRecord> drop_record_of(const hms::Table& entry) {
  const auto text = lookup(entry.parameters, dropped_prefix);
  if (entry.name.database != dropped_database || !text) return std::nullopt;
  const auto document = json::Document::parse(*text, json::max_depth);
  auto record = document ? json::read_with(*document, read_drop_record) : fail(document.error());
  return record ? std::optional(std::move(*record)) : std::nullopt;
}

hms::Table as_expired(hms::Table entry) {
  auto record = drop_record_of(entry).value_or(DropRecord());
  record.has_expired = true;
  store_record(entry, record);
  return entry;
}

hms::Table as_before_drop(hms::Table entry) {
  for (const auto key : parameters_set_aside) {
    erase_key(entry.parameters, key);
    if (const auto value = lookup(entry.parameters, aside_key(key))) entry.parameters.emplace(key, *value);
  }
  for (const auto& [key, field] : fields_set_aside(entry)) {
    *field = lookup(entry.parameters, aside_key(key)).value_or("");
  }
  std::erase_if(entry.parameters,
                [](const auto& parameter) { return parameter.first.starts_with(dropped_prefix); });
  return entry;
}

std::optional<hms::Table> as_user_of_files(const hms::Table& entry) {
  const auto record = drop_record_of(entry);
  if (!record || record->has_expired) return std::nullopt;
  auto user = as_before_drop(entry);
  if (record->has_copy) user.parameters[std::string(pointer_key)] = copy_of(pointer_of(user));
  return user;
}

}  // namespace verglas::hive
