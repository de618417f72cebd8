#pragma once

#include "config/storage.h"
#include "storage/store.h"
#include "support/http_client.h"

namespace verglas::storage {

/// Where the requests for one object go.
struct S3Address {
  std::string scheme;
  std::string host;
  std::string encoded_path;
};

S3Address address_of(const Location& object, const config::S3& settings);

class S3Store final : public Store {
 public:
  explicit S3Store(const config::Storage& settings);

  Result<std::string> read(const Location& file) override;
  Result<void> create(const Location& file, std::string_view bytes) override;
  Result<void> remove(const Location& file) override;

 private:
  /// Tries again after passing faults. That is safe, since no name is ever given two contents.
  Result<std::string> send(const std::string& method, const Location& object, std::string_view body);

  config::S3 settings_;
  HttpClient http_;
};

}  // namespace verglas::storage
