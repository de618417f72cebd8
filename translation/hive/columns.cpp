#include "translation/hive/columns.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include <fmt/core.h>

#include "support/text/text.h"
#include "translation/hive/column_type.h"

namespace verglas::hive {
namespace {

// These limits fit the narrowest database schema of any metastore, and leave room for a suffix on the name.
constexpr std::size_t max_name_length = 760;
constexpr std::size_t max_comment_length = 256;

/// Shortens `text`, and replaces each NUL with a space because PostgreSQL cannot store NUL.
std::string storable(std::string_view text, std::size_t longest) {
  std::string copy(text::shorten(text, longest));
  std::ranges::replace(copy, '\0', ' ');
  return copy;
}

std::vector<std::string> column_names(const iceberg::Schema& schema) {
  std::vector<std::string> names;
  std::set<std::string, std::less<>> taken;
  for (const auto& field : schema.fields) {
    // The metastore lower-cases names, and refuses two that then match.
    auto name = storable(lower_name(field.name), max_name_length);
    while (text::trim(name).empty() || !taken.emplace(text::trim(name)).second) {
      name += fmt::format("_{}", names.size());
    }
    names.push_back(std::move(name));
  }
  return names;
}

bool describes(const hms::Column& column, const iceberg::Type& type) {
  return is_spelling_of(column.type, type);
}

/// Returns the first field beyond the end of `stored`, if its type may be too long for the metastore's
/// database. Such a field shows that an earlier write had to cut the list short there.
const iceberg::Field* field_too_long_for(const std::vector<hms::Column>& stored,
                                         const iceberg::Schema& schema) {
  if (stored.size() >= schema.fields.size()) return nullptr;
  const auto& field = schema.fields[stored.size()];
  return type_name(field.type, /*with_zones=*/false).size() > safe_type_length ? &field : nullptr;
}

struct StoredField {
  const iceberg::Type& type;
  const hms::Column& column;
};

/// Pairs the fields of `schema` with the columns that have their names.
std::map<iceberg::FieldId, StoredField> stored_fields(const std::vector<hms::Column>& stored,
                                                      const iceberg::Schema& schema) {
  std::map<std::string_view, const hms::Column*> by_name;
  for (const auto& column : stored) by_name[column.name] = &column;
  std::map<iceberg::FieldId, StoredField> pairs;
  const auto names = column_names(schema);
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (const auto found = by_name.find(names[at]); found != by_name.end()) {
      pairs.emplace(schema.fields[at].id,
                    StoredField{.type = schema.fields[at].type, .column = *found->second});
    }
  }
  return pairs;
}

}  // namespace

std::vector<hms::Column> columns_for(const iceberg::Schema& schema) {
  return updated_columns({}, {}, schema);
}

std::vector<hms::Column> updated_columns(const std::vector<hms::Column>& stored,
                                         const iceberg::Schema& previous, const iceberg::Schema& schema) {
  const bool with_zones = std::ranges::any_of(
      stored, [](const hms::Column& column) { return text::contains(column.type, zoned_timestamp); });
  const auto before = stored_fields(stored, previous);
  auto names = column_names(schema);
  std::vector<hms::Column> columns;
  const auto* too_long = field_too_long_for(stored, previous);
  for (const auto& field : schema.fields) {
    // The list ends before a type that was too long earlier. Sending that type again would make each commit
    // wait through all of the metastore's retries.
    if (too_long != nullptr && too_long->type == field.type) break;
    const auto found = before.find(field.id);
    const auto* old = found == before.end() ? nullptr : &found->second;
    const bool keeps_type = old != nullptr && old->type == field.type && describes(old->column, field.type);
    hms::Column column{.name = std::move(names[columns.size()]),
                       .type = keeps_type ? old->column.type : type_name(field.type, with_zones),
                       .comment = field.doc};
    if (field.doc && (old == nullptr || old->column.comment != field.doc)) {
      column.comment = storable(*field.doc, max_comment_length);
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

bool includes_columns(const std::vector<hms::Column>& columns, const std::vector<hms::Column>& others) {
  if (columns == others) return true;
  std::set<std::pair<std::string, std::string_view>> known;
  for (const auto& column : columns) known.emplace(text::lower(column.name), column.type);
  return std::ranges::all_of(others, [&](const hms::Column& other) {
    return known.contains({text::lower(other.name), other.type});
  });
}

bool are_columns_stale(const std::vector<hms::Column>& stored, const iceberg::Schema& schema) {
  auto fields = std::span(schema.fields);
  if (field_too_long_for(stored, schema) != nullptr) fields = fields.first(stored.size());
  return !std::ranges::equal(stored, fields, describes, {}, &iceberg::Field::type);
}

}  // namespace verglas::hive
