#include "storage/storage.h"

#include <algorithm>

#include "storage/file_store.h"
#include "storage/s3_store.h"

namespace verglas::storage {
namespace {

/// Local paths are compared by where they really are, so that a symbolic link cannot lead outside.
Result<Location> resolve(const Location& location) {
  return location.scheme == "file" ? follow_links(location) : location;
}

}  // namespace

Storage::Storage(const config::Storage& settings, std::vector<Location> roots)
    : roots_(std::move(roots)),
      max_file_size_(settings.max_file_size),
      files_(std::make_unique<FileStore>(settings.max_file_size)),
      s3_(std::make_unique<S3Store>(settings)) {}

Result<Location> Storage::confine(std::string_view uri) const {
  const auto given = Location::parse(uri);
  if (!given) {
    return fail(Fault::invalid, "{}, so it cannot be within the catalog's `locations`",
                given.error().message);
  }

  const auto location = resolve(*given);
  const auto allows = [&](const Location& root) {
    const auto real_root = resolve(root);
    return real_root && real_root->contains(*location);
  };
  if (location && std::ranges::any_of(roots_, allows)) return *location;
  // Why a path cannot be resolved is told only inside a root: elsewhere it would describe this machine.
  if (!location && std::ranges::any_of(roots_, [&](const Location& root) { return root.contains(*given); })) {
    return fail(location.error());
  }
  return fail(Fault::forbidden, "{} is outside the catalog's `locations` setting (--location)", uri);
}

Result<std::string> Storage::read(std::string_view uri) const {
  const auto file = TRY(confine(uri));
  auto bytes = TRY(store_for(file))->read(file);
  if (bytes) return bytes;
  const auto& [fault, cause] = bytes.error();
  // Iceberg's Java tests match this wording.
  return fail(fault, "Failed to open input stream for file: {}: {}", uri, cause);
}

Result<void> Storage::create(std::string_view uri, std::string_view bytes) const {
  const auto file = TRY(confine(uri));
  const auto created = TRY(store_for(file))->create(file, bytes);
  if (!created) return fail(created.error().fault, "Cannot write {}: {}", uri, created.error().message);
  return {};
}

Result<void> Storage::remove(std::string_view uri) const {
  const auto file = TRY(confine(uri));
  const auto removed = TRY(store_for(file))->remove(file);
  if (!removed) return fail(removed.error().fault, "Cannot delete {}: {}", uri, removed.error().message);
  return {};
}

Result<Store*> Storage::store_for(const Location& location) const {
  if (location.scheme == "file") return files_.get();
  if (location.scheme == "s3") return s3_.get();
  return invalid("Cannot reach {}: only file, s3, s3a and s3n locations are supported", location.uri());
}

}  // namespace verglas::storage
