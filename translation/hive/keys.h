#pragma once

#include <array>
#include <string_view>

/// These are the entry parameters that have a meaning to Iceberg or to other table formats.
namespace verglas::hive {

inline constexpr std::string_view pointer_key = "metadata_location";
inline constexpr std::string_view previous_pointer_key = "previous_metadata_location";
inline constexpr std::string_view format_key = "table_type";
inline constexpr std::string_view handler_key = "storage_handler";
inline constexpr std::string_view provider_key = "spark.sql.sources.provider";
inline constexpr std::string_view schema_key = "current-schema";
inline constexpr std::string_view accurate_statistics_key = "COLUMN_STATS_ACCURATE";
inline constexpr std::string_view translated_key = "TRANSLATED_TO_EXTERNAL";
inline constexpr std::string_view owner_property = "hive.metastore.table.owner";

inline constexpr std::string_view managed_type = "MANAGED_TABLE";
inline constexpr std::string_view external_type = "EXTERNAL_TABLE";

// The values of `format_key`.
inline constexpr std::string_view table_format = "ICEBERG";
inline constexpr std::string_view view_format = "ICEBERG-VIEW";

// The metastore's filter is case-sensitive, so a search lists each of these spellings.
inline constexpr std::array<std::string_view, 3> table_spellings{table_format, "iceberg", "Iceberg"};
inline constexpr std::array<std::string_view, 3> view_spellings{view_format, "iceberg-view", "Iceberg-View"};

}  // namespace verglas::hive
