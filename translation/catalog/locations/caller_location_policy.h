#pragma once

#include "translation/catalog/base/write_context.h"
#include "translation/catalog/locations/table_folders.h"

namespace verglas::catalog {

/// Decides where one caller may put the files of one table or view. The gateway reads, writes and deletes
/// with its own storage credentials, so a caller who could choose any location could reach any table's files.
/// A check that refuses fails with `forbidden`. Unless a method says otherwise, a caller with full access to
/// every table is restricted only by `locations`.
class CallerLocationPolicy {
 public:
  CallerLocationPolicy(TableFolders& folders, const WriteContext& context, hms::TableName table)
      : folders_(folders), warehouse_(folders.warehouse), context_(context), table_(std::move(table)) {}

  /// Checks the location and `write.metadata.path`. The location must be a folder directly in the namespace's
  /// folder, named after this table or after another table to which the caller has full access, or a free
  /// folder in the `locations` of a grant. The metadata path may be such a folder, or anywhere inside one. A
  /// value that is unchanged from `base` is not checked.
  template <class Metadata>
  Result<void> check_folders(const Metadata& metadata, const Metadata* base = nullptr) const {
    if (base == nullptr || metadata.location != base->location) {
      TRY(warehouse_.check_location(metadata.location));
    }
    if (!context_.has_full_access) return {};
    return context_.enforce(check_new_folders(folders_of(metadata), base ? folders_of(*base) : Folders()));
  }

  /// Checks that `uri` lies in a folder that `check_folders` allows, and then that folder with
  /// `check_unused`.
  Result<void> check_may_register(std::string_view uri) const;

  /// Returns whether `folder` lies in the `locations` of a grant. If so, it fails unless the folder is free.
  Result<bool> is_granted(const Location& folder) const;

  /// Checks that a table which is registered in a grant's `locations` has no other entry. Call it after
  /// `check_folders`.
  Result<void> check_is_not_registered(std::string_view uuid) const;

  /// Checks, for every caller, that no other table or namespace lies in `folder`. Do not call it with a lock
  /// held, because it makes about three metastore calls for each namespace. Fails with `unavailable` when the
  /// deadline passes.
  Result<void> check_unused(std::string_view folder) const;

 private:
  struct Folders {
    std::string location;
    std::string for_metadata;  ///< The value of `write.metadata.path`, or empty if that is not set.
  };

  static Folders folders_of(const auto& metadata) {
    return {metadata.location, std::string(lookup(metadata.properties, "write.metadata.path").value_or(""))};
  }

  Result<void> check_new_folders(const Folders& wanted, const Folders& present) const;
  /// Returns whether `folder_name`, directly in the namespace's folder, is the default folder of a table to
  /// which the caller lacks full access.
  bool is_reserved(std::string_view folder_name) const;
  Result<void> check_folder_to_register(std::string_view uri) const;
  Result<void> check_unshared(const Location& folder) const;
  Result<bool> is_used_from(const std::string& database, const Location& folder) const;
  bool lies_in(const Location& folder, std::string_view uri) const;
  Result<Location> own_folder_around(std::string_view uri) const;
  Result<Location> resolve(std::string_view uri) const;

  TableFolders& folders_;
  Warehouse& warehouse_;
  const WriteContext& context_;
  hms::TableName table_;
  mutable std::vector<Location> known_to_be_free_;  ///< A register asks about each folder twice.
};

}  // namespace verglas::catalog
