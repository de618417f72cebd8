#include "translation/catalog/metadata_file.h"

#include "support/gzip.h"
#include "support/json_reader.h"
#include "support/json_writer.h"
#include "support/log.h"
#include "support/uuid.h"
#include "translation/iceberg/file_name.h"

namespace verglas::catalog {
namespace {

/// A file's log reaches back a hundred commits by default, but a table may shorten it to one.
constexpr int most_files_searched = 100;

Result<iceberg::TableMetadata> parse(std::string bytes, std::size_t max_size) {
  if (gzip::is_compressed(bytes)) bytes = TRY(gzip::decompress(bytes, max_size));
  return json::read<iceberg::TableMetadata>(bytes, json::max_file_depth);
}

}  // namespace

Result<Table> read_table(Catalog& catalog, const std::string& file) {
  const auto* storage = TRY(catalog.storage());
  auto metadata = parse(TRY(storage->read(file)), storage->max_file_size());
  if (!metadata) {
    return fail(Fault::damaged_file, "Cannot use the metadata file {}: {}", file, metadata.error().message);
  }
  return Table{.file = file, .metadata = std::move(*metadata)};
}

Result<Table> write_table(Catalog& catalog, iceberg::TableMetadata metadata, std::string_view previous_file) {
  const auto* storage = TRY(catalog.storage());
  auto file = TRY(iceberg::next_metadata_file(metadata, previous_file, random_uuid()));
  auto bytes = json::write(metadata);
  if (bytes.size() > storage->max_file_size()) {
    return invalid(
        "The table's metadata would outgrow storage.max_file_size ({} bytes); expire some snapshots",
        storage->max_file_size());
  }
  if (iceberg::is_gzip_name(file)) bytes = gzip::compress(bytes);
  TRY(storage->create(file, bytes));
  return Table{.file = std::move(file), .metadata = std::move(metadata)};
}

void discard_file(Catalog& catalog, const std::string& file) {
  const auto storage = catalog.storage();
  const auto removed = storage ? (*storage)->remove(file) : fail(storage.error());
  if (!removed) log::warning("an unused metadata file was left behind", {{"error", removed.error().message}});
}

Sight find_in_history(Catalog& catalog, std::string current, std::string_view file, std::string_view base) {
  for (int searched = 0; searched < most_files_searched; ++searched) {
    if (current == file) return Sight::landed;
    const auto table = read_table(catalog, current);
    if (!table) return Sight::unclear;
    const auto& log = table->metadata.metadata_log;
    const auto is_logged = [&](std::string_view wanted) {
      return std::ranges::count(log, wanted, &iceberg::MetadataLogEntry::file) > 0;
    };
    if (is_logged(file)) return Sight::landed;
    if (is_logged(base)) return Sight::superseded;
    // A history without `base` is that of another table, which has taken the name.
    if (log.empty()) return base.empty() ? Sight::superseded : Sight::unclear;
    current = log.front().file;
  }
  return Sight::unclear;
}

}  // namespace verglas::catalog
