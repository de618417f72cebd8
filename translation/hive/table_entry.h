#pragma once

#include <string>

#include "config/entries.h"
#include "hms_client/entries.h"
#include "translation/iceberg/table_metadata.h"

/// An Iceberg table's entry in the metastore, as Iceberg's Java `HiveCatalog` writes it.
namespace verglas::hive {

inline constexpr std::string_view pointer_key = "metadata_location";
inline constexpr std::string_view previous_pointer_key = "previous_metadata_location";
inline constexpr std::string_view format_key = "table_type";

bool is_iceberg_table(const hms::Table& entry);
bool is_view(const hms::Table& entry);

/// The current metadata file, or empty.
std::string pointer_of(const hms::Table& entry);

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
