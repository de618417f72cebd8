#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "config/storage.h"
#include "support/properties.h"

namespace verglas::storage {

/// A request to S3 that has no query.
struct S3Request {
  std::string_view method;
  std::string_view host;
  std::string_view encoded_path;
  std::string_view body;
  Properties headers;  ///< With names in lower case.
};

/// All the headers to send, signed with AWS Signature Version 4. Debian 12's curl cannot do this for S3: it
/// neither hashes the payload nor encodes the path.
Properties sign(S3Request request, const config::S3& settings, std::chrono::system_clock::time_point now);

std::string_view region_of(const config::S3& settings);

}  // namespace verglas::storage
