#include "translation/catalog/locations/table_folder_policy.h"

#include "config/access.h"
#include "storage/common/delegation.h"
#include "storage/common/folder_claims.h"
#include "support/telemetry/log.h"
#include "support/text/uuid.h"
#include "translation/catalog/base/places.h"
#include "translation/catalog/locations/granted_folders.h"
#include "translation/catalog/locations/shared_folders.h"
#include "translation/iceberg/metadata/file_name.h"

namespace verglas::catalog {
namespace {

constexpr std::size_t keys_in_a_page = 1000;
constexpr std::string_view unique_suffix = "-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";

/// Returns whether the folder's name ends in the random suffix that `default_location` adds. Trino adds a
/// suffix of the same shape.
bool has_unique_suffix(const Location& folder) {
  const auto name = folder.name();
  return name.size() > unique_suffix.size() &&
         text::has_shape(name.substr(name.size() - unique_suffix.size()), unique_suffix);
}

/// Returns the folders in which namespace folders are created: the roots in `locations`, and the warehouse.
Result<std::vector<Location>> homes_of_namespaces(Warehouse& warehouse) {
  auto homes = TRY(warehouse.storage())->roots();
  homes.push_back(TRY(Location::parse(TRY(warehouse.location()))).folded());
  return homes;
}

bool holds_any(const Location& folder, const std::vector<Location>& others) {
  return std::ranges::any_of(others, [&](const Location& other) { return folder.contains(other); });
}

bool is_same_place(std::string_view one, std::string_view other) {
  if (one == other) return true;
  const auto parsed = Location::parse(one);
  return parsed && *parsed == Location::parse(other).value_or(Location());
}

bool delegates_either(Warehouse& warehouse, std::string_view one, std::string_view other) {
  return delegation_at(warehouse, one) != nullptr || delegation_at(warehouse, other) != nullptr;
}

std::string claimant_for(const hms::TableName& table, std::string_view user) {
  return fmt::format("{}\n{}\n", table.text(), config::login_of(user));
}

auto misplaced(const Location& folder, std::string_view problem, std::string_view rule) {
  return fail(ErrorKind::forbidden, "{} {}. With credential vending or remote signing on, {}", folder.uri(),
              problem, rule);
}

}  // namespace

storage::Delegation* delegation_at(Warehouse& warehouse, std::string_view uri) {
  const auto storage = warehouse.storage();
  return storage ? (*storage)->delegation_for(uri) : nullptr;
}

// A renamed or restorable table keeps its folder. Without the random suffix, a new table with the old name
// would share that folder.
std::string default_location(Warehouse& warehouse, std::string_view folder, std::string_view table) {
  auto location = fmt::format("{}/{}", folder, table);
  if (delegation_at(warehouse, location) == nullptr && !warehouse.settings.drops.are_kept()) return location;
  auto suffix = random_uuid();
  std::erase(suffix, '-');
  return fmt::format("{}-{}", location, suffix);
}

Result<bool> lies_directly_in_warehouse(Warehouse& warehouse, const Location& folder) {
  return canonical_location(*TRY(warehouse.storage()), TRY(warehouse.location())) == folder.parent();
}

Result<void> check_is_not_a_shared_folder(Warehouse& warehouse, const Location& folder,
                                          const Location& of_namespace,
                                          const HoldsNamespace& holds_namespace) {
  TRY(storage::check_literal(folder));
  const auto homes = TRY(homes_of_namespaces(warehouse));
  if (holds_any(folder, homes) || folder.contains(of_namespace.folded())) {
    return misplaced(folder, "is or holds a namespace's folder, the warehouse or one of `locations`",
                     "a table needs a folder of its own. Use a folder directly in its namespace's folder");
  }
  if (warehouse.overlaps_mirror(folder)) {
    return misplaced(folder, "overlaps hive_tables.mirror",
                     "a table needs a folder of its own. Use another folder");
  }
  const bool is_where_namespaces_are = std::ranges::count(homes, folder.parent()) > 0 &&
                                       folder.parent() != of_namespace && !has_unique_suffix(folder);
  const bool could_be_namespace =
      is_where_namespaces_are && (!holds_namespace || TRY(holds_namespace(folder)));
  if (could_be_namespace || text::lower(folder.name()).ends_with(".db")) {
    return misplaced(folder, "could be a namespace's folder",
                     "a table's folder must not look like a namespace's. Use a folder directly in its "
                     "namespace's folder, with a name that does not end in .db");
  }
  if (folder.name().starts_with('.')) {
    return misplaced(folder, "is a hidden folder",
                     "the name of a table's folder must not start with a dot. Use another name");
  }
  return {};
}

Result<void> check_namespace_folder(Warehouse& warehouse, const hms::Database& database) {
  auto* delegation = delegation_at(warehouse, database.location.value_or(""));
  if (delegation == nullptr) return {};
  const auto folder = TRY(TRY(warehouse.storage())->confine_literally(database.location.value_or("")));
  TRY(storage::check_literal(folder));
  const auto homes = TRY(homes_of_namespaces(warehouse));
  if (std::ranges::count(homes, folder.parent()) == 0 || holds_any(folder, homes)) {
    return misplaced(folder, "is not a separate folder directly in the warehouse or in one of `locations`",
                     "a namespace needs such a folder. Use <warehouse>/<namespace>.db");
  }
  // A `<name>.db` folder cannot be a table's, and is the default folder of this namespace only.
  if (folder.name() == database.name + ".db") return {};
  if (has_unique_suffix(folder) || folder.name().starts_with('.')) {
    return misplaced(folder, "is named like a table's folder or a hidden folder",
                     "the name of a namespace's folder must not start with a dot or end in a dash and 32 hex "
                     "digits. Use <warehouse>/<namespace>.db");
  }
  if (!TRY(delegation->store().is_empty(folder, TRY(warehouse.storage())->new_deadline()))) {
    return misplaced(folder, "is not empty: it is in use, or has files left by a dropped namespace",
                     "a namespace needs an empty folder. Choose one, or use <warehouse>/<namespace>.db");
  }
  return {};
}

Result<void> check_rename(Warehouse& warehouse, const hms::Table& table, const hms::Database& target) {
  if (table.is_view() || table.name.database == target.name) return {};
  if (delegation_at(warehouse, table.location) == nullptr) return {};
  const auto folder = TRY(warehouse.storage())->confine_literally(table.location);
  if (!folder) return {};
  const auto check_in = [&](const std::string& of_namespace) {
    return check_is_not_a_shared_folder(warehouse, *folder,
                                        Location::parse(of_namespace).value_or(Location()));
  };
  const auto source = TRY(warehouse.find_database({.levels = {table.name.database}}));
  auto here = check_in(TRY(warehouse.folder_of(source)));
  if (here || !check_in(TRY(warehouse.folder_of(target)))) return {};
  return with_context(
      "The rename would let engines access a folder that is closed to them in the table's current namespace",
      std::move(here));
}

Result<bool> is_staged_in(storage::ObjectStore& store, const Location& folder, const hms::TableName& table,
                          std::string_view user, const Deadline& deadline) {
  if (TRY(storage::claimant_of(store, folder, deadline)) != claimant_for(table, user)) return false;
  // A claim remains after its staged table is abandoned, and a Thrift client may have created a table in the
  // folder since then.
  auto metadata = folder;
  metadata.path += "/metadata";
  return std::ranges::none_of(TRY(store.first_keys(metadata, keys_in_a_page, deadline)),
                              [](const std::string& key) { return iceberg::is_metadata_name(key); });
}

Result<void> TableFolderPolicy::reserve(const iceberg::TableMetadata& wanted,
                                        std::string_view default_folder) {
  TRY(check_write_paths(wanted, {}));
  const auto folder = TRY(new_folder(wanted.location, default_folder));
  return folder ? with_context("Cannot use the location", claim_unused(*folder)) : Result<void>();
}

Result<void> TableFolderPolicy::check_move(const iceberg::TableMetadata& base,
                                           const iceberg::TableMetadata& next,
                                           std::string_view location_in_entry) {
  // The metastore collapses doubled slashes in a new entry's location, so the comparison does too.
  const bool stays =
      next.location == base.location &&
      is_same_place(Location::parse(next.location).value_or(Location()).folded().uri(), location_in_entry);
  if (stays || is_same_place(next.location, location_in_entry) ||
      !delegates_either(warehouse_, next.location, location_in_entry)) {
    // Where a writer can overwrite the metadata file, the path in `base` may never have been checked.
    const auto* delegation = delegation_at(warehouse_, location_in_entry);
    auto checked = base.properties;
    if (delegation != nullptr && !delegation->enforces_unwritable_suffixes()) {
      checked.erase("write.metadata.path");
    }
    return check_write_paths(next, checked);
  }
  if (next.location == base.location) {
    return fail(
        ErrorKind::forbidden,
        "The table's metadata file gives its location as {}, but the metastore gives {}. With credential "
        "vending or remote signing on, the two must agree. Correct the wrong one with a Thrift client",
        next.location, location_in_entry);
  }
  // A table with snapshots cannot move: its credentials would not cover its existing files, and another table
  // could be given their folder.
  if (!next.snapshots.empty()) {
    return fail(ErrorKind::forbidden,
                "With credential vending or remote signing on, a table that has snapshots cannot move, "
                "because its files would stay in {}. Copy the data into a new table instead",
                location_in_entry);
  }
  return reserve(next);
}

Result<void> TableFolderPolicy::claim_unused(const NewFolder& wanted) {
  const auto& folder = wanted.place;
  if (!wanted.area && std::ranges::count(TRY(homes_of_namespaces(warehouse_)), folder.parent()) > 0 &&
      !has_unique_suffix(folder)) {
    return misplaced(folder, "could be a namespace's folder",
                     "a table's folder directly in the warehouse or in one of `locations` needs a random "
                     "suffix. Omit LOCATION to get one");
  }
  auto& store = delegation_at(warehouse_, folder.uri())->store();
  if (TRY(is_staged_in(store, folder, table_, context_.user, context_.deadline))) {
    claimed_ = folder;
    is_claim_from_stage_ = true;
    return {};
  }
  // Only a migration may take over a folder with files. The metastore cannot show every table that has files
  // there.
  const auto backup =
      wanted.is_granted ? TRY(warehouse_.metastore.get_table(spark_backup_of(table_))) : std::nullopt;
  if (backup && is_spark_backup(*TRY(warehouse_.storage()), *backup, table_, folder)) {
    TRY(claim(folder, claimant_for(table_, context_.user)));
    return check_is_free(wanted);
  }
  const auto in_use = [&] {
    return misplaced(folder, "is not empty: it is in use, or has files left by a dropped table",
                     "a new table needs an empty folder. Omit LOCATION, or register the existing table");
  };
  if (!TRY(store.is_empty(folder, context_.deadline))) return in_use();
  TRY(claim(folder, claimant_for(table_, context_.user)));
  // Another writer may have claimed, filled and released the folder since the first check.
  if (!TRY(store.is_empty(folder, context_.deadline))) return in_use();
  return check_is_free(wanted);
}

// Claims are checked before entries, because a claim is released only once its entry exists. Of two
// overlapping folders that are claimed at once, at least one is therefore refused.
Result<void> TableFolderPolicy::check_is_free(const NewFolder& claimed) {
  if (!claimed.area) return {};
  const auto& folder = claimed.place;
  auto& store = delegation_at(warehouse_, folder.uri())->store();
  const auto top = location_around(*TRY(warehouse_.storage()), TRY(warehouse_.storage())->roots(), folder);
  if (const auto other =
          TRY(storage::overlapping_claim(store, folder, top.value_or(*claimed.area), context_.deadline))) {
    return fail(
        ErrorKind::forbidden,
        "{} overlaps the folder of another table that is being created. Choose another location, or delete "
        "{} if that table was abandoned",
        folder.uri(), other->uri());
  }
  has_searched_ = true;
  return check_folder_is_free(folders_, context_, table_, folder, *claimed.area);
}

Result<void> TableFolderPolicy::claim(const Location& folder, std::string_view claimant) {
  auto& store = delegation_at(warehouse_, folder.uri())->store();
  const auto is_ours = storage::claim(store, folder, claimant, context_.deadline);
  if (!is_ours) {
    // The claim file may have been written despite the error. If so, it must be released later.
    const auto holder = storage::claimant_of(store, folder, TRY(warehouse_.storage())->cleanup_deadline());
    if (holder && *holder == claimant) claimed_ = folder;
    return fail(is_ours.error());
  }
  if (!*is_ours) {
    return fail(ErrorKind::forbidden,
                "{} is claimed by another table that is being created. Choose another location, or delete {} "
                "if that table was abandoned",
                folder.uri(), storage::claim_file_of(folder).uri());
  }
  claimed_ = folder;
  return {};
}

TableFolderPolicy::~TableFolderPolicy() {
  if (!is_claim_from_stage_) log::catching_exceptions([this] { release(); });
}

void TableFolderPolicy::release() {
  const auto folder = std::exchange(claimed_, std::nullopt);
  if (!folder) return;
  // The release has a deadline of its own, because the write's deadline may have passed.
  const auto released = storage::release_claim(delegation_at(warehouse_, folder->uri())->store(), *folder,
                                               warehouse_.storage().value()->cleanup_deadline());
  if (released) return;
  log::warning(
      "a claim was left behind; delete the folder's file in .verglas-claims before reusing the folder",
      {{"location", folder->uri()}, {"error", released.error().message}});
}

Result<bool> TableFolderPolicy::reserve_registered(std::string_view file,
                                                   const iceberg::TableMetadata& offered,
                                                   const hms::Table& replaced,
                                                   const CallerLocationPolicy& caller) {
  const bool stays = is_same_place(offered.location, replaced.location);
  const auto accepted = stays ? replaced.parameters : TRY(granted_write_paths(offered, caller));
  TRY(check_write_paths(offered, accepted));
  const auto folder = TRY(new_folder(offered.location, replaced.location));
  if (!folder) return false;
  // The metadata file must lie inside the location that it names. Otherwise a caller who can write to one
  // folder could gain access to any other by registering a file that names it. In a grant's `locations`, the
  // caller may have any free folder, so the file may also lie in the metadata path.
  const auto place = TRY(Location::parse(file));
  const auto for_metadata = Location::parse(lookup(accepted, "write.metadata.path").value_or(""));
  if (!folder->place.contains(place) && !(for_metadata && for_metadata->contains(place))) {
    return misplaced(
        folder->place,
        fmt::format("is the location that the metadata file {} names, but does not contain that file", file),
        "a registered file must lie inside its table's location. Register a file that lies there, or use a "
        "Thrift client");
  }
  // The extra line makes this claim differ from a staged table's, so that it gives no access to the folder.
  TRY(claim(folder->place, claimant_for(table_, context_.user) + "register\n"));
  TRY(check_is_free(*folder));
  if (folder->area) TRY(check_table_has_no_entry(folders_, table_, offered.uuid));
  return true;
}

Result<Properties> TableFolderPolicy::granted_write_paths(const iceberg::TableMetadata& offered,
                                                          const CallerLocationPolicy& caller) const {
  if (delegation_at(warehouse_, offered.location) == nullptr) return Properties();
  const auto& storage = *TRY(warehouse_.storage());
  const auto folder = TRY(storage.confine(offered.location));
  Properties granted;
  for (const auto* key : write_path_properties) {
    const auto path = lookup(offered.properties, key).value_or("");
    const auto place = storage.confine(path);
    if (place && !folder.contains(*place) && TRY(caller.is_granted(folder)) &&
        TRY(caller.is_granted(*place))) {
      granted.emplace(key, path);
    }
  }
  return granted;
}

Result<void> TableFolderPolicy::check_write_paths(const iceberg::TableMetadata& wanted,
                                                  const Properties& present) const {
  for (const auto* key : write_path_properties) {
    const auto path = lookup(wanted.properties, key);
    if (!path || path == lookup(present, key)) continue;
    if (!delegates_either(warehouse_, wanted.location, *path)) continue;
    const auto place = TRY(with_context(key, Location::parse(*path)));
    if (!TRY(Location::parse(wanted.location)).contains(place)) {
      return misplaced(place, fmt::format("is the table's {}, but lies outside the table's location", key),
                       "engines can reach only the table's own folder. Remove the property, or set it to a "
                       "path inside that folder");
    }
  }
  return {};
}

Result<std::optional<TableFolderPolicy::NewFolder>> TableFolderPolicy::new_folder(
    std::string_view wanted, std::string_view present) const {
  if (is_same_place(wanted, present) || delegation_at(warehouse_, wanted) == nullptr) return std::nullopt;
  const auto& storage = *TRY(warehouse_.storage());
  NewFolder folder;
  folder.place = TRY(storage.confine_literally(wanted));
  const auto database = TRY(warehouse_.find_database({.levels = {table_.database}}));
  // A namespace whose tables all lie elsewhere may have its own folder outside `locations`.
  const auto its_folder = TRY(warehouse_.folder_of(database));
  const auto of_namespace = storage.confine_literally(its_folder).value_or(TRY(Location::parse(its_folder)));
  const bool is_in_namespace = folder.place.parent() == of_namespace;
  // A folder with the random suffix, as a staged table gets by default, needs no search of the metastore.
  if (!is_in_namespace || !has_unique_suffix(folder.place)) {
    folder.area = location_around(storage, context_.granted_locations(table_), folder.place);
  }
  folder.is_granted = folder.area.has_value();
  if (!folder.is_granted && !is_in_namespace) {
    if (!context_.has_full_access) folder.area = location_around(storage, storage.roots(), folder.place);
    if (!folder.area) {
      return misplaced(folder.place,
                       fmt::format("is not directly in its namespace's folder {}", of_namespace.uri()),
                       "a table's folder must be directly in that folder, or in the `locations` of a grant. "
                       "Choose a location there");
    }
  }
  // `check_is_free` looks at the namespaces themselves, so the folder may lie beside theirs.
  const auto holds_none = [](const Location& /*folder*/) -> Result<bool> { return false; };
  const bool may_lie_beside =
      folder.is_granted || (folder.area && !TRY(lies_directly_in_warehouse(warehouse_, folder.place)));
  TRY(check_is_not_a_shared_folder(warehouse_, folder.place, of_namespace,
                                   may_lie_beside ? holds_none : HoldsNamespace()));
  return folder;
}

}  // namespace verglas::catalog
