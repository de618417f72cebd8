#pragma once

#include <string>

#include "translation/catalog/catalog.h"
#include "translation/iceberg/table_metadata.h"
#include "translation/iceberg/view_metadata.h"

/// `Metadata` is a table's or a view's throughout.
namespace verglas::catalog {

template <class Metadata>
struct Stored {
  std::string file;  ///< Empty for a staged table.
  Metadata metadata;
};

using Table = Stored<iceberg::TableMetadata>;
using View = Stored<iceberg::ViewMetadata>;

template <class Metadata>
Result<Stored<Metadata>> read_metadata(Catalog& catalog, const std::string& file);

inline Result<Table> read_table(Catalog& catalog, const std::string& file) {
  return read_metadata<iceberg::TableMetadata>(catalog, file);
}
inline Result<View> read_view(Catalog& catalog, const std::string& file) {
  return read_metadata<iceberg::ViewMetadata>(catalog, file);
}

/// Writes durably, under a name never used before. `previous_file` is empty for a first file.
template <class Metadata>
Result<Stored<Metadata>> write_metadata(Catalog& catalog, Metadata metadata, std::string_view previous_file);

/// Deletes a file that nothing refers to. A failure is only logged.
void discard_file(Catalog& catalog, const std::string& file);

}  // namespace verglas::catalog
