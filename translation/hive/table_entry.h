#pragma once

#include <string>

#include "translation/hive/entry.h"
#include "translation/iceberg/table_metadata.h"

/// An Iceberg table's entry in the metastore, as Iceberg's Java `HiveCatalog` writes it.
namespace verglas::hive {

/// Whether the metastore would move the table's files when it is renamed.
bool is_managed(const hms::Table& entry);
hms::Table as_external(hms::Table entry);

/// `owner` stands unless the table's properties name one.
hms::Table new_entry(hms::TableName name, std::string_view owner, const iceberg::TableMetadata& table,
                     const std::string& file, const config::Entries& settings);

/// `entry`, now describing `table` in `file`. `old_properties` are the table's before the commit.
hms::Table updated_entry(hms::Table entry, const Properties& old_properties,
                         const iceberg::TableMetadata& table, const std::string& file,
                         const config::Entries& settings);

}  // namespace verglas::hive
