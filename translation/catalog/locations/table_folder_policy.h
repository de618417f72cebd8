#pragma once

#include "storage/common/delegation.h"
#include "translation/catalog/base/write_context.h"
#include "translation/catalog/locations/caller_location_policy.h"
#include "translation/catalog/locations/table_folders.h"
#include "translation/iceberg/metadata/table_metadata.h"

/// With credential vending or remote signing on, an engine gets access to a table's whole folder, so no other
/// table may use that folder. The rules in this file ensure that. They apply to every caller, but only at
/// locations where vending or signing is on. A broken rule fails with `forbidden`.
namespace verglas::catalog {

/// Returns the object that vends credentials or signs requests for `uri`, or null if neither is on there.
storage::Delegation* delegation_at(Warehouse& warehouse, std::string_view uri);

/// Returns the default location of a new table in its namespace's `folder`. The name gets a random suffix
/// where vending or signing is on, and if dropped tables are kept.
std::string default_location(Warehouse& warehouse, std::string_view folder, std::string_view table);

/// Returns whether `folder` lies where new namespaces get their folders by default.
Result<bool> lies_directly_in_warehouse(Warehouse& warehouse, const Location& folder);

/// Returns whether some namespace's folder lies in the given one.
using HoldsNamespace = std::function<Result<bool>(const Location&)>;

/// Fails if `folder` is or contains a root, the warehouse or the namespace folder `of_namespace`. Also fails
/// if `folder` is hidden or could be another namespace's folder. Any folder beside the namespaces' could be
/// one, unless `holds_namespace` is given to decide.
Result<void> check_is_not_a_shared_folder(Warehouse& warehouse, const Location& folder,
                                          const Location& of_namespace,
                                          const HoldsNamespace& holds_namespace = {});

/// Checks the location of a namespace that is being created or moved. Blocks if it has to list the folder.
Result<void> check_namespace_folder(Warehouse& warehouse, const hms::Database& database);

/// Fails if engines are refused access to the folder of `table` in its current namespace, but would be given
/// access in the namespace `target`.
Result<void> check_rename(Warehouse& warehouse, const hms::Table& table, const hms::Database& target);

/// Returns whether `user` has staged `table` in `folder`, and no metadata file has been written there since.
/// Blocks.
Result<bool> is_staged_in(storage::ObjectStore& store, const Location& folder, const hms::TableName& table,
                          std::string_view user, const Deadline& deadline);

/// Checks and claims the folder of one table during one write. A claim is a small file that reserves a folder
/// for a new table. The destructor releases a claim that this object made, unless `keep` was called.
class TableFolderPolicy {
 public:
  TableFolderPolicy(TableFolders& folders, const WriteContext& context, hms::TableName table)
      : folders_(folders), warehouse_(folders.warehouse), context_(context), table_(std::move(table)) {}
  ~TableFolderPolicy();
  TableFolderPolicy(const TableFolderPolicy&) = delete;
  TableFolderPolicy& operator=(const TableFolderPolicy&) = delete;

  /// Checks the location of a new table. Any location other than `default_folder` must be an unused folder,
  /// and is claimed. It must lie directly in the namespace's folder, unless it is in the `locations` of the
  /// caller's grants or the caller is unrestricted.
  Result<void> reserve(const iceberg::TableMetadata& wanted, std::string_view default_folder = "");

  /// Checks the locations that a commit sets, and claims the new folder if the table moves. A move is judged
  /// against the entry's location, because engines cannot rewrite that through storage.
  Result<void> check_move(const iceberg::TableMetadata& base, const iceberg::TableMetadata& next,
                          std::string_view location_in_entry);

  /// Checks the location of a table that is being registered from `file`. `replaced` is the entry that it
  /// overwrites, or a blank entry. Returns true if the folder differs from that of `replaced` and was
  /// claimed.
  Result<bool> reserve_registered(std::string_view file, const iceberg::TableMetadata& offered,
                                  const hms::Table& replaced, const CallerLocationPolicy& caller);

  /// Releases the claim, even if an earlier staged create made it. Call it only once the table's files or its
  /// entry keep other tables out of the folder.
  void release();

  /// Leaves the claim in place, for a staged table or for a register whose outcome is unknown. A create whose
  /// outcome is unknown needs no claim, because its metadata file keeps other tables out of the folder.
  void keep() { claimed_.reset(); }

  /// Returns whether a reservation has already searched the metastore for other users of the folder.
  bool has_searched() const { return has_searched_; }

 private:
  struct NewFolder {
    Location place;
    /// The grant's location or the root that the folder lies in. It is unset if the folder is allowed only
    /// because it lies directly in its namespace's.
    std::optional<Location> area;
    bool is_granted = false;
  };

  /// Returns the write paths outside the table's location, if they and the location are free folders in the
  /// `locations` of the caller's grants. Engines get no access to these paths.
  Result<Properties> granted_write_paths(const iceberg::TableMetadata& offered,
                                         const CallerLocationPolicy& caller) const;
  Result<void> check_write_paths(const iceberg::TableMetadata& wanted, const Properties& present) const;
  /// Checks `wanted` and returns it as a folder. Returns nothing if it is the `present` location, or if
  /// neither vending nor signing is on there.
  Result<std::optional<NewFolder>> new_folder(std::string_view wanted, std::string_view present) const;
  Result<void> claim_unused(const NewFolder& wanted);
  Result<void> check_is_free(const NewFolder& claimed);
  Result<void> claim(const Location& folder, std::string_view claimant);

  TableFolders& folders_;
  Warehouse& warehouse_;
  const WriteContext& context_;
  hms::TableName table_;
  std::optional<Location> claimed_;
  /// A claim from a staged create survives a failed commit, because the client may retry the commit.
  bool is_claim_from_stage_ = false;
  bool has_searched_ = false;
};

}  // namespace verglas::catalog
