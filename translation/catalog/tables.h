#pragma once

#include <string>
#include <vector>

#include "translation/catalog/metadata_file.h"
#include "translation/catalog/names.h"
#include "translation/iceberg/create.h"

/// The operations on tables. To all of them, an entry that is not an Iceberg table is a missing table that
/// still holds its name. A write's fault tells the truth: see `Fault`.
namespace verglas::catalog {

// In table_lookup.cpp.

Result<hms::Table> find_entry(Catalog& catalog, const Identifier& id);

/// Sorted.
Result<std::vector<std::string>> list_tables(Catalog& catalog, const Namespace& space);

/// Sees every commit that was acknowledged before the call.
Result<Table> load_table(Catalog& catalog, const Identifier& id);

// In table_commit.cpp.

/// A staged table is only worked out. Nothing is stored until it is committed with `assert-create`.
Result<Table> create_table(Catalog& catalog, const Namespace& space, iceberg::NewTable request,
                           const Deadline& deadline);

Result<Table> commit_table(Catalog& catalog, const Identifier& id, const iceberg::Commit& commit,
                           const Deadline& deadline);

// In table_removal.cpp. Neither moves or deletes a file.

Result<void> rename_table(Catalog& catalog, const Identifier& from, const Identifier& to,
                          const Deadline& deadline);

Result<void> drop_table(Catalog& catalog, const Identifier& id, const Deadline& deadline);

}  // namespace verglas::catalog
