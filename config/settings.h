#pragma once

#include <vector>

#include "config/address.h"
#include "config/catalog.h"
#include "config/server.h"
#include "support/log.h"

namespace verglas::config {

struct Settings {
  Address listen{.host = "127.0.0.1", .port = 8181};
  Address ops_listen{.host = "127.0.0.1", .port = 9181};
  log::Level log_level = log::Level::info;
  Server server;
  std::vector<Catalog> catalogs;
};

}  // namespace verglas::config
