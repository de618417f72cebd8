#include "translation/catalog/commit/column_replacement.h"

#include <algorithm>

#include "support/text/text.h"
#include "translation/catalog/cache/metadata_file.h"
#include "translation/catalog/commit/entry_writer.h"
#include "translation/catalog/commit/statistics_mark.h"
#include "translation/hive/columns.h"
#include "translation/hive/entry.h"
#include "translation/hive/fallback_entry.h"

namespace verglas::catalog {
namespace {

/// Derives the columns from the metadata file alone. They keep no other writer's spelling of a type, so every
/// metastore can parse them.
Result<std::vector<hms::Column>> fresh_columns(LockedWriter& locked, const hms::Table& entry) {
  const auto file = hive::pointer_of(entry);
  const auto& deadline = locked.context().deadline;
  if (hive::is_iceberg_view(entry)) {
    const auto view = TRY(read_metadata<iceberg::ViewMetadata>(locked.warehouse(), file, {}, deadline));
    return hive::columns_for(view.metadata->current_schema());
  }
  const auto table = TRY(read_metadata<iceberg::TableMetadata>(locked.warehouse(), file, {}, deadline));
  return hive::columns_for(table.metadata->current_schema());
}

/// The metastore keeps a column's statistics for as long as its name and its type stay the same.
bool has_column_for(const hms::Table& entry, const hms::ColumnStatistics& statistics) {
  return std::ranges::any_of(entry.columns, [&](const hms::Column& column) {
    return text::equal_ignoring_case(column.name, statistics.column) &&
           text::equal_ignoring_case(column.type, statistics.type);
  });
}

Result<void> restore_statistics(LockedWriter& locked, const hms::Table& sent,
                                std::vector<hms::ColumnStatistics> deleted) {
  if (deleted.empty()) return {};
  const auto entry = TRY(reread_entry(locked.warehouse(), sent));
  std::erase_if(deleted, [&](const auto& statistics) { return !has_column_for(entry, statistics); });
  if (deleted.empty()) return {};
  const auto observe = [&]() -> hms::CallResult<ObservedOutcome> {
    const auto present = TRY(locked.warehouse().metastore.get_statistics(entry));
    return std::ranges::count(present, deleted.front().column, &hms::ColumnStatistics::column) > 0
               ? ObservedOutcome::landed
               : ObservedOutcome::unchanged;
  };
  const auto send = [&](const hms::WriteLimits& limits) {
    return locked.warehouse().metastore.put_statistics(sent.name, deleted, limits);
  };
  return locked.publish({.send = send, .observe = observe});
}

}  // namespace

hms::CallResult<ColumnReplacement> begin_column_replacement(LockedWriter& locked, const hms::Table& stored,
                                                            hms::Table& entry, hms::CallErrorKind kind) {
  ColumnReplacement replacement;
  replacement.statistics = TRY(locked.warehouse().metastore.get_statistics(stored));
  // A stored type that the metastore cannot parse fails the check in any position. In that case `wanted`
  // stays empty, so the first alter has no columns and the second does not bring that type back.
  if (kind == hms::CallErrorKind::incompatible_columns) replacement.wanted = entry.columns;
  entry.columns = hive::common_prefix(replacement.wanted, stored.columns);
  std::erase_if(replacement.statistics,
                [&](const auto& statistics) { return has_column_for(entry, statistics); });
  return replacement;
}

Result<void> finish_column_replacement(LockedWriter& locked, const hms::Table& shortened,
                                       ColumnReplacement replacement) {
  auto whole = shortened;
  whole.columns =
      replacement.wanted.empty() ? TRY(fresh_columns(locked, shortened)) : std::move(replacement.wanted);
  const auto has_grown = [&](const hms::Table& present) {
    return present.columns.size() > shortened.columns.size();
  };
  auto completed = amend_entry(locked, shortened, std::move(whole), has_grown);
  // A writer that takes no lock may have committed meanwhile, and has then set all the columns itself.
  if (!completed && completed.error().kind != ErrorKind::lost_race) return completed;
  TRY(restore_statistics(locked, shortened, std::move(replacement.statistics)));
  TRY(unmark_statistics(locked, shortened));
  return completed;
}

}  // namespace verglas::catalog
