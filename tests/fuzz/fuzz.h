#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace verglas::fuzz {

/// Each target defines this.
void try_input(std::string_view input);

/// A fuzzer takes a crash for a finding.
inline void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace verglas::fuzz
