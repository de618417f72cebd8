#pragma once

#include <vector>

#include "hms_client/model/entries.h"
#include "translation/iceberg/metadata/schema.h"

/// These functions derive an entry's columns from a schema. Thrift clients send the whole list with each
/// commit, and the metastore refuses a list whose types do not fit the stored ones. The stored list must
/// therefore stay compatible with the list that they would send.
namespace verglas::hive {

/// Returns the Hive columns for `schema`. Names and comments that a metastore would refuse are shortened, or
/// have characters replaced.
std::vector<hms::Column> columns_for(const iceberg::Schema& schema);

/// Returns the columns after the schema has changed from `previous` to `schema`. A column whose type has not
/// changed keeps the spelling that it has in `stored`.
std::vector<hms::Column> updated_columns(const std::vector<hms::Column>& stored,
                                         const iceberg::Schema& previous, const iceberg::Schema& schema);

/// Returns whether `columns` has each of `others`, by name and type.
bool includes_columns(const std::vector<hms::Column>& columns, const std::vector<hms::Column>& others);

/// Returns whether `stored` differs from `schema` in a type or in the number of columns.
bool are_columns_stale(const std::vector<hms::Column>& stored, const iceberg::Schema& schema);

}  // namespace verglas::hive
