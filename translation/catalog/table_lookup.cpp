#include <array>

#include "translation/catalog/namespaces.h"
#include "translation/catalog/tables.h"
#include "translation/hive/table_entry.h"

namespace verglas::catalog {

Result<hms::Table> find_entry(Catalog& catalog, const Identifier& id) {
  auto entry = TRY(catalog.metastore.get_table(TRY(stored_name(id))));
  if (!entry || !hive::is_iceberg_table(*entry) || hive::pointer_of(*entry).empty()) return fail(no_such(id));
  return std::move(*entry);
}

Result<std::vector<std::string>> list_tables(Catalog& catalog, const Namespace& space) {
  // The metastore's filter minds case.
  constexpr std::array<std::string_view, 3> spellings{"ICEBERG", "iceberg", "Iceberg"};
  auto names = TRY(catalog.metastore.find_tables(TRY(stored_name(space)), hive::format_key, spellings));
  if (names.empty()) TRY(find_database(catalog, space));
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

Result<Table> load_table(Catalog& catalog, const Identifier& id) {
  auto file = hive::pointer_of(TRY(find_entry(catalog, id)));
  for (;;) {
    auto table = read_table(catalog, file);
    if (table || table.error().fault != Fault::no_such_file) return table;
    // A writer that deletes old metadata files may have committed since we asked.
    const auto missing = std::exchange(file, hive::pointer_of(TRY(find_entry(catalog, id))));
    if (file == missing) return table;
  }
}

}  // namespace verglas::catalog
