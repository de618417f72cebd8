#pragma once

#include <string>

#include "translation/catalog/catalog.h"
#include "translation/catalog/guard.h"
#include "translation/iceberg/table_metadata.h"

namespace verglas::catalog {

struct Table {
  std::string file;  ///< Empty for a staged table.
  iceberg::TableMetadata metadata;
};

Result<Table> read_table(Catalog& catalog, const std::string& file);

/// Writes `metadata` durably, under a name never used before. `previous_file` is empty for a new table.
Result<Table> write_table(Catalog& catalog, iceberg::TableMetadata metadata, std::string_view previous_file);

/// Deletes a file that nothing refers to. A failure is only logged.
void discard_file(Catalog& catalog, const std::string& file);

/// Whether `file` is `current` or one of its predecessors, going back no further than `base`, from which
/// `file` was made. Answers `landed`, `superseded` or `unclear`.
Sight find_in_history(Catalog& catalog, std::string current, std::string_view file, std::string_view base);

}  // namespace verglas::catalog
