#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/storage.h"
#include "storage/store.h"

namespace verglas::storage {

/// The only way to a store: files by URI, confined to `roots`. Calls block and may come from any thread.
class Storage {
 public:
  Storage(const config::Storage& settings, std::vector<Location> roots);

  /// Fails with `forbidden`, naming the setting, unless `uri` lies within a root.
  Result<Location> confine(std::string_view uri) const;

  Result<std::string> read(std::string_view uri) const;

  /// Writes a file whose name was never used. On success it survives a power cut.
  Result<void> create(std::string_view uri, std::string_view bytes) const;

  Result<void> remove(std::string_view uri) const;

  std::size_t max_file_size() const { return max_file_size_; }

 private:
  Result<Store*> store_for(const Location& location) const;

  std::vector<Location> roots_;
  std::size_t max_file_size_;
  std::unique_ptr<Store> files_;
  std::unique_ptr<Store> s3_;
};

}  // namespace verglas::storage
