#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace verglas::gzip {

bool is_compressed(std::string_view bytes);

enum class Effort : std::uint8_t { quick, usual };

std::string compress(std::string_view bytes, Effort effort = Effort::usual);

/// Fails with `damaged_file` if the stream is broken or holds more than `max_size` bytes.
Result<std::string> decompress(std::string_view bytes, std::size_t max_size);

/// The same for a bare deflate stream.
Result<std::string> inflate(std::string_view bytes, std::size_t max_size);

}  // namespace verglas::gzip
