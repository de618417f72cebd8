#pragma once

#include <string>
#include <string_view>

#include "support/result.h"
#include "translation/iceberg/table_metadata.h"

namespace verglas::iceberg {

/// Where `table` is to be written: `<folder>/<number>-<uuid>[.gz].metadata.json`, numbered after
/// `previous_file`, which is empty for a new table. Other libraries parse this shape.
Result<std::string> next_metadata_file(const TableMetadata& table, std::string_view previous_file,
                                       std::string_view uuid);

/// Readers go by the name.
inline bool is_gzip_name(std::string_view file) { return file.ends_with(".gz.metadata.json"); }

}  // namespace verglas::iceberg
