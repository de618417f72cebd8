#include "translation/catalog/operations/registration.h"

#include "support/telemetry/log.h"
#include "translation/catalog/cache/entry_lookup.h"
#include "translation/catalog/cache/metadata_cache.h"
#include "translation/catalog/commit/entry_writer.h"
#include "translation/catalog/commit/history.h"
#include "translation/catalog/dropped/metadata_copy.h"
#include "translation/catalog/locations/caller_location_policy.h"
#include "translation/catalog/locations/table_folder_policy.h"
#include "translation/catalog/operations/new_entry.h"
#include "translation/catalog/operations/new_location.h"
#include "translation/catalog/purge/purger.h"
#include "translation/hive/provenance.h"
#include "translation/hive/table_entry.h"
#include "translation/hive/view_entry.h"
#include "translation/iceberg/metadata/file_name.h"
#include "translation/iceberg/metadata/invariants.h"
#include "translation/iceberg/updates/commit.h"

namespace verglas::catalog {
namespace {

/// Reports a missing file as a bad request, because PyIceberg takes a 404 to mean that the namespace is
/// missing.
Error as_bad_request(Error error) {
  if (error.kind == ErrorKind::no_such_file) error.kind = ErrorKind::invalid;
  return error;
}

/// Reads the file to register, and checks that the caller may use it. Do not call it with a lock held,
/// because it may search every namespace.
template <class Metadata>
Result<MetadataFile<Metadata>> read_offered(Catalog& catalog, const WriteContext& context,
                                            const CallerLocationPolicy& location_policy,
                                            const std::string& file) {
  TRY(catalog.warehouse().check_location(file));
  // This check precedes the read, whose errors would reveal which files other tables have.
  TRY(location_policy.check_may_register(file));
  if (!iceberg::is_metadata_name(file)) {
    return invalid(
        "Cannot register {}: Iceberg's Java library reads only files whose name ends in .metadata.json. "
        "Rename the file",
        file);
  }
  // The cached copy is discarded, because an operator may have repaired the file in place.
  catalog.cache().files.forget(file);
  auto offered = read_metadata<Metadata>(catalog.warehouse(), file, context.user);
  if (!offered && offered.error().kind == ErrorKind::no_such_file &&
      TRY(restore_from_copy(catalog.warehouse(), file, context.user))) {
    offered = read_metadata<Metadata>(catalog.warehouse(), file, context.user);
  }
  if (!offered) return fail(as_bad_request(offered.error()));
  const auto& location = offered->metadata->location;

  TRY(location_policy.check_folders(*offered->metadata));
  if (!file.starts_with(location + "/")) TRY(location_policy.check_may_register(location));
  TRY(location_policy.check_is_not_registered(offered->metadata->uuid));
  return offered;
}

void log_registered(const PointerSwap& swap) {
  log::info("registered", {{"table", swap.name.text()}, {"file", swap.file}, {"previous_file", swap.base}});
}

template <class Metadata>
Result<void> add_entry(Catalog& catalog, LockedWriter& locked, const Identifier& id,
                       const MetadataFile<Metadata>& offered) {
  const auto name = TRY(new_name(id));
  const PointerSwap swap{.name = name, .file = offered.file};
  locked.context().on_pointer_change({.after = swap.file});
  auto entry = hive::new_entry(name, catalog.warehouse().user, *offered.metadata, offered.file,
                               catalog.settings().entries);
  TRY(create_entry(locked, std::move(entry),
                   {.observe = [&] { return observe_in_entry(catalog.warehouse(), swap); }}));
  log_registered(swap);
  return {};
}

Result<std::optional<hms::Table>> find_replaceable(Catalog& catalog, const hms::TableName& name) {
  auto entry = TRY(catalog.warehouse().metastore.get_table(name));
  if (!entry || !hive::is_iceberg_table(*entry) || hive::pointer_of(*entry).empty()) return std::nullopt;
  return entry;
}

Result<void> repoint_entry(Catalog& catalog, LockedWriter& locked, const hms::Table& stored,
                           const Table& offered) {
  const PointerSwap swap{.name = stored.name, .base = hive::pointer_of(stored), .file = offered.file};
  TRY(locked.context().check_owner(stored.owner));
  TRY(hive::refuse_if_another_format(stored));
  if (swap.base == swap.file) return {};
  locked.context().on_pointer_change({.before = swap.base, .after = swap.file});
  // An unreadable current file does not stop the overwrite, because it is the usual reason for one.
  const auto replaced = read_table(catalog.warehouse(), swap.base);
  if (!replaced && replaced.error().kind == ErrorKind::unavailable) return fail(replaced.error());
  const iceberg::TableMetadata none;
  const auto& old = replaced ? *replaced->metadata : none;
  TRY(iceberg::refuse_if_encrypted(old));
  auto entry = hive::updated_entry(stored, old, *offered.metadata, offered.file, catalog.settings().entries);
  TRY(alter_entry(locked, stored, TRY(marked_entry(locked, std::move(entry))),
                  {.observe = [&] { return observe_in_entry(catalog.warehouse(), swap); }}));
  log_registered(swap);
  return {};
}

/// Runs `attempt` under the lock on `name` and the purge lock of the table or view being registered.
template <class Metadata>
Result<void> register_with_lock(Catalog& catalog, const hms::TableName& name,
                                const MetadataFile<Metadata>& offered, const WriteContext& context,
                                const std::function<Result<void>(LockedWriter&)>& attempt) {
  const auto unless_purged = [&](LockedWriter& locked) -> Result<MetadataFile<Metadata>> {
    // The file is read again, because a purge may have deleted it since the first read.
    const auto bytes = TRY(catalog.warehouse().storage())->read(offered.file, context.user);
    TRY(bytes ? attempt(locked) : fail(as_bad_request(bytes.error())));
    return offered;
  };
  return with_table_lock(
      catalog.writer(), {name, purge_lock_for(offered.metadata->uuid)}, context,
      [&](LockedWriter& locked) -> Result<void> {
        TRY(make_entry_once<Metadata>(catalog, name, context, [&] { return unless_purged(locked); }));
        return {};
      });
}

/// A register makes most of its checks before it takes the lock, and an earlier copy of it can be why one
/// fails.
template <class Metadata>
Result<MetadataFile<Metadata>> unless_made_earlier(Result<MetadataFile<Metadata>> outcome, Catalog& catalog,
                                                   const Identifier& id, const WriteContext& context) {
  const auto name = new_name(id);
  const auto not_refusals = {ErrorKind::outcome_unknown, ErrorKind::unavailable};
  if (outcome || !context.key || !name || context.is_read_only ||
      std::ranges::count(not_refusals, outcome.error().kind) > 0) {
    return outcome;
  }
  // The lock makes this wait for a copy that is still running.
  return with_table_lock<MetadataFile<Metadata>>(
      catalog.writer(), *name, context, [&](LockedWriter& /*locked*/) {
        return make_entry_once<Metadata>(catalog, *name, context, [&] { return outcome; });
      });
}

Result<Table> try_to_register_table(Catalog& catalog, const Identifier& id, const std::string& file,
                                    bool overwrite, const WriteContext& context) {
  const auto name = TRY(new_name(id));
  if (context.is_read_only) return fail(read_only_error(catalog.settings().name));
  const auto find_replaced = [&]() -> Result<std::optional<hms::Table>> {
    auto replaced = overwrite ? TRY(find_replaceable(catalog, name)) : std::nullopt;
    if (!replaced) TRY(location_if_name_free(catalog, id));
    return replaced;
  };
  const auto expected = TRY(find_replaced()).value_or(hms::Table());
  const CallerLocationPolicy location_policy(catalog.folders(), context, name);
  auto offered = TRY(read_offered<iceberg::TableMetadata>(catalog, context, location_policy, file));
  const auto& metadata = *offered.metadata;
  TRY(iceberg::refuse_if_encrypted(metadata));
  TRY(iceberg::check_structure(metadata));
  TableFolderPolicy folder_policy(catalog.folders(), context, name);
  const bool is_claimed = TRY(folder_policy.reserve_registered(file, metadata, expected, location_policy));
  // With vending or signing on, an unclaimed folder is safe only as long as the replaced entry still has it.
  const bool inherits_folder =
      !is_claimed && delegation_at(catalog.warehouse(), metadata.location) != nullptr;

  const auto attempt = [&](LockedWriter& locked) -> Result<void> {
    const auto replaced = TRY(find_replaced());
    if (inherits_folder && (!replaced || replaced->location != expected.location)) {
      return fail(ErrorKind::unavailable,
                  "{} has just been moved or dropped, so nothing was changed; try again", id.text());
    }
    return replaced ? repoint_entry(catalog, locked, *replaced, offered)
                    : add_entry(catalog, locked, id, offered);
  };
  auto registered = is_claimed && !folder_policy.has_searched()
                        ? location_policy.check_unused(metadata.location)
                        : Result<void>();
  if (registered) registered = register_with_lock(catalog, name, offered, context, attempt);
  if (!registered && registered.error().kind == ErrorKind::outcome_unknown) folder_policy.keep();
  TRY(registered);
  return offered;
}

Result<View> try_to_register_view(Catalog& catalog, const Identifier& id, const std::string& file,
                                  const WriteContext& context) {
  const auto name = TRY(new_name(id));
  if (context.is_read_only) return fail(read_only_error(catalog.settings().name));
  TRY(location_if_name_free(catalog, id));
  const CallerLocationPolicy location_policy(catalog.folders(), context, name);
  auto offered = TRY(read_offered<iceberg::ViewMetadata>(catalog, context, location_policy, file));
  TRY(register_with_lock(catalog, name, offered, context, [&](LockedWriter& locked) -> Result<void> {
    TRY(location_if_name_free(catalog, id));
    return add_entry(catalog, locked, id, offered);
  }));
  return offered;
}

}  // namespace

Result<Table> register_table(Catalog& catalog, const Identifier& id, const std::string& file, bool overwrite,
                             const WriteContext& context) {
  return unless_made_earlier(try_to_register_table(catalog, id, file, overwrite, context), catalog, id,
                             context);
}

Result<View> register_view(Catalog& catalog, const Identifier& id, const std::string& file,
                           const WriteContext& context) {
  return unless_made_earlier(try_to_register_view(catalog, id, file, context), catalog, id, context);
}

}  // namespace verglas::catalog
