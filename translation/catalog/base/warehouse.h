#pragma once

#include <mutex>
#include <optional>

#include "config/catalog.h"
#include "hms_client/metastore.h"
#include "storage/storage.h"
#include "translation/catalog/base/names.h"

namespace verglas::catalog {

/// One metastore and the storage that holds its tables. The methods are thread-safe, and may block.
class Warehouse {
 public:
  /// The arguments must outlive the warehouse. The constructor does not call the metastore.
  Warehouse(const config::Catalog& its_settings, hms::Metastore& its_metastore);

  /// Returns the folder in which new namespaces go. If `warehouse` is not set, this asks the metastore and
  /// caches the first successful answer.
  Result<std::string> location();

  /// Returns the storage, which is confined to `locations`. If that setting is empty, the storage is confined
  /// to `location()`, so this may call the metastore.
  Result<const storage::Storage*> storage();

  /// Replaces `locations`, and the `locations` of all the grants. Returns whether the catalog's `locations`
  /// changed.
  bool set_locations(std::vector<Location> roots, const std::vector<config::Grant>& grants);

  /// Returns the `locations` of all the grants.
  std::vector<Location> granted_locations();

  /// Returns the storage that is confined to `hive_tables.mirror`, which must be set. It is apart from
  /// `storage()`, so that the mirror does not become a location that callers may use.
  const storage::Storage& mirror_storage() const { return mirror_storage_.value(); }

  /// Returns the storage from which to read the manifest or manifest list `uri`.
  Result<const storage::Storage*> storage_of_manifest(std::string_view uri);

  bool overlaps_mirror(const Location& folder) const;

  /// Fails if `uri` is not a location that the storage is allowed to use.
  Result<void> check_location(std::string_view uri);

  /// Adds the warehouse's cluster to an HDFS `uri` that names none, and returns any other `uri` unchanged.
  /// The metastore and its clients would otherwise complete it from their own `fs.defaultFS`, which may
  /// differ.
  std::string location_for_metastore(const std::string& uri);

  /// Fails with `no_such_namespace` if the metastore has no such database.
  Result<hms::Database> find_database(const Namespace& ns);

  /// Returns the folder in which the database's tables go by default.
  Result<std::string> folder_of(const hms::Database& database);

  bool has_just_answered() const { return metastore.answered_within(std::chrono::seconds(1)); }

  /// Fails unless the metastore answers a call, or has answered one in the last second.
  Result<void> check_metastore(const std::stop_token& cancel = {});

  /// Is signalled by `interrupt_storage`.
  std::stop_token stop() const { return storage_stop_.get_token(); }

  /// Cancels the storage calls that are in progress. Call it when the gateway is stopping.
  void interrupt_storage() { storage_stop_.request_stop(); }

  const config::Catalog& settings;
  hms::Metastore& metastore;
  /// The gateway's own user in the metastore, which owns whatever is created without an owner.
  const std::string user;

 private:
  Result<std::string> ask_for_location();

  std::mutex mutex_;
  std::string location_;
  std::vector<Location> roots_;
  std::vector<Location> granted_;
  bool has_new_roots_ = true;  ///< Whether `storage_` has yet to get `roots_`.
  std::stop_source storage_stop_;
  std::optional<storage::Storage> storage_;
  std::optional<storage::Storage> mirror_storage_;
  std::optional<Location> mirror_;
};

}  // namespace verglas::catalog
