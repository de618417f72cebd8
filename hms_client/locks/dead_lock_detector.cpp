#include "hms_client/locks/dead_lock_detector.h"

#include <utility>

#include "hms_client/model/lock_owner.h"

namespace verglas::hms {

std::vector<DeadLock> DeadLockDetector::find_dead(const std::vector<ListedLock>& listing,
                                                  Clock::time_point asked, Clock::time_point answered) {
  const auto before = std::exchange(seen_, {});
  std::vector<DeadLock> dead;
  for (const auto& lock : listing) {
    if (!guarantee_of(lock.owner) || seen_.contains(lock.id)) continue;
    const auto earlier = before.find(lock.id);
    const bool stood_still = earlier != before.end() && earlier->second.heartbeat_ms == lock.heartbeat_ms &&
                             earlier->second.agent == lock.owner.agent;
    const auto since = stood_still ? earlier->second.since : answered;
    seen_[lock.id] = {.heartbeat_ms = lock.heartbeat_ms, .agent = lock.owner.agent, .since = since};
    const auto silence = std::chrono::floor<Duration>(asked - since);
    if (silence >= dead_age_) dead.push_back({.lock = lock, .silence = silence});
  }
  return dead;
}

}  // namespace verglas::hms
