#include "translation/catalog/locations/caller_location_policy.h"

#include <algorithm>
#include <array>

#include "support/text/text.h"
#include "translation/catalog/base/entry_search.h"
#include "translation/catalog/base/names.h"
#include "translation/catalog/locations/granted_folders.h"
#include "translation/hive/dropped_entry.h"
#include "translation/hive/entry.h"
#include "translation/iceberg/metadata/file_name.h"

namespace verglas::catalog {
namespace {

/// Returns whether a table with this name would get a folder of the same name by default.
bool is_name(std::string_view folder) { return !folder.empty() && folder_name_for(folder) == folder; }

/// Returns the folder directly in `parent` that is or contains `place`, which must lie below `parent`.
Location child_around(const Location& parent, Location place) {
  const auto start = parent.path.empty() ? 0 : parent.path.size() + 1;
  place.path.resize(std::min(place.path.find('/', start), place.path.size()));
  return place;
}

}  // namespace

Result<void> CallerLocationPolicy::check_new_folders(const Folders& wanted, const Folders& present) const {
  if (wanted.location != present.location) {
    const auto location = TRY(resolve(wanted.location));
    // A deeper folder is refused, because it could contain another table's data files, and no pointer would
    // reveal that.
    const bool stays = resolve(present.location).value_or(Location()) == location;
    const auto own = stays ? location : own_folder_around(wanted.location);
    if (own != location && !TRY(is_granted(location))) {
      if (!own) return fail(own.error());
      return fail(ErrorKind::forbidden,
                  "{} is not directly in its namespace's folder. Omit the location, or use <namespace "
                  "folder>/<table name>",
                  wanted.location);
    }
  }
  const auto& chosen = wanted.for_metadata;
  if (chosen.empty() || chosen == present.for_metadata) return {};
  if (lies_in(TRY(resolve(wanted.location)), chosen)) return {};
  const auto own = own_folder_around(chosen);
  if (own || TRY(is_granted(TRY(resolve(chosen))))) return {};
  return with_context("write.metadata.path must lie in the table's location",
                      Result<void>(fail(own.error())));
}

Result<void> CallerLocationPolicy::check_may_register(std::string_view uri) const {
  if (!context_.has_full_access) return {};
  return context_.enforce(check_folder_to_register(uri));
}

Result<void> CallerLocationPolicy::check_folder_to_register(std::string_view uri) const {
  auto folder = TRY(resolve(uri));
  if (iceberg::is_metadata_name(uri)) folder = folder.parent();
  if (folder.name() == "metadata") folder = folder.parent();
  return TRY(is_granted(folder)) ? Result<void>() : check_unshared(TRY(own_folder_around(uri)));
}

Result<bool> CallerLocationPolicy::is_granted(const Location& folder) const {
  const auto area = location_around(*TRY(warehouse_.storage()), context_.granted_locations(table_), folder);
  if (!area) return false;
  if (std::ranges::count(known_to_be_free_, folder) > 0) return true;
  const auto ns =
      resolve(TRY(warehouse_.folder_of(TRY(warehouse_.find_database({.levels = {table_.database}})))));
  if (ns && area->contains(*ns) && ns->contains(folder) && *ns != folder) {
    if (const auto top = child_around(*ns, folder); is_reserved(top.name())) {
      return fail(
          ErrorKind::forbidden,
          "{} is reserved for the table that has this folder by default, and the caller lacks the read, "
          "write or drop privilege on that table. Choose another folder",
          top.uri());
    }
  }
  TRY(check_folder_is_free(folders_, context_, table_, folder, *area));
  known_to_be_free_.push_back(folder);
  return true;
}

bool CallerLocationPolicy::is_reserved(std::string_view folder_name) const {
  const auto folder = text::lower(without_unique_suffix(folder_name));
  if (!context_.has_full_access || folder == folder_name_for(table_.table)) return false;
  // Thrift clients use a table's name as it is, and the gateway escapes it.
  const auto names = {std::optional(folder), name_in_folder(folder)};
  return std::ranges::any_of(names, [&](const std::optional<std::string>& name) {
    return !name || !context_.has_full_access({table_.database, *name}, /*is_owner=*/false);
  });
}

Result<void> CallerLocationPolicy::check_is_not_registered(std::string_view uuid) const {
  if (known_to_be_free_.empty()) return {};
  return context_.enforce(check_table_has_no_entry(folders_, table_, uuid));
}

Result<void> CallerLocationPolicy::check_unused(std::string_view folder) const {
  return check_unshared(TRY(resolve(folder)));
}

Result<void> CallerLocationPolicy::check_unshared(const Location& folder) const {
  for (const auto& database : TRY(warehouse_.metastore.list_databases())) {
    if (context_.deadline.passed()) {
      return fail(ErrorKind::unavailable,
                  "The request timed out while checking whether another table uses {}, so nothing was "
                  "changed. Try again, or raise server.request_timeout",
                  folder.uri());
    }
    if (!TRY(is_used_from(database, folder))) continue;
    return fail(
        ErrorKind::forbidden,
        "Another table or a namespace has its files in {}. Register a table that has a folder of its own",
        folder.uri());
  }
  return {};
}

Result<bool> CallerLocationPolicy::is_used_from(const std::string& database, const Location& folder) const {
  const auto ns = TRY(warehouse_.metastore.get_database(database));
  if (ns && ns->location && lies_in(folder, *ns->location)) return true;

  const auto pattern = pattern_containing(folder.name()) + "/.*";
  auto names = TRY(database == hive::dropped_database
                       ? warehouse_.metastore.list_tables(database, {})
                       : warehouse_.metastore.find_tables(database, hive::pointer_key,
                                                          std::array{std::string_view(pattern)}));
  // A plain Hive table has no pointer, and no metastore filter can match its location. Most such tables are
  // named after their folder, so the table of that name is checked too.
  if (auto namesake = text::lower(folder.name()); is_name(namesake)) {
    names.push_back(std::move(namesake));
  }
  bool is_used = false;
  TRY(visit_entries(warehouse_, database, names, [&](const hms::Table& stored) {
    const auto entry = hive::as_user_of_files(stored).value_or(stored);
    is_used |=
        entry.name != table_ && (lies_in(folder, hive::pointer_of(entry)) || lies_in(folder, entry.location));
  }));
  return is_used;
}

bool CallerLocationPolicy::lies_in(const Location& folder, std::string_view uri) const {
  const auto location = resolve(uri);
  return location && folder.contains(*location);
}

Result<Location> CallerLocationPolicy::own_folder_around(std::string_view uri) const {
  const auto wanted = TRY(resolve(uri));
  const auto database = TRY(warehouse_.find_database({.levels = {table_.database}}));
  const auto ns = resolve(TRY(warehouse_.folder_of(database)));
  if (ns && ns->contains(wanted) && *ns != wanted) {
    auto folder = child_around(*ns, wanted);
    // Only the random suffix is removed, because any other `-` is part of a table's name. `is_name` rejects a
    // name with a dot, which could be another namespace's folder.
    const auto name = text::lower(without_unique_suffix(folder.name()));
    if (name == folder_name_for(table_.table) ||
        (is_name(name) && context_.has_full_access({table_.database, name}, /*is_owner=*/false))) {
      return folder;
    }
  }
  return fail(ErrorKind::forbidden,
              "{} is outside the folder of {}. Use <namespace folder>/<table name>. Other locations need a "
              "grant with `locations`, or the read, write and drop privileges on every table of the catalog",
              uri, table_.text());
}

Result<Location> CallerLocationPolicy::resolve(std::string_view uri) const {
  return TRY(warehouse_.storage())->confine(uri);
}

}  // namespace verglas::catalog
