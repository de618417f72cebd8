#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace verglas {

using Properties = std::map<std::string, std::string, std::less<>>;

inline std::optional<std::string_view> lookup(const Properties& properties, std::string_view key) {
  const auto found = properties.find(key);
  if (found == properties.end()) return std::nullopt;
  return found->second;
}

inline void erase_key(Properties& properties, std::string_view key) {
  if (const auto found = properties.find(key); found != properties.end()) properties.erase(found);
}

}  // namespace verglas
