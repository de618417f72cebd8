#pragma once

#include "hms_client/model/entries.h"
#include "translation/catalog/catalog.h"
#include "translation/catalog/reports/hive_report.h"
#include "translation/catalog/reports/recent_writers.h"

namespace verglas::catalog {

/// What `verglas tables` reports about one entry. A field is empty if it does not apply or is not known.
struct TableReport {
  hms::TableName name;
  std::string_view format;
  std::string owner;
  std::string location;
  std::optional<HiveReport> hive;               ///< Set for a table that is not Iceberg's.
  std::optional<std::string_view> last_writer;  ///< `rest` or `thrift`.
  std::optional<std::int64_t> last_commit_ms;
  std::optional<std::string> engine;
  std::optional<RecentWriters> recent;  ///< Set for an Iceberg table whose files could be read.
  std::optional<std::int64_t> snapshots;
  std::optional<std::int64_t> metadata_size;
  std::optional<std::int64_t> partitions;
  std::optional<bool> has_stale_columns;
  std::optional<std::string> error;  ///< Why some fields could not be filled in.

  /// Returns whether an Iceberg table was last written over REST and has no recent Thrift writer. Returns
  /// nothing for any other entry, or if the answer depends on files that could not be read.
  std::optional<bool> has_moved_to_rest() const;
};

struct ReportOptions {
  bool reads_files = false;                         ///< Passed to `report_on_hive_table`.
  std::size_t recent_files = default_recent_files;  ///< Passed to `find_recent_writers`.
  std::optional<Deadline> deadline;                 ///< Limits the reads of a table's metadata files.
};

/// The sizes above which a table is reported as over budget.
struct TableBudget {
  std::int64_t max_snapshots = 1000;
  std::int64_t max_metadata_size = 8 << 20;
  std::int64_t max_partitions = 10'000;
};

/// Returns the names of the limits that the table exceeds.
std::vector<std::string> excesses_of(const TableReport& report, const TableBudget& budget);

/// Returns whether the entry's columns differ from its table's schema, which can make the metastore refuse
/// Thrift clients' writes. Reads the metadata file only if a gateway wrote the entry and the entry has no
/// copy of the schema.
bool has_stale_columns(Catalog& catalog, const hms::Table& entry);

/// Returns the other entries in the catalog's `FolderIndex` that use the folder at `location`.
std::vector<std::string> entries_sharing(Catalog& catalog, const hms::TableName& table,
                                         std::string_view location);

/// Returns whether one of those entries keeps engines from the Iceberg table's folder. The backup that
/// Spark's `migrate` leaves in a grant's `locations` does not.
bool shares_folder(Catalog& catalog, const hms::TableName& table, std::string_view location);

/// Adds the entry to the catalog's `FolderIndex`.
void index_folders(Catalog& catalog, const hms::Table& entry);

/// Builds the report on one entry. Blocks to read an Iceberg entry's metadata files, or to count another
/// table's partitions. A failure goes into the report's `error`.
TableReport report_on(Catalog& catalog, const hms::Table& entry, const ReportOptions& options);

}  // namespace verglas::catalog
