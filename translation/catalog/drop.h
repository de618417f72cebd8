#pragma once

#include "translation/catalog/metadata_file.h"
#include "translation/catalog/names.h"

namespace verglas::catalog {

/// Deletes no file, and reads none.
Result<void> drop_table(Catalog& catalog, const Identifier& id, const Deadline& deadline);

/// The same, but returns the table's last metadata, and so fails if that cannot be read.
Result<Table> unregister_table(Catalog& catalog, const Identifier& id, const Deadline& deadline);

/// The same, but a table whose metadata is missing or damaged is still dropped.
Result<std::optional<Table>> drop_for_purge(Catalog& catalog, const Identifier& id, const Deadline& deadline);

/// Deletes its current metadata file too, unless `gc.enabled` is false.
Result<void> drop_view(Catalog& catalog, const Identifier& id, const Deadline& deadline);

}  // namespace verglas::catalog
