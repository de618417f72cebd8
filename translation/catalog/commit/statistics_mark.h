#pragma once

#include "translation/catalog/commit/locked_writer.h"

/// Hive answers queries such as `max(a)` from the column statistics that an entry's `COLUMN_STATS_ACCURATE`
/// parameter marks as accurate. The metastore sets that mark whenever it stores statistics, even outdated
/// ones that it only carries over during an alter. The gateway removes such a mark with a second alter.
namespace verglas::catalog {

/// Returns whether the metastore may store the column statistics again when it replaces `stored` with
/// `entry`. Every version does so in a rename, and Hive 4 also when a column is removed or changes its type.
bool may_mark_statistics(const hms::Table& stored, const hms::Table& entry);

/// Reads the entry that was written as `sent`, and gives it the mark of `sent` if the metastore has marked
/// other columns. Blocks.
Result<void> unmark_statistics(LockedWriter& locked, const hms::Table& sent);

}  // namespace verglas::catalog
