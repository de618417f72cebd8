#include "translation/hive/columns.h"

#include <cwctype>
#include <functional>
#include <set>

#include <boost/nowide/utf/convert.hpp>
#include <fmt/core.h>
#include <locale.h>  // NOLINT(modernize-deprecated-headers): newlocale is POSIX

#include "support/text.h"

namespace verglas::hive {
namespace {

using iceberg::Type;
using enum iceberg::TypeKind;

constexpr std::string_view zoned_timestamp = "timestamp with local time zone";

// The narrowest that these columns are in a metastore's database, with room for a suffix on the name.
constexpr std::size_t longest_name = 760;
constexpr std::size_t longest_comment = 256;

locale_t unicode() {
  static auto* const locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return locale;
}

/// Beyond ASCII too, as the metastore does it.
std::string lower_name(std::string_view name) {
  if (unicode() == nullptr) return text::lower(name);
  auto wide = boost::nowide::utf::convert_string<wchar_t>(name.begin(), name.end());
  for (auto& c : wide) c = static_cast<wchar_t>(::towlower_l(static_cast<wint_t>(c), unicode()));
  return boost::nowide::utf::convert_string<char>(wide.data(), wide.data() + wide.size());
}

/// Hive's type parser takes Java's letters and digits, and little else.
bool fits_in_type(wchar_t c) {
  if (c < 0x80) return text::is_word(static_cast<char>(c)) || c == '.' || c == ' ';
  return c <= 0xFFFF && unicode() != nullptr && ::iswalnum_l(static_cast<wint_t>(c), unicode()) != 0;
}

std::string nested_name(std::string_view name) {
  auto wide = boost::nowide::utf::convert_string<wchar_t>(name.begin(), name.end());
  std::ranges::replace_if(wide, std::not_fn(fits_in_type), L'_');
  return wide.empty() ? "_"
                      : boost::nowide::utf::convert_string<char>(wide.data(), wide.data() + wide.size());
}

/// PostgreSQL stores no NUL.
std::string storable(std::string_view text, std::size_t longest) {
  std::string copy(text::shorten(text, longest));
  std::ranges::replace(copy, '\0', ' ');
  return copy;
}

std::string type_name(const Type& type, const ColumnStyle& style) {
  const auto part = [&](std::size_t index) { return type_name(type.fields.at(index).type, style); };
  switch (type.kind) {
    case boolean:
    case int32:
    case float32:
    case float64:
    case date: return type.name();
    case int64: return "bigint";
    case time:
    case string:
    case uuid: return "string";
    case timestamp:
    case timestamp_ns: return "timestamp";
    case timestamptz:
    case timestamptz_ns: return std::string(style.zoned_timestamps ? zoned_timestamp : "timestamp");
    case fixed:
    case binary:
    case geometry:
    case geography:
    case variant: return "binary";
    case unknown: return "void";
    case decimal:
      return type.size < 1 || type.scale > type.size ? "string"
                                                     : fmt::format("decimal({},{})", type.size, type.scale);
    case list: return fmt::format("array<{}>", part(0));
    case map: return fmt::format("map<{},{}>", part(0), part(1));
    case structure: break;
  }
  std::vector<std::string> members;
  members.reserve(type.fields.size());
  for (const auto& field : type.fields) {
    members.push_back(fmt::format("{}:{}", nested_name(field.name), type_name(field.type, style)));
  }
  return fmt::format("struct<{}>", text::join(members, ","));
}

}  // namespace

std::vector<hms::Column> columns_for(const iceberg::Schema& schema, const ColumnStyle& style) {
  std::vector<hms::Column> columns;
  std::set<std::string, std::less<>> taken;
  for (const auto& field : schema.fields) {
    // The metastore lower-cases names, and refuses two that then match.
    auto name = storable(lower_name(field.name), longest_name);
    while (text::trim(name).empty() || !taken.emplace(text::trim(name)).second) {
      name += fmt::format("_{}", columns.size());
    }
    auto type = type_name(field.type, style);
    auto& column = columns.emplace_back();
    column.name = std::move(name);
    column.type = type.size() <= style.max_type_size ? std::move(type) : "string";
    if (field.doc) column.comment = storable(*field.doc, longest_comment);
  }
  return columns;
}

bool has_zoned_timestamps(const std::vector<hms::Column>& columns) {
  return std::ranges::any_of(
      columns, [](const hms::Column& column) { return text::contains(column.type, zoned_timestamp); });
}

}  // namespace verglas::hive
