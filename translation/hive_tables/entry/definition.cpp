#include "translation/hive_tables/entry/definition.h"

#include <array>

#include "support/encoding/digest.h"
#include "support/text/text.h"
#include "translation/hive/column_type.h"
#include "translation/hive/provenance.h"
#include "translation/hive_tables/entry/conversion_record.h"

namespace verglas::hive_tables {
namespace {

/// Raise this with any change to the content of manifests, or to the checks of a file. Every file is then
/// read again.
constexpr int writer_version = 1;

constexpr std::string_view spark_schema_key = "spark.sql.sources.schema";

/// With any of these options, Spark reads other files or other values than the table's folder has.
constexpr auto spark_read_options =
    std::to_array<std::string_view>({"basepath", "datetimerebasemode", "int96rebasemode", "modifiedafter",
                                     "modifiedbefore", "pathglobfilter", "recursivefilelookup"});

std::string lower_parameter(const Properties& parameters, std::string_view key) {
  return text::lower(text::trim(lookup(parameters, key).value_or("")));
}

std::optional<FileFormat> format_in(const hms::Formats& formats) {
  if (formats.input == "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat" &&
      formats.serde == "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe") {
    return FileFormat::parquet;
  }
  if (formats.input == "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat" &&
      formats.serde == "org.apache.hadoop.hive.ql.io.orc.OrcSerde") {
    return FileFormat::orc;
  }
  return std::nullopt;
}

std::string name_of_formats(const hms::Formats& formats) {
  if (const auto format = format_in(formats)) return *format == FileFormat::parquet ? "parquet" : "orc";
  const auto classes = text::lower(formats.input + formats.serde);
  for (const auto* name : {"symlink", "json", "csv", "avro", "rcfile", "sequencefile", "text"}) {
    if (text::contains(classes, name)) return name;
  }
  return formats.input.empty() ? "unknown"
                               : text::as_utf8(formats.input.substr(formats.input.rfind('.') + 1));
}

/// Returns the data source of a table that Spark made with `USING`, or an empty string for any other.
std::string spark_source_of(const hms::Table& entry) {
  auto provider = lower_parameter(entry.parameters, hive::provider_key);
  return provider == "hive" ? "" : provider;
}

Result<void> check_columns_go_by_name(const Properties& parameters) {
  for (const auto* key : {"parquet.column.index.access", "orc.force.positional.evolution"}) {
    if (lower_parameter(parameters, key) == "true") {
      return invalid("it has {}=true, and Iceberg cannot match columns by position", key);
    }
  }
  return {};
}

Result<void> check_is_plain_table(const hms::Table& entry) {
  if (entry.type != hive::managed_type && entry.type != hive::external_type) {
    return invalid("it is not a managed or an external table, but of the type {}", entry.type);
  }
  if (const auto original = converted_name_of(entry)) {
    return invalid("it is kept only so that the conversion of {0} can be undone. Use {0}", original->text());
  }
  if (lower_parameter(entry.parameters, "transactional") == "true") {
    return invalid("it is transactional (ACID), so only Hive can tell which of its rows are committed");
  }
  if (const auto format = hive::format_of(entry); format != "hive") {
    return invalid("its table format is {}", format);
  }
  for (const auto key : {hive::handler_key, hive::format_key}) {
    if (const auto value = lookup(entry.parameters, key)) return invalid("it has {}={}", key, *value);
  }
  TRY(check_columns_go_by_name(entry.parameters));
  TRY(check_columns_go_by_name(entry.serde_parameters));
  for (const auto& [key, value] : entry.serde_parameters) {
    if (std::ranges::count(spark_read_options, text::lower(key)) > 0) {
      return invalid("it has Spark's option {}, which Iceberg cannot apply", key);
    }
  }
  return {};
}

/// Older versions of Spark always split the schema into parts, and newer ones split only a long schema.
Result<std::string> spark_schema_in(const Properties& parameters) {
  if (const auto whole = lookup(parameters, spark_schema_key)) return std::string(*whole);
  const auto count = lookup(parameters, fmt::format("{}.numParts", spark_schema_key)).value_or("0");
  std::string schema;
  for (int at = 0; at < text::to_number<int>(count).value_or(0); ++at) {
    const auto part = lookup(parameters, fmt::format("{}.part.{}", spark_schema_key, at));
    if (!part) return invalid("part {} of its Spark schema is missing", at);
    schema += *part;
  }
  return schema;
}

Result<std::vector<Column>> parse_columns(const std::vector<hms::Column>& spelt, TypeKind timestamp_kind) {
  std::vector<Column> columns;
  for (const auto& [name, type, comment] : spelt) {
    auto& column =
        columns.emplace_back(TRY(with_context("column " + name, parse_type(type, timestamp_kind))));
    column.name = hive::lower_name(name);
    column.comment = comment;
  }
  return columns;
}

Result<std::vector<Column>> data_columns_of(const hms::Table& entry, bool is_spark_table,
                                            TypeKind timestamp_kind) {
  // Spark stores this one column where Hive cannot represent the schema.
  const bool is_placeholder =
      entry.columns.size() == 1 && entry.columns[0].name == "col" && entry.columns[0].type == "array<string>";
  const auto schema = is_spark_table || is_placeholder ? TRY(spark_schema_in(entry.parameters)) : "";
  if (schema.empty()) {
    if (is_spark_table && is_placeholder) return invalid("Spark has not stored its schema");
    return parse_columns(entry.columns, timestamp_kind);
  }
  auto columns = TRY(with_context("its Spark schema", parse_spark_schema(schema, timestamp_kind)));
  for (const auto& key : entry.partition_keys) {
    std::erase_if(columns,
                  [name = hive::lower_name(key.name)](const Column& column) { return column.name == name; });
  }
  return columns;
}

Result<std::vector<Column>> partition_keys_of(const hms::Table& entry, bool is_spark_table) {
  const auto spark_count =
      lookup(entry.parameters, fmt::format("{}.numPartCols", spark_schema_key)).value_or("0");
  const bool is_partitioned = spark_count != "0" || !entry.partition_keys.empty();
  const bool is_tracked = lower_parameter(entry.parameters, "spark.sql.partitionProvider") == "catalog" &&
                          !entry.partition_keys.empty();
  if (is_spark_table && is_partitioned && !is_tracked) {
    return invalid("the metastore does not track its partitions. Run MSCK REPAIR TABLE in Spark");
  }
  auto keys = TRY(parse_columns(entry.partition_keys, TypeKind::timestamp));
  for (const auto& key : keys) {
    if (!key.children.empty() || key.kind == TypeKind::binary) {
      return invalid("the partition key {} is binary or nested", key.name);
    }
  }
  return keys;
}

void set_digests(Definition& table) {
  auto schema = fmt::format("{} {}", writer_version, table.key_count);
  auto rest = fmt::format("{} {} {} {}", static_cast<int>(table.format), table.is_spark_table,
                          static_cast<int>(table.subfolders), table.comment.value_or(""));
  any_column(table.columns, [&](const Column& column) {
    schema +=
        fmt::format("\n{}:{} {} {} {} {} {}", column.name.size(), column.name, static_cast<int>(column.kind),
                    column.size, column.scale, column.children.size(), column.has_default);
    rest += "\n" + column.comment.value_or("");
    return false;
  });
  table.uuid = derived_uuid(fmt::format("{} {} {}", table.name.text(), table.created_ms, table.folder));
  table.schema_digest = sha256_hex(schema);
  table.digest = sha256_hex(table.uuid + table.schema_digest + rest);
}

}  // namespace

iceberg::PartitionSpec Definition::partition_spec() const {
  iceberg::PartitionSpec spec;
  for (auto id = iceberg::first_partition_field_id; const auto& key : partition_keys()) {
    spec.fields.push_back({.id = FieldId{id++}, .name = key.name, .transform = {.source_ids = {key.id}}});
  }
  return spec;
}

Result<Definition> define(const hms::Table& entry, const config::HiveTables& settings) {
  TRY(check_is_plain_table(entry));
  const auto format = file_format_name(entry);
  if (format == "unknown") {
    return invalid("its entry names no file format, and only Parquet and ORC are served");
  }
  if (format != "parquet" && format != "orc") return invalid("its files are {}, not Parquet or ORC", format);
  Definition table{.name = entry.name,
                   .folder = std::string(folder_of(entry)),
                   .format = format == "orc" ? FileFormat::orc : FileFormat::parquet,
                   .is_spark_table = !spark_source_of(entry).empty(),
                   .created_ms = std::int64_t{entry.created} * 1000,
                   .subfolders = settings.subfolders};
  if (const auto comment = lookup(entry.parameters, "comment")) table.comment = text::as_utf8(*comment);

  // A Parquet file stores a timestamp as an instant, and an ORC file as the time on the writer's clock.
  const bool has_zone = table.format == FileFormat::parquet &&
                        settings.parquet_timestamps == config::ParquetTimestamps::with_zone;
  table.columns = TRY(
      data_columns_of(entry, table.is_spark_table, has_zone ? TypeKind::timestamptz : TypeKind::timestamp));
  if (table.columns.empty()) return invalid("its entry lists no columns");
  auto keys = TRY(partition_keys_of(entry, table.is_spark_table));
  table.key_count = keys.size();
  std::ranges::move(keys, std::back_inserter(table.columns));
  TRY(assign_ids(table.columns));
  set_digests(table);
  return table;
}

Result<FileFormat> format_of(const hms::Partition& partition, const Definition& table) {
  if (partition.location.starts_with("har:")) return invalid("it is archived. Unarchive it in Hive");
  TRY(check_columns_go_by_name(partition.serde_parameters));
  const auto format = table.is_spark_table ? table.format : format_in(partition.formats);
  if (!format) return invalid("its files are {}, not Parquet or ORC", name_of_formats(partition.formats));
  if (*format != table.format && any_column(table.data_columns(), std::mem_fn(&Column::is_timestamp))) {
    return invalid(
        "its file format is not the table's, and Parquet and ORC store timestamps in different ways");
  }
  return *format;
}

std::string file_format_name(const hms::Table& entry) {
  const auto source = spark_source_of(entry);
  return source.empty() ? name_of_formats(entry.formats) : text::as_utf8(source);
}

std::string_view folder_of(const hms::Table& entry) {
  const bool has_own_path = !spark_source_of(entry).empty() && !entry.serde_path().empty();
  return text::without_trailing_slashes(has_own_path ? entry.serde_path() : entry.location);
}

std::string derived_uuid(std::string_view text) {
  const auto hex = sha256_hex(text);
  return fmt::format("{}-{}-8{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3),
                     hex.substr(15, 3), hex.substr(18, 12));
}

bool is_derived_uuid(std::string_view text) {
  return text::has_shape(text, "xxxxxxxx-xxxx-8xxx-8xxx-xxxxxxxxxxxx");
}

}  // namespace verglas::hive_tables
