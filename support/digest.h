#pragma once

#include <string>
#include <string_view>

namespace verglas {

/// In lower-case hexadecimal.
std::string sha256_hex(std::string_view bytes);

}  // namespace verglas
