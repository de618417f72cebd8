#include "translation/catalog/locations/shared_folders.h"

#include "support/telemetry/log.h"
#include "translation/catalog/base/entry_search.h"
#include "translation/catalog/base/places.h"
#include "translation/catalog/locations/granted_folders.h"
#include "translation/hive/entry.h"

namespace verglas::catalog {
namespace {

constexpr Duration folder_scan_interval = std::chrono::minutes(5);
constexpr Duration pause_after_failed_scan = std::chrono::seconds(10);

/// The pause between scans is at least this many times as long as the last scan, which limits the load on a
/// large metastore.
constexpr int pause_per_scan_time = 20;

void keep_index_fresh(const std::stop_token& stop, TableFolders& folders) {
  while (!stop.stop_requested()) {
    auto pause = pause_after_failed_scan;
    log::catching_exceptions([&] {
      const auto start = Clock::now();
      const auto indexed = index_metastore(folders, stop);
      const auto took = std::chrono::ceil<Duration>(Clock::now() - start);
      pause = std::max(indexed ? folder_scan_interval : pause, took * pause_per_scan_time);
      if (indexed || stop.stop_requested()) return;
      log::warning("cannot search the metastore for shared folders", {{"error", indexed.error().message}});
    });
    Deadline(pause, stop).sleep(pause);
  }
}

}  // namespace

Result<void> index_namespace(TableFolders& folders, const std::string& database,
                             const std::vector<std::string>& patterns) {
  const auto* storage = TRY(folders.warehouse.storage());
  auto names = TRY(folders.warehouse.metastore.find_tables(
      database, hive::pointer_key, std::vector<std::string_view>(patterns.begin(), patterns.end())));
  for (const auto listed = TRY(folders.warehouse.metastore.list_tables(database, {}));
       const auto& name : listed) {
    if (!folders.index.knows({.database = database, .table = name})) names.push_back(name);
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return visit_entries(folders.warehouse, database, names,
                       [&](const hms::Table& entry) { folders.index.update(*storage, entry); });
}

Result<void> index_metastore(TableFolders& folders, const std::stop_token& stop) {
  const auto* storage = TRY(folders.warehouse.storage());
  auto unseen = folders.index.names();
  const auto index_entry = [&](const hms::Table& entry) {
    folders.index.update(*storage, entry);
    unseen.erase(entry.name);
  };
  const auto index_all_of = [&](const std::string& database) -> Result<void> {
    return visit_entries(folders.warehouse, database,
                         TRY(folders.warehouse.metastore.list_tables(database, stop)), index_entry, stop);
  };
  const auto unread = TRY(in_each_namespace(folders.warehouse, index_all_of, stop));
  for (const auto& name : unseen) {
    if (!unread.contains(name.database)) folders.index.erase(name);
  }
  if (unread.empty()) return {};
  log::warning("some namespaces cannot be searched for shared folders",
               {{"namespaces", std::ssize(unread)},
                {"first", unread.begin()->first},
                {"error", unread.begin()->second.message}});
  return {};
}

Result<void> check_folder_is_unshared(TableFolders& folders, const hms::TableName& table,
                                      std::string_view uuid, const Location& folder) {
  using Lease = RefreshingCache<bool>::Lease;
  const auto search = [&]() -> Result<Lease> {
    TRY(with_context("Cannot tell whether another table shares the folder",
                     index_namespace(folders, table.database, {pattern_containing(folder.name()) + "/.*"})));
    const auto interval_ms = folder_scan_interval.count();
    return Lease{.value = true, .renew_ms = now_ms() + interval_ms, .end_ms = now_ms() + 2 * interval_ms};
  };
  TRY(folders.searches.get(fmt::format("{} {} {}", table.text(), uuid, folder.uri()), search));

  if (!TRY(is_closed_by_sharing(folders, table, folder))) return {};
  // The message omits the other entry's name, which the caller may not be allowed to see.
  return fail(
      ErrorKind::forbidden,
      "Another entry in the metastore also uses {}, so access to this table would expose that entry's "
      "files. Run `verglas tables` to find the entry, and move one of the two to a folder of its own",
      folder.uri());
}

Result<bool> is_closed_by_sharing(TableFolders& folders, const hms::TableName& table,
                                  const Location& folder) {
  // The backup is exempt only in a grant's `locations`, where the create checked the caller's privileges on
  // it.
  const auto is_granted =
      location_around(*TRY(folders.warehouse.storage()), folders.warehouse.granted_locations(), folder);
  return is_folder_shared(folders, table, folder,
                          is_granted ? SparkBackup::is_same_table : SparkBackup::is_another_table);
}

bool is_spark_backup(const storage::Storage& storage, const hms::Table& entry, const hms::TableName& table,
                     const Location& folder) {
  return entry.name == spark_backup_of(table) && !hive::is_iceberg_table(entry) &&
         canonical_location(storage, entry.location) == folder;
}

Result<bool> is_folder_shared(TableFolders& folders, const hms::TableName& table, const Location& folder,
                              SparkBackup backup, const Location& area) {
  const auto& storage = *TRY(folders.warehouse.storage());
  for (const auto& other : folders.index.others_using(storage, folder, table, area)) {
    // The other entry may have been dropped, renamed or moved since it was seen.
    const auto entry = TRY(folders.warehouse.metastore.get_table(other));
    entry ? folders.index.update(storage, *entry) : folders.index.erase(other);
    const bool is_backup =
        backup == SparkBackup::is_same_table && entry && is_spark_backup(storage, *entry, table, folder);
    if (!is_backup &&
        std::ranges::count(folders.index.others_using(storage, folder, table, area), other) > 0) {
      return true;
    }
  }
  return false;
}

FolderScanner::FolderScanner(TableFolders& folders) : thread_(keep_index_fresh, std::ref(folders)) {}

}  // namespace verglas::catalog
