#pragma once

#include <vector>

#include "hms_client/entries.h"
#include "translation/iceberg/schema.h"

namespace verglas::hive {

struct ColumnStyle {
  std::size_t max_type_size;
  /// Hive 3 has a type for `timestamptz`. On Hive 2.3 an entry that uses it can never be altered again.
  bool zoned_timestamps = false;
};

/// The schema as Hive sees it. Only a copy, so what a metastore would refuse is shortened or substituted.
std::vector<hms::Column> columns_for(const iceberg::Schema& schema, const ColumnStyle& style);

bool has_zoned_timestamps(const std::vector<hms::Column>& columns);

}  // namespace verglas::hive
