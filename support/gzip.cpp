#include "support/gzip.h"

#include <array>
#include <memory>
#include <new>

#define ZLIB_CONST
#include <zlib.h>

namespace verglas::gzip {
namespace {

constexpr int gzip_framing = MAX_WBITS + 16;
constexpr int no_framing = -MAX_WBITS;
constexpr int default_memory_level = 8;

using StreamCloser = std::unique_ptr<z_stream, int (*)(z_stream*)>;

z_stream stream_over(std::string_view bytes) {
  return {.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
          .avail_in = static_cast<uInt>(bytes.size())};
}

/// Runs one step of zlib and appends what it yields.
int pump(z_stream& stream, int (*step)(z_stream*, int), int flush, std::string& output) {
  std::array<char, 32768> chunk{};
  stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
  stream.avail_out = chunk.size();
  const int status = step(&stream, flush);
  output.append(chunk.data(), chunk.size() - stream.avail_out);
  return status;
}

Result<std::string> unpack(std::string_view bytes, int framing, std::size_t max_size) {
  auto stream = stream_over(bytes);
  if (inflateInit2(&stream, framing) != Z_OK) throw std::bad_alloc();
  const StreamCloser closer(&stream, inflateEnd);
  std::string output;
  for (;;) {
    const int status = pump(stream, ::inflate, Z_NO_FLUSH, output);
    if (output.size() > max_size) return fail(Fault::damaged_file, "it unpacks to over {} bytes", max_size);
    if (status == Z_STREAM_END) {
      // Python's Avro writers leave zlib's checksum behind a bare stream.
      if (stream.avail_in == 0 || framing == no_framing) return output;
      inflateReset(&stream);  // A gzip file may hold several members.
    } else if (status != Z_OK) {
      return fail(Fault::damaged_file, "its compressed stream is damaged or cut short");
    }
  }
}

}  // namespace

bool is_compressed(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string compress(std::string_view bytes, Effort effort) {
  auto stream = stream_over(bytes);
  if (deflateInit2(&stream, effort == Effort::quick ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                   gzip_framing, default_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const StreamCloser closer(&stream, deflateEnd);
  std::string output;
  while (pump(stream, deflate, Z_FINISH, output) == Z_OK) {
  }
  return output;
}

Result<std::string> decompress(std::string_view bytes, std::size_t max_size) {
  return unpack(bytes, gzip_framing, max_size);
}

Result<std::string> inflate(std::string_view bytes, std::size_t max_size) {
  return unpack(bytes, no_framing, max_size);
}

}  // namespace verglas::gzip
