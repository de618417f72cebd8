#pragma once

#include <array>
#include <atomic>
#include <string>

#include "gateway/http/service.h"
#include "support/metrics.h"

namespace verglas::rest {

/// The metrics and the log lines of one route's requests. Thread-safe.
class RequestRecord {
 public:
  explicit RequestRecord(std::string_view route);

  /// `error` is the message that the client got, if any.
  void add(const http::Request& request, unsigned status, std::string_view error);

 private:
  metrics::Counter& counter_for(unsigned status);

  std::string route_;
  metrics::Histogram& seconds_;
  std::array<std::atomic<metrics::Counter*>, 600> by_status_{};
};

}  // namespace verglas::rest
