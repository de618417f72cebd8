#pragma once

#include <thread>

#include "translation/catalog/locations/table_folders.h"

/// Thrift clients can put two entries in one folder, as when they rename a table and create its old name
/// again. Credentials or signatures for either would then reach the other's files.
namespace verglas::catalog {

/// Fails with `forbidden` if another entry uses `folder`. Blocks to search the table's own namespace, unless
/// the table was checked in the last few minutes. Entries in other namespaces are known only from the last
/// scan of `FolderScanner`.
Result<void> check_folder_is_unshared(TableFolders& folders, const hms::TableName& table,
                                      std::string_view uuid, const Location& folder);

/// Returns whether engines are refused access to `folder` because another entry in the index uses it.
Result<bool> is_closed_by_sharing(TableFolders& folders, const hms::TableName& table, const Location& folder);

/// Returns the name that Spark's `migrate` gives to the Hive table which `table` replaces.
inline hms::TableName spark_backup_of(const hms::TableName& table) {
  return {.database = table.database, .table = table.table + "_backup_"};
}

/// Returns whether `entry` is the Hive table that Spark's `migrate` has left in `folder` for `table`.
bool is_spark_backup(const storage::Storage& storage, const hms::Table& entry, const hms::TableName& table,
                     const Location& folder);

/// Whether a Hive table with that name and exactly the same folder counts as a user of the folder.
enum class SparkBackup : std::uint8_t { is_same_table, is_another_table };

/// Returns whether the index has an entry other than `table` that uses `folder`, and the metastore confirms
/// it.
Result<bool> is_folder_shared(TableFolders& folders, const hms::TableName& table, const Location& folder,
                              SparkBackup backup, const Location& area = {});

/// Reads into the index the namespace's new entries, and those whose pointer matches one of `patterns`.
/// Blocks.
Result<void> index_namespace(TableFolders& folders, const std::string& database,
                             const std::vector<std::string>& patterns);

/// Reads every entry of the metastore into the catalog's `FolderIndex`. Blocks.
Result<void> index_metastore(TableFolders& folders, const std::stop_token& stop);

/// Runs `index_metastore` on a background thread, at startup and
/// then every few minutes.
class FolderScanner {
 public:
  explicit FolderScanner(TableFolders& folders);

 private:
  std::jthread thread_;
};

}  // namespace verglas::catalog
