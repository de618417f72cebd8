#include "tests/fuzz/fuzz.h"

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  verglas::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
