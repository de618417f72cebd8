#pragma once

#include <optional>
#include <string>

#include "support/deadline.h"

namespace verglas::config {

/// A catalog's `storage.s3` section, with AWS's environment variables filled in.
struct S3 {
  std::string endpoint;            ///< `scheme://host[:port]`, or empty for AWS.
  std::string region;              ///< Empty for us-east-1.
  std::optional<bool> path_style;  ///< Unless set, on for a custom endpoint.
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
  std::string ca_file;
  Duration timeout = std::chrono::seconds(10);
  std::size_t attempts = 4;
};

/// A catalog's `storage` section.
struct Storage {
  std::size_t max_file_size = 256U << 20U;
  S3 s3;
};

}  // namespace verglas::config
