#include "storage/s3_store.h"

#include <thread>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <pugixml.hpp>

#include "storage/s3_signature.h"
#include "support/log.h"
#include "support/text.h"

namespace verglas::storage {
namespace {

using namespace std::chrono_literals;

struct Refusal {
  Error error;
  bool may_pass;
};

Fault fault_for(std::string_view code) {
  if (code == "NoSuchKey") return Fault::no_such_file;
  return code == "KeyTooLongError" || code.ends_with("InvalidObjectName") ? Fault::invalid
                                                                          : Fault::unavailable;
}

Refusal interpret(const HttpClient::Response& response) {
  // Only these two elements are used: the others can echo the request's credentials.
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  const std::string_view code = document.child("Error").child_value("Code");
  const std::string_view message = document.child("Error").child_value("Message");

  const auto status = response.status;
  return {.error = {.fault = fault_for(code),
                    .message =
                        std::string(text::trim(fmt::format("S3 answered {} {} {}", status, code, message)))},
          .may_pass = status >= 500 || status == 408 || status == 429 || code == "RequestTimeout"};
}

}  // namespace

S3Address address_of(const Location& object, const config::S3& settings) {
  const auto endpoint = settings.endpoint.empty()
                            ? fmt::format("https://s3.{}.amazonaws.com{}", region_of(settings),
                                          settings.region.starts_with("cn-") ? ".cn" : "")
                            : settings.endpoint;
  const auto separator = endpoint.find("://");
  S3Address address{.scheme = endpoint.substr(0, separator), .host = endpoint.substr(separator + 3)};
  address.encoded_path = "/" + boost::urls::encode(object.path, boost::urls::unreserved_chars + '/');

  // AWS's certificates do not cover a bucket with dots as part of a host name.
  if (settings.path_style.value_or(!settings.endpoint.empty() || text::contains(object.authority, "."))) {
    address.encoded_path.insert(0, "/" + object.authority);
  } else {
    address.host.insert(0, object.authority + ".");
  }
  return address;
}

S3Store::S3Store(const config::Storage& settings)
    : settings_(settings.s3),
      http_({.timeout = settings_.timeout,
             .ca_file = settings_.ca_file,
             .max_body_size = settings.max_file_size}) {}

Result<std::string> S3Store::read(const Location& file) { return send("GET", file, {}); }

Result<void> S3Store::create(const Location& file, std::string_view bytes) {
  TRY(send("PUT", file, bytes));
  return {};
}

Result<void> S3Store::remove(const Location& file) {
  const auto removed = send("DELETE", file, {});
  if (!removed && removed.error().fault != Fault::no_such_file) return fail(removed.error());
  return {};
}

Result<std::string> S3Store::send(const std::string& method, const Location& object, std::string_view body) {
  // With no key, the request would be about the bucket.
  if (object.path.empty()) return invalid("it names a bucket, not a file");
  if (settings_.access_key_id.empty()) {
    return fail(Fault::unavailable,
                "the gateway has no S3 keys; set storage.s3.access_key_id and secret_access_key, or "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  const auto address = address_of(object, settings_);
  S3Request request{
      .method = method, .host = address.host, .encoded_path = address.encoded_path, .body = body};
  if (!body.empty()) request.headers["content-type"] = "application/octet-stream";

  Backoff backoff(100ms, 2s);
  for (std::size_t attempt = 1;; ++attempt) {
    auto response =
        http_.send({.method = method,
                    .url = fmt::format("{}://{}{}", address.scheme, address.host, address.encoded_path),
                    .headers = sign(request, settings_, std::chrono::system_clock::now()),
                    .body = body});
    if (response && response->status / 100 == 2) return std::move(response->body);

    const auto refusal = response ? interpret(*response)
                                  : Refusal{.error = response.error(),
                                            .may_pass = response.error().fault == Fault::unavailable};
    if (!refusal.may_pass || attempt == settings_.attempts) return fail(refusal.error);
    log::warning("retrying an S3 request",
                 {{"method", method}, {"location", object.uri()}, {"error", refusal.error.message}});
    std::this_thread::sleep_for(backoff.next());
  }
}

}  // namespace verglas::storage
