#pragma once

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "config/server.h"
#include "gateway/http/service.h"
#include "support/result.h"

namespace verglas::http {

struct Refusal {
  unsigned status;
  std::string reason;
};

/// Bytes into one request, within the limits on its size. Private to this folder.
class RequestReader {
 public:
  enum class Progress : std::uint8_t { needs_more, wants_continue, complete };

  /// `limits` must outlive the reader.
  explicit RequestReader(const config::Server& limits);

  /// Consumes as much of `input` as belongs to this request.
  Result<Progress, Refusal> read(boost::beast::flat_buffer& input);

  bool has_header() const { return parser_.is_header_done(); }
  std::size_t body_size() const { return parser_.get().body().size(); }
  bool keep_alive() const { return parser_.keep_alive(); }
  bool is_http_1_0() const { return parser_.get().version() < 11; }

  /// Moves what has been read into `request`.
  void fill(Request& request);

 private:
  std::size_t parse(boost::beast::flat_buffer& input, boost::system::error_code& error);
  Result<void, Refusal> check_sizes(bool in_header, std::size_t unparsed) const;
  Result<void, Refusal> check_encoding() const;
  bool wants_continue() const;

  const config::Server& limits_;
  boost::beast::http::request_parser<boost::beast::http::string_body> parser_;
  std::size_t parsed_bytes_ = 0;
};

}  // namespace verglas::http
