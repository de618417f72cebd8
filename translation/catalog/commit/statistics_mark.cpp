#include "translation/catalog/commit/statistics_mark.h"

#include "translation/catalog/commit/entry_writer.h"
#include "translation/hive/columns.h"
#include "translation/hive/dropped_entry.h"
#include "translation/hive/entry.h"

namespace verglas::catalog {
namespace {

/// The mark is a JSON object, which lists columns under this key.
constexpr std::string_view marked_columns_key = "COLUMN_STATS";

std::string_view mark_of(const hms::Table& entry) {
  return lookup(entry.parameters, hive::accurate_statistics_key).value_or("");
}

}  // namespace

bool may_mark_statistics(const hms::Table& stored, const hms::Table& entry) {
  // No engine can query a kept entry, and an undrop restores the mark that the entry had before its drop.
  if (entry.is_view() || entry.name.database == hive::dropped_database) return false;
  return entry.name != stored.name || !hive::includes_columns(entry.columns, stored.columns);
}

Result<void> unmark_statistics(LockedWriter& locked, const hms::Table& sent) {
  const auto present = TRY(reread_entry(locked.warehouse(), sent));
  const auto is_unmarked = [&](const hms::Table& entry) {
    return mark_of(entry) == mark_of(sent) || mark_of(entry).find(marked_columns_key) == std::string::npos;
  };
  if (is_unmarked(present)) return {};
  auto unmarked = present;
  erase_key(unmarked.parameters, hive::accurate_statistics_key);
  if (!mark_of(sent).empty()) unmarked.parameters.emplace(hive::accurate_statistics_key, mark_of(sent));
  return amend_entry(locked, present, std::move(unmarked), is_unmarked);
}

}  // namespace verglas::catalog
