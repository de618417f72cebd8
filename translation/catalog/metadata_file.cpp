#include "translation/catalog/metadata_file.h"

#include "support/gzip.h"
#include "support/json_reader.h"
#include "support/json_writer.h"
#include "support/log.h"
#include "support/uuid.h"
#include "translation/iceberg/file_name.h"

namespace verglas::catalog {
namespace {

template <class Metadata>
Result<Metadata> parse(std::string bytes, std::size_t max_size) {
  if (gzip::is_compressed(bytes)) bytes = TRY(gzip::decompress(bytes, max_size));
  return json::read<Metadata>(bytes, json::max_file_depth);
}

}  // namespace

template <class Metadata>
Result<Stored<Metadata>> read_metadata(Catalog& catalog, const std::string& file) {
  const auto* storage = TRY(catalog.storage());
  auto metadata = parse<Metadata>(TRY(storage->read(file)), storage->max_file_size());
  if (!metadata) {
    return fail(Fault::damaged_file, "Cannot use the metadata file {}: {}", file, metadata.error().message);
  }
  return Stored<Metadata>{.file = file, .metadata = std::move(*metadata)};
}

template <class Metadata>
Result<Stored<Metadata>> write_metadata(Catalog& catalog, Metadata metadata, std::string_view previous_file) {
  const auto* storage = TRY(catalog.storage());
  auto file = TRY(iceberg::next_metadata_file(metadata, previous_file, random_uuid()));
  auto bytes = json::write(metadata);
  if (bytes.size() > storage->max_file_size()) {
    return invalid("The metadata would outgrow storage.max_file_size ({} bytes); expire some of its history",
                   storage->max_file_size());
  }
  if (iceberg::is_gzip_name(file)) bytes = gzip::compress(bytes);
  TRY(storage->create(file, bytes));
  return Stored<Metadata>{.file = std::move(file), .metadata = std::move(metadata)};
}

template Result<Table> read_metadata(Catalog&, const std::string&);
template Result<View> read_metadata(Catalog&, const std::string&);
template Result<Table> write_metadata(Catalog&, iceberg::TableMetadata, std::string_view);
template Result<View> write_metadata(Catalog&, iceberg::ViewMetadata, std::string_view);

void discard_file(Catalog& catalog, const std::string& file) {
  const auto storage = catalog.storage();
  const auto removed = storage ? (*storage)->remove(file) : fail(storage.error());
  if (!removed) log::warning("an unused metadata file was left behind", {{"error", removed.error().message}});
}

}  // namespace verglas::catalog
