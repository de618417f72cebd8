#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "hms_client/connection.h"
#include "support/metrics.h"

namespace verglas::hms {

/// At most `max_connections` connections to one metastore, opened as they are needed. Thread-safe.
class Pool {
 public:
  /// Calls that can be slow get three quarters of the connections at most, so that loads always have some.
  enum class Share : std::uint8_t { whole, limited };

  Pool(config::Metastore settings, const std::string& catalog);

  /// Runs `use` on a connection, after waiting up to `timeout` for one to be free.
  Reply<void> borrow(Share share, const std::function<Reply<void>(Connection&)>& use);

  /// Closes the idle connections, which whatever silently cut one of them has probably cut as well.
  void close_idle();

 private:
  class Slot;

  std::unique_ptr<Connection> take_idle();
  Reply<std::unique_ptr<Connection>> connect();
  void publish_counts();

  config::Metastore settings_;
  metrics::Gauge& busy_gauge_;
  metrics::Gauge& idle_gauge_;
  std::atomic<std::size_t> next_uri_ = 0;

  std::mutex mutex_;
  std::condition_variable slot_freed_;
  std::size_t busy_ = 0;
  std::size_t busy_limited_ = 0;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace verglas::hms
