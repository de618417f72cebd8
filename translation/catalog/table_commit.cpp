#include "support/log.h"
#include "support/uuid.h"
#include "translation/catalog/entry_writer.h"
#include "translation/catalog/namespaces.h"
#include "translation/catalog/tables.h"
#include "translation/hive/table_entry.h"

namespace verglas::catalog {
namespace {

iceberg::Moment now() { return {.now_ms = now_ms(), .fresh_uuid = random_uuid()}; }

/// Java clients apply these prefixes from `/v1/config` themselves. This gives every client the same tables.
void apply_operator_properties(const config::Clients& clients, Properties& properties) {
  constexpr std::string_view default_prefix = "table-default.";
  constexpr std::string_view override_prefix = "table-override.";
  auto settings = clients.overrides;
  settings.insert(clients.defaults.begin(), clients.defaults.end());
  for (const auto& [key, value] : settings) {
    if (key.starts_with(default_prefix)) properties.emplace(key.substr(default_prefix.size()), value);
    if (key.starts_with(override_prefix)) properties[key.substr(override_prefix.size())] = value;
  }
}

/// How to find `file` again if the metastore does not acknowledge it. `base` is empty for a new table.
Write pointing_at(Catalog& catalog, const hms::TableName& name, const std::string& file,
                  const std::string& base) {
  const auto look = [&catalog, name, file, base]() -> hms::Reply<Sight> {
    const auto entry = TRY(catalog.metastore.get_table(name));
    if (!entry) return base.empty() ? Sight::unchanged : Sight::unclear;
    const auto pointer = hive::pointer_of(*entry);
    if (pointer.empty() || !hive::is_iceberg_table(*entry)) {
      return base.empty() ? Sight::superseded : Sight::unclear;
    }
    return pointer == base ? Sight::unchanged : find_in_history(catalog, pointer, file, base);
  };
  return {.look = look, .discard = [&catalog, file] { discard_file(catalog, file); }};
}

void log_commit(const hms::TableName& name, const Table& table, std::string_view previous_file) {
  log::info("committed", {{"table", name.text()}, {"file", table.file}, {"previous_file", previous_file}});
}

/// Works out a new table, and stores nothing. `if_taken` is the error for a name that a table holds.
Result<Table> plan_table(Catalog& catalog, const Identifier& id, const std::vector<iceberg::Update>& updates,
                         const Error& if_taken) {
  const auto name = TRY(new_name(id));
  const auto folder = TRY(folder_of(catalog, TRY(find_database(catalog, id.space))));
  if (const auto holder = TRY(catalog.metastore.get_table(name))) {
    if (!hive::is_view(*holder)) return fail(if_taken);
    return fail(Fault::already_exists, "View with same name already exists: {}", id.text());
  }
  auto metadata = TRY(iceberg::build_table(updates, fmt::format("{}/{}", folder, name.table), now()));
  TRY(catalog.check_location(metadata.location));
  return Table{.metadata = std::move(metadata)};
}

Result<Table> store_new_table(Catalog& catalog, const Identifier& id,
                              const std::vector<iceberg::Update>& updates, const Error& if_taken,
                              const Deadline& deadline) {
  const auto name = TRY(new_name(id));
  Table table;
  const auto attempt = [&](Guard& guard) -> Result<void> {
    table = TRY(write_table(catalog, TRY(plan_table(catalog, id, updates, if_taken)).metadata, ""));
    auto entry = hive::new_entry(name, catalog.user, table.metadata, table.file, catalog.settings.entries);
    TRY(create_entry(catalog, guard, std::move(entry), pointing_at(catalog, name, table.file, "")));
    log_commit(name, table, "");
    return {};
  };
  TRY(exclusively(catalog, {name}, deadline, attempt));
  return table;
}

/// Steps 3 to 5 of a commit, as docs/architecture.md numbers them.
Result<Table> commit_under(Guard& guard, Catalog& catalog, const Identifier& id,
                           const iceberg::Commit& commit) {
  const auto stored = TRY(find_entry(catalog, id));
  auto base = TRY(read_table(catalog, hive::pointer_of(stored)));
  auto next = TRY(iceberg::apply_commit(base.metadata, base.file, commit, now()));
  if (!next) return base;
  if (next->location != base.metadata.location) TRY(catalog.check_location(next->location));

  auto table = TRY(write_table(catalog, std::move(*next), base.file));
  auto entry = hive::updated_entry(stored, base.metadata.properties, table.metadata, table.file,
                                   catalog.settings.entries);
  TRY(alter_entry(catalog, guard, stored, std::move(entry),
                  pointing_at(catalog, stored.name, table.file, base.file)));
  log_commit(stored.name, table, base.file);
  return table;
}

}  // namespace

Result<Table> create_table(Catalog& catalog, const Namespace& space, iceberg::NewTable request,
                           const Deadline& deadline) {
  const Identifier id{.space = space, .name = request.name};
  const Error if_taken{.fault = Fault::already_exists, .message = "Table already exists: " + id.text()};
  const bool staged = request.staged;
  apply_operator_properties(catalog.settings.clients, request.properties);
  const auto updates = TRY(iceberg::updates_to_create(std::move(request)));
  return staged ? plan_table(catalog, id, updates, if_taken)
                : store_new_table(catalog, id, updates, if_taken, deadline);
}

Result<Table> commit_table(Catalog& catalog, const Identifier& id, const iceberg::Commit& commit,
                           const Deadline& deadline) {
  if (commit.creates_table()) {
    const auto if_taken = iceberg::check(iceberg::AssertCreate{}, {}).error();
    return store_new_table(catalog, id, commit.updates, if_taken, deadline);
  }
  const auto name = TRY(stored_name(id));
  Table table;
  const auto attempt = [&](Guard& guard) -> Result<void> {
    table = TRY(commit_under(guard, catalog, id, commit));
    return {};
  };
  TRY(exclusively(catalog, {name}, deadline, attempt));
  return table;
}

}  // namespace verglas::catalog
