#pragma once

#include <string>
#include <string_view>

#include "support/location.h"
#include "support/result.h"

namespace verglas::storage {

/// Whole files on one kind of storage. Calls block and may come from any thread. An error's message gives
/// the cause alone; `Storage` adds the location.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// Fails with `no_such_file`, with `damaged_file` if it is over the size limit, or with `unavailable`.
  virtual Result<std::string> read(const Location& file) = 0;

  /// Writes a file whose name was never used. On success it survives a power cut.
  virtual Result<void> create(const Location& file, std::string_view bytes) = 0;

  /// Succeeds if the file is already gone.
  virtual Result<void> remove(const Location& file) = 0;
};

}  // namespace verglas::storage
