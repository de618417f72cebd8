#pragma once

#include <set>
#include <thread>

#include "hms_client/locks/dead_lock_detector.h"
#include "support/telemetry/metrics.h"
#include "translation/catalog/base/warehouse.h"

namespace verglas::catalog {

/// Returns whether the lock's owner, which may be a Thrift client, has stopped sending heartbeats.
bool is_stuck(const hms::ListedLock& lock, const config::Metastore& settings, std::int64_t now_ms);

/// Releases the locks of gateways that have died, which a metastore may otherwise keep forever. The sweeper
/// runs on its own thread and not as part of a commit, because the blocked writer may be a Thrift client.
/// It also reports the stuck locks of every owner as metrics, from the listing that it makes anyway.
class LockSweeper {
 public:
  explicit LockSweeper(Warehouse& warehouse);

  /// Pauses or resumes the releasing of locks. It is paused while the catalog is read-only.
  void set_paused(bool is_paused) { is_paused_ = is_paused; }

 private:
  /// The metrics about the stuck locks of one kind of owner.
  struct StuckGauges {
    StuckGauges(const std::string& catalog, const std::string& owner);

    metrics::Gauge& count;
    metrics::Gauge& oldest_age;
  };

  void sweep(const std::stop_token& stop);
  std::set<hms::LockId> clear_dead(const std::vector<hms::ListedLock>& listing, Clock::time_point asked,
                                   const std::stop_token& stop);
  void measure_stuck(const std::vector<hms::ListedLock>& listing);
  bool may_clear(const hms::ListedLock& lock, Duration silence) const;

  Warehouse& warehouse_;
  hms::DeadLockDetector detector_;
  std::set<hms::LockId> reported_;
  metrics::Counter& cleared_;
  metrics::Gauge& remaining_;
  StuckGauges stuck_of_gateways_;
  StuckGauges stuck_of_thrift_clients_;
  std::atomic<bool> is_paused_;
  std::jthread thread_;
};

}  // namespace verglas::catalog
