#pragma once

#include <vector>

#include "config/address.h"
#include "support/deadline.h"

namespace verglas::config {

/// A catalog's `metastore` section.
struct Metastore {
  std::vector<Address> uris;
  std::size_t max_connections = 16;
  Duration connect_timeout = std::chrono::seconds(3);
  Duration timeout = std::chrono::seconds(30);
  Duration lock_timeout = std::chrono::seconds(15);
  Duration settle_timeout = std::chrono::seconds(60);
};

}  // namespace verglas::config
