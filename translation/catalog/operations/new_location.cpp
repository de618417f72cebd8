#include "translation/catalog/operations/new_location.h"

#include <algorithm>

#include "support/text/text.h"
#include "translation/catalog/cache/entry_lookup.h"
#include "translation/catalog/locations/table_folder_policy.h"
#include "translation/hive/entry.h"

namespace verglas::catalog {

Result<void> check_name_is_accepted(Catalog& catalog, const Identifier& id) {
  const auto name = TRY(new_name(id)).table;
  if (std::ranges::all_of(name, text::is_word)) return {};
  // Which names are valid depends on the metastore's version, vendor and settings, so the gateway asks by
  // sending a create that cannot succeed. The metastore checks the name first, and then refuses the entry for
  // its missing database or its invalid column type.
  auto probe =
      hive::blank_entry({.database = "verglas_name_check", .table = name}, catalog.warehouse().user, {});
  probe.type = hive::external_type;
  probe.parameters["EXTERNAL"] = "TRUE";
  probe.columns = {{.name = "probe", .type = "no_such_type"}};
  const auto reply = catalog.warehouse().metastore.create_table(probe, {});
  if (reply) return {};
  if (!reply.error().is_answer()) return fail(reply.error());
  if (!text::contains(reply.error().message, "is not a valid object name")) return {};
  return invalid("Invalid {} name \"{}\": this metastore refuses it; use letters, digits and underscores. {}",
                 text::lower(title_of(id.kind)), id.name, reply.error().message);
}

Result<std::string> location_if_name_free(Catalog& catalog, const Identifier& id) {
  const auto name = TRY(new_name(id));
  TRY(check_name_is_accepted(catalog, id));
  const auto folder = TRY(catalog.warehouse().folder_of(TRY(catalog.warehouse().find_database(id.ns))));
  const auto holder = TRY(catalog.warehouse().metastore.get_table(name));
  if (!holder && id.kind == Kind::table) {
    return default_location(catalog.warehouse(), folder, folder_name_for(name.table));
  }
  if (!holder) return fmt::format("{}/{}", folder, folder_name_for(name.table));
  const auto kind = kind_of(*holder);
  return fail(ErrorKind::already_exists, "{}{} already exists: {}{}", title_of(kind),
              kind == id.kind ? "" : " with same name", id.text(), note_on_holder(*holder));
}

}  // namespace verglas::catalog
