#include "translation/catalog/lookup.h"

#include <array>

#include "translation/catalog/namespaces.h"
#include "translation/hive/entry.h"

namespace verglas::catalog {
namespace {

// The metastore's filter minds case.
constexpr std::array<std::string_view, 3> table_formats{hive::table_format, "iceberg", "Iceberg"};
constexpr std::array<std::string_view, 3> view_formats{hive::view_format, "iceberg-view", "Iceberg-View"};

template <class Metadata>
Result<Stored<Metadata>> load(Catalog& catalog, const Identifier& id) {
  auto file = hive::pointer_of(TRY(find_entry(catalog, id)));
  for (;;) {
    auto stored = read_metadata<Metadata>(catalog, file);
    if (stored || stored.error().fault != Fault::no_such_file) return stored;
    // A writer that deletes old metadata files may have come since we asked.
    const auto missing = std::exchange(file, hive::pointer_of(TRY(find_entry(catalog, id))));
    if (file == missing) return stored;
  }
}

}  // namespace

Result<hms::Table> find_entry(Catalog& catalog, const Identifier& id) {
  auto entry = TRY(catalog.metastore.get_table(TRY(stored_name(id))));
  const auto is_wanted = id.kind == Kind::table ? hive::is_iceberg_table : hive::is_iceberg_view;
  if (!entry || !is_wanted(*entry) || hive::pointer_of(*entry).empty()) return fail(no_such(id));
  return std::move(*entry);
}

Result<std::vector<std::string>> list_names(Catalog& catalog, const Namespace& space, Kind kind) {
  const auto& formats = kind == Kind::table ? table_formats : view_formats;
  auto names = TRY(catalog.metastore.find_tables(TRY(stored_name(space)), hive::format_key, formats));
  if (names.empty()) TRY(find_database(catalog, space));
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

Result<Table> load_table(Catalog& catalog, const Identifier& id) {
  return load<iceberg::TableMetadata>(catalog, id);
}

Result<View> load_view(Catalog& catalog, const Identifier& id) {
  return load<iceberg::ViewMetadata>(catalog, id);
}

Result<std::string> find_vacancy(Catalog& catalog, const Identifier& id) {
  const auto name = TRY(new_name(id));
  const auto folder = TRY(folder_of(catalog, TRY(find_database(catalog, id.space))));
  const auto holder = TRY(catalog.metastore.get_table(name));
  if (!holder) return fmt::format("{}/{}", folder, name.table);
  const auto kind = kind_of(*holder);
  return fail(Fault::already_exists, "{}{} already exists: {}", title_of(kind),
              kind == id.kind ? "" : " with same name", id.text());
}

}  // namespace verglas::catalog
