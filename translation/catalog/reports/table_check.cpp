#include <set>

#include "support/json/writer.h"
#include "support/text/text.h"
#include "translation/catalog/base/entry_scan.h"
#include "translation/catalog/locations/shared_folders.h"
#include "translation/catalog/reports/checks.h"
#include "translation/catalog/reports/table_report.h"
#include "translation/hive/entry.h"

namespace verglas::catalog {
namespace {

constexpr std::size_t max_examples = 5;

/// Counts the tables that have one problem, and keeps the first few.
struct Affected {
  std::size_t count = 0;
  std::vector<std::string> examples;

  void add(std::string example) {
    if (++count <= max_examples) examples.push_back(std::move(example));
  }
};

/// Returns the folder that probably holds `place` and its neighbours: the warehouse above a `.db` folder, or
/// else the folder above the table's.
std::optional<Location> likely_root_of(std::string_view place, bool is_pointer) {
  auto table = Location::parse(place);
  if (!table) return std::nullopt;
  if (is_pointer) table = table->parent().name() == "metadata" ? table->parent().parent() : table->parent();
  const auto above = table->folded().parent();
  const auto root = above.name().ends_with(".db") ? above.parent() : above;
  return root.path.empty() && !root.is_object() ? table->folded() : root;
}

/// Returns a `locations` line with `uris`, except those that lie within another.
std::string locations_line(const std::set<std::string>& uris) {
  std::vector<std::string> outermost;
  for (std::string_view last; const auto& uri : uris) {
    if (!last.empty() && uri.starts_with(last)) continue;
    last = uri;
    outermost.push_back(json::write(std::string_view(text::as_utf8(uri))));
  }
  return fmt::format("locations: [{}]", text::join(outermost, ", "));
}

std::string with_final_slash(const Location& folder) {
  return folder.uri() + (folder.path.empty() ? "" : "/");
}

CheckResult judge_locations(std::size_t all, const Affected& outside, const std::set<std::string>& roots,
                            const std::map<std::string, Error>& unread) {
  std::vector<std::string> details;
  std::vector<std::string> remedies;
  if (outside.count > 0) {
    details.push_back(
        fmt::format("{} of {} Iceberg tables have files outside `locations`, which the gateway will not "
                    "touch, such as {}",
                    outside.count, all, text::join(outside.examples, ", ")));
    remedies.push_back(fmt::format("`verglas tables` lists them all. To serve them, set this and reload: {}",
                                   locations_line(roots)));
  }
  if (!unread.empty()) {
    const auto& [database, error] = *unread.begin();
    details.push_back(fmt::format("namespaces that cannot be read: {}, such as {}: {}", unread.size(),
                                  database, error.message));
    remedies.emplace_back(
        "Let the gateway's user read every namespace. Until it can, a purge deletes no file.");
  }
  if (!details.empty()) return {Grade::warn, text::join(details, "; "), text::join(remedies, " ")};
  return {Grade::pass, fmt::format("every Iceberg table lies within `locations`; tables checked: {}", all)};
}

CheckResult judge_columns(std::size_t all, const Affected& stale) {
  if (stale.count == 0) return {Grade::pass, "no REST commit has left an entry with stale columns"};
  return {Grade::warn,
          fmt::format("{} of {} Iceberg tables have stale columns in the metastore, which can make it refuse "
                      "their Thrift writers, such as {}",
                      stale.count, all, text::join(stale.examples, ", ")),
          "Commit any change to each of these tables over REST, such as a new property. `verglas tables` "
          "lists them all."};
}

/// Plain Hive tables can share a folder too, so this fetches every entry.
CheckResult check_shared_folders(Catalog& catalog) {
  std::map<hms::TableName, std::string> iceberg_locations;
  const auto index = [&](const hms::Table& entry) {
    index_folders(catalog, entry);
    if (hive::is_iceberg_table(entry)) iceberg_locations[entry.name] = entry.location;
  };
  const auto unread =
      in_each_namespace(catalog.warehouse(), [&](const std::string& database) -> Result<void> {
        return visit_entries(catalog.warehouse(), database,
                             TRY(catalog.warehouse().metastore.list_tables(database, {})), index);
      });
  if (!unread) return {Grade::warn, unread.error().message, "Check again once the metastore answers."};
  Affected shared;
  for (const auto& [name, location] : iceberg_locations) {
    const auto others = entries_sharing(catalog, name, location);
    if (others.empty() || !shares_folder(catalog, name, location)) continue;
    shared.add(fmt::format("{} with {}", name.text(), others.front()));
  }
  if (shared.count == 0) {
    return {Grade::pass, "no Iceberg table shares its folder with another entry that can be read"};
  }
  return {Grade::warn,
          fmt::format("{} of {} Iceberg tables share a folder with another entry, so they get no credential "
                      "vending or remote signing, such as {}",
                      shared.count, iceberg_locations.size(), text::join(shared.examples, ", ")),
          "Move each of these tables to a folder of its own. `verglas tables` lists them all."};
}

CheckResult check_hive_table_settings(Catalog& catalog) {
  const auto& settings = catalog.settings().hive_tables;
  const auto databases = catalog.warehouse().metastore.list_databases();
  if (!databases || !index_metastore(catalog.folders(), {})) {
    return {Grade::warn, "the metastore's entries could not be read",
            "Check again once the metastore answers."};
  }
  if (const auto others = entries_sharing(catalog, {}, settings.mirror); !others.empty()) {
    return {Grade::fail, fmt::format("the mirror overlaps the folder of {}", others.front()),
            "Move `hive_tables.mirror` outside every table's folder."};
  }
  for (const auto& pattern : settings.tables) {
    if (std::ranges::any_of(*databases, [&](const std::string& name) { return pattern.ns.matches(name); })) {
      continue;
    }
    return {Grade::warn, fmt::format("no namespace matches {}", pattern.ns.text()),
            "Correct `hive_tables.tables`."};
  }
  return {Grade::pass, "the mirror is outside every table's folder, and each pattern matches a namespace"};
}

}  // namespace

void check_grants(Catalog& catalog, const CheckSink& note) {
  const auto databases = catalog.warehouse().metastore.list_databases();
  for (const auto& grant : catalog.settings().grants) {
    for (const auto& pattern : grant.tables) {
      const auto matches = [&](const std::string& name) { return pattern.ns.matches(name); };
      if (!databases || std::ranges::any_of(*databases, matches)) continue;
      note("grant", grant.name,
           {Grade::warn, fmt::format("no namespace matches {}.{}", pattern.ns.text(), pattern.table.text()),
            "Correct `tables`, unless the namespace is yet to be created."});
    }
    const auto storage = catalog.warehouse().storage();
    for (const auto& location : grant.locations) {
      const auto is_inside = [&](const Location& root) { return location.contains(root); };
      if (!storage || (*storage)->confine(location.uri()) ||
          std::ranges::any_of((*storage)->roots(), is_inside)) {
        continue;
      }
      note("grant", grant.name,
           {Grade::warn,
            fmt::format("{} is outside the catalog's `locations`, so no table can be put there",
                        location.uri()),
            "Add it to the catalog's `locations`."});
    }
  }
}

void check_tables(Catalog& catalog, const CheckSink& note) {
  std::size_t all = 0;
  Affected outside;
  Affected stale;
  std::set<std::string> roots;
  if (const auto storage = catalog.warehouse().storage()) {
    for (const auto& root : (*storage)->roots()) roots.insert(with_final_slash(root));
  }
  const auto inspect = [&](const hms::Table& entry) {
    ++all;
    if (has_stale_columns(catalog, entry)) stale.add(entry.name.text());
    bool is_outside = false;
    for (const auto& place : {entry.location, hive::pointer_of(entry)}) {
      if (place.empty() || catalog.warehouse().check_location(place)) continue;
      if (const auto root = likely_root_of(place, place != entry.location)) {
        roots.insert(with_final_slash(*root));
      }
      if (!std::exchange(is_outside, true)) outside.add(fmt::format("{} at {}", entry.name.text(), place));
    }
  };
  const auto unread = in_each_namespace(catalog.warehouse(), [&](const std::string& database) {
    return visit_iceberg_tables(catalog.warehouse(), database, inspect);
  });
  if (!unread) {
    return note("locations", "",
                {Grade::warn, unread.error().message, "Check again once the metastore answers."});
  }
  note("locations", "", judge_locations(all, outside, roots, *unread));
  if (catalog.settings().hive_tables.are_served()) {
    note("hive_tables.settings", "", check_hive_table_settings(catalog));
  }
  note("columns", "", judge_columns(all, stale));
  if (catalog.settings().storage.delegates_anywhere()) note("folders", "", check_shared_folders(catalog));
}

}  // namespace verglas::catalog
