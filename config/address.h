#pragma once

#include <cstdint>
#include <string>

#include <fmt/core.h>

namespace verglas::config {

struct Address {
  std::string host;  ///< A name or an IP address, without brackets.
  std::uint16_t port = 0;

  std::string text() const {
    if (host.find(':') != std::string::npos) return fmt::format("[{}]:{}", host, port);
    return fmt::format("{}:{}", host, port);
  }

  bool operator==(const Address&) const = default;
};

}  // namespace verglas::config
