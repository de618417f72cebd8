#pragma once

#include "config/settings.h"
#include "support/text/text.h"
#include "translation/catalog/base/names.h"

/// These functions read what several commands take. A wrong argument fails with `invalid`.
namespace verglas::cli {

inline Result<const config::Catalog*> only_catalog(const config::Settings& settings) {
  if (settings.catalogs.size() == 1) return &settings.catalogs.front();
  return invalid("the file has several catalogs; choose one with --catalog");
}

/// Keeps the catalog's refusal apart from a wrong argument, so that the command exits with 1 and not with 2.
template <class T>
Result<T> as_refusal(Result<T> result) {
  if (!result && result.error().kind == ErrorKind::invalid) result.error().kind = ErrorKind::conflict;
  return result;
}

/// Replaces the protocol's error for a missing table, whose advice is meant for REST clients.
template <class T>
Result<T> explain_if_missing(const catalog::Identifier& id, Result<T> result) {
  if (result || result.error().kind != ErrorKind::no_such_table) return result;
  return fail(ErrorKind::no_such_table,
              "there is no Iceberg table {}. Views and plain Hive tables have no history. If the table was "
              "dropped, run `verglas undrop`",
              id.text());
}

/// Reads `NAMESPACE.TABLE`, in any letter case.
inline Result<catalog::Identifier> parse_table_name(std::string_view given) {
  const auto name = text::lower(given);
  const auto dot = name.find('.');
  catalog::Identifier id{.ns = {{name.substr(0, dot)}},
                         .name = dot == std::string::npos ? "" : name.substr(dot + 1)};
  if (id.name.empty()) return invalid("{} is not a table's name; write NAMESPACE.TABLE", given);
  if (!catalog::stored_name(id)) {
    return invalid("{} is not a table's name, or is in the reserved namespace verglas_dropped", given);
  }
  return id;
}

}  // namespace verglas::cli
