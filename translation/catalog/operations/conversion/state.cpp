#include "translation/catalog/operations/conversion/state.h"

#include "support/encoding/digest.h"
#include "support/system/host.h"
#include "support/text/text.h"
#include "translation/catalog/base/hive_table.h"
#include "translation/catalog/base/places.h"
#include "translation/catalog/cache/metadata_file.h"
#include "translation/catalog/locations/table_folders.h"
#include "translation/catalog/mirror/file_reader.h"
#include "translation/hive/table_entry.h"
#include "translation/iceberg/metadata/file_name.h"
#include "translation/iceberg/metadata/properties.h"

namespace verglas::catalog::conversion {
namespace {

/// Replaces the Hive entry `name` with `entry`, and returns what the metastore then has.
Result<hms::Table> alter(LockedWriter& locked, const hms::TableName& name, const hms::Table& entry) {
  auto& metastore = locked.warehouse().metastore;
  std::optional<hms::Table> present;
  const auto observe = [&]() -> hms::CallResult<ObservedOutcome> {
    present = TRY(metastore.get_table(entry.name));
    const bool has_landed =
        present && hive_tables::has_conversion_record(*present) == hive_tables::has_conversion_record(entry);
    if (has_landed) return ObservedOutcome::landed;
    return TRY(metastore.get_table(name)) ? ObservedOutcome::unchanged : ObservedOutcome::unclear;
  };
  TRY(locked.publish(
      {.send =
           [&](const hms::WriteLimits& limits) { return metastore.alter_hive_table(name, entry, limits); },
       .observe = observe}));
  return present.value();
}

Result<hms::Table> rename_external(LockedWriter& locked, const hms::Table& entry,
                                   const hms::TableName& target) {
  if (hive::is_managed(entry)) {
    return invalid("the metastore keeps it as a managed table, and would move its files in a rename");
  }
  auto renamed = entry;
  renamed.name = target;
  renamed = TRY(alter(locked, entry.name, renamed));
  if (renamed.location == entry.location) return renamed;
  return fail(ErrorKind::outcome_unknown, "the metastore moved the table to {} when it renamed it to {}",
              renamed.location, target.text());
}

/// Returns nothing if the file is another table's, and a table without metadata if it is missing or damaged.
Result<std::optional<Table>> read_if_converted(Warehouse& warehouse, const std::string& file) {
  auto table = read_table(warehouse, file);
  if (table) {
    return table->metadata->properties.contains(iceberg::converted_property) ? std::optional(*table)
                                                                             : std::nullopt;
  }
  if (table.error().kind == ErrorKind::no_such_file || table.error().kind == ErrorKind::damaged_file) {
    return Table();
  }
  return fail(table.error());
}

}  // namespace

Result<Entries> read_entries(Warehouse& warehouse, const hms::TableName& name) {
  Entries entries{.name = name};
  entries.entry = TRY(warehouse.metastore.get_table(name));
  if (const auto original = entries.entry ? hive_tables::converted_name_of(*entries.entry) : std::nullopt) {
    return invalid("it is the backup of {0}. Name {0} instead", original->text());
  }
  entries.backup = TRY(warehouse.metastore.get_table(hive_tables::backup_name_for(name)));
  if (entries.backup && hive_tables::converted_name_of(*entries.backup) != name) {
    return invalid("the name {} is needed for the backup, and another table has it. Rename that table",
                   entries.backup->name.text());
  }
  if (!entries.entry && !entries.backup) return invalid("it does not exist");
  if (!entries.entry || !entries.backup || hive::pointer_of(*entries.entry).empty()) return entries;
  const auto& storage = *TRY(warehouse.storage());
  if (canonical_location(storage, entries.entry->location) ==
      canonical_location(storage, hive_tables::folder_of(*entries.backup))) {
    entries.converted = TRY(read_if_converted(warehouse, hive::pointer_of(*entries.entry)));
  }
  return entries;
}

Result<hive_tables::Definition> define_source(Warehouse& warehouse, const hms::Table& source) {
  return check_hive_entry(
      warehouse, hive_tables::has_conversion_record(source) ? TRY(hive_tables::restored(source)) : source);
}

Result<void> check_folder_is_its_own(Catalog& catalog, const hms::TableName& name, std::string_view folder) {
  const auto* storage = TRY(catalog.warehouse().storage());
  const auto others = catalog.folders().index.others_using(*storage, TRY(storage->confine(folder)), name);
  if (others.empty()) return {};
  return invalid(
      "{} also uses its folder {}. If that is this table under a new name, rename it back. Otherwise give "
      "each a folder of its own",
      others.front().text(), folder);
}

Result<std::vector<std::string>> metadata_files_in(Warehouse& warehouse, std::string_view folder) {
  const auto* storage = TRY(warehouse.storage());
  const auto metadata = fmt::format("{}/metadata", folder);
  std::vector<std::string> files;
  const auto add = [&](const storage::ListedFile& file) -> Result<void> {
    if (!file.path.ends_with('/')) files.push_back(fmt::format("{}/{}", metadata, file.path));
    return {};
  };
  TRY(storage->walk(metadata, add, storage->new_deadline()));
  return files;
}

Result<bool> has_later_commit(Warehouse& warehouse, std::string_view folder) {
  for (const auto files = TRY(metadata_files_in(warehouse, folder)); const auto& file : files) {
    if (!iceberg::is_metadata_name(file)) continue;
    if (!file.substr(file.rfind('/')).starts_with("/00000-") || !TRY(read_if_converted(warehouse, file))) {
      return true;
    }
  }
  return false;
}

Result<void> delete_metadata_folder(Warehouse& warehouse, std::string_view folder, storage::User user) {
  const auto* storage = TRY(warehouse.storage());
  auto files = TRY(metadata_files_in(warehouse, folder));
  // Iceberg has no subfolders there, so a file in one belongs to someone else.
  std::erase_if(files, [&](const std::string& file) { return parent_folder(parent_folder(file)) != folder; });
  TRY(storage->remove_all(files, user));
  storage->remove_empty_folder(fmt::format("{}/metadata", folder), user);
  return {};
}

Result<std::optional<std::string>> change_since(Catalog& catalog, const hms::Table& backup,
                                                std::string_view digest) {
  const auto table = define_source(catalog.warehouse(), backup);
  const auto found = table ? catalog.hive_files().list(*table, /*is_converted=*/true) : fail(table.error());
  if (!found && found.error().kind == ErrorKind::invalid) return found.error().message;
  if (!found) return fail(found.error());
  if (digest_of(*table, *found) == digest) return std::nullopt;
  if (found->files.empty()) return "it has no files";
  return "its newest file is " +
         std::ranges::max(found->files, {}, &hive_tables::DataFile::modified_ms).uri();
}

std::string digest_of(const hive_tables::Definition& table, const hive_tables::TableFiles& found) {
  auto names = table.schema_digest;
  for (const auto& plan : plan_manifests(table, found.files)) names += plan.name;
  return sha256_hex(names).substr(0, 32);
}

Result<void> with_both_locks(Catalog& catalog, const hms::TableName& name, const std::string& owner,
                             const std::function<Result<void>(LockedWriter&)>& attempt) {
  const WriteContext context{.deadline = Deadline(std::chrono::hours(2)),
                             .is_read_only = catalog.settings().read_only,
                             .user = owner,
                             .client = "verglas convert",
                             .command_user = text::as_utf8(process_user())};
  return with_table_lock(catalog.writer(), {name, hive_tables::backup_name_for(name)}, context, attempt);
}

// The metastore moves the files of a table that was managed before its rename, so this takes two alters.
Result<hms::Table> rename_to_backup(LockedWriter& locked, const hms::Table& entry) {
  const auto external = TRY(alter(locked, entry.name, hive_tables::prepared_for_conversion(entry)));
  return rename_external(locked, external, hive_tables::backup_name_for(entry.name));
}

Result<void> restore_hive_entry(LockedWriter& locked, const hms::TableName& name) {
  const auto entries = TRY(read_entries(locked.warehouse(), name));
  const auto entry =
      entries.backup ? TRY(rename_external(locked, *entries.backup, name)) : entries.entry.value();
  if (hive_tables::has_conversion_record(entry)) TRY(alter(locked, name, TRY(hive_tables::restored(entry))));
  return {};
}

}  // namespace verglas::catalog::conversion
