#pragma once

#include "support/result.h"
#include "translation/iceberg/table_metadata.h"

/// What readers enforce when they load a file. A file that broke one of these could not be loaded again.
namespace verglas::iceberg {

Result<void> check_structure(const TableMetadata& table);

/// The logs' times run forward, give or take a minute.
Result<void> check_clocks(const TableMetadata& table);

}  // namespace verglas::iceberg
