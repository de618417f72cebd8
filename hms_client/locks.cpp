#include "hms_client/locks.h"

#include <algorithm>
#include <array>
#include <climits>

#include <unistd.h>

#include "hms_client/lock_keeper.h"
#include "support/text.h"
#include "support/uuid.h"

namespace verglas::hms {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view gateway_user = "verglas";

/// Replicas of every release know each other's locks by this.
constexpr std::string_view gateway_agent = "verglas-";

constexpr Duration unusual_wait = 1s;

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> buffer{};
  ::gethostname(buffer.data(), HOST_NAME_MAX);
  std::string name = buffer.data();
  std::erase_if(name, [](char c) { return !text::is_word(c) && c != '.' && c != '-'; });
  return name.empty() ? "unknown" : name;
}

Error timed_out(std::string_view name, const Reply<std::vector<LockStatus>>& rivals) {
  const auto summary = fmt::format("Timed out waiting for the lock on {}", name);
  if (!rivals) return {.fault = Fault::unavailable, .message = summary + ". " + rivals.error().message};
  if (rivals->empty()) return {.fault = Fault::conflict, .message = summary};
  const auto holder = std::ranges::min(
      *rivals, {}, [](const LockStatus& lock) { return std::pair(!lock.acquired, lock.id); });
  return {
      .fault = holder.owner.agent.starts_with(gateway_agent) ? Fault::unavailable : Fault::conflict,
      .message = fmt::format("{}, which is held by {}@{} (lock {}, agent {})", summary, holder.owner.user,
                             holder.owner.host, static_cast<std::int64_t>(holder.id), holder.owner.agent)};
}

}  // namespace

Lock::~Lock() {
  if (keeper_ != nullptr) keeper_->release(id_);
}

Reply<void> Lock::confirm() const { return keeper_->confirm(id_); }

void Lock::abandon() { std::exchange(keeper_, nullptr)->abandon(id_); }

Locks::Locks(Client& client, const std::string& catalog)
    : client_(client),
      host_(host_name()),
      wait_seconds_(metrics::latency("verglas_hms_lock_wait_seconds", "Time taken to get a table's lock.",
                                     {{"catalog", catalog}})),
      keeper_(std::make_unique<LockKeeper>(client)) {}

Locks::~Locks() = default;

Result<Lock> Locks::acquire(std::span<const TableName> tables, const Deadline& deadline) {
  const LockOwner us{
      .user = std::string(gateway_user), .host = host_, .agent = std::string(gateway_agent) + random_uuid()};
  const auto name = tables.front().text();
  const auto start = Clock::now();
  auto asked = start;
  auto status = client_.lock(tables, us);
  if (!status) {
    const auto& [cause, message] = status.error();
    if (cause == Cause::not_sent) return fail(status.error());
    // Even an error can follow a request that took effect.
    keeper_->release_unseen(tables.front(), us.agent, /*may_arrive_late=*/cause == Cause::no_reply);
    if (cause != Cause::no_reply) {
      return fail(Fault::unavailable, "Cannot lock {}; does the metastore have its lock tables? {}", name,
                  message);
    }
    return fail(Fault::conflict, "Cannot lock {}, so nothing was changed. {}", name, message);
  }

  // A request that is only waiting blocks later ones, so it needs releasing too.
  Lock lock(*keeper_, status->id);
  bool surveyed = false;
  for (Backoff backoff(4ms, 200ms); !status || !status->acquired;) {
    if (deadline.passed()) {
      const auto rivals = survey(tables, us, lock.id());
      if (!rivals) keeper_->release_unseen(tables.front(), us.agent, /*may_arrive_late=*/false);
      return fail(timed_out(name, rivals));
    }
    if (!surveyed && Clock::now() - start > unusual_wait) {
      surveyed = survey(tables, us, lock.id()).has_value();
    }
    deadline.sleep(backoff.next());
    asked = Clock::now();
    status = client_.check_lock(lock.id());
    if (!status && status.error().cause == Cause::no_such_object) {
      return fail(Fault::lost_race, "The request for the lock on {} expired while it waited", name);
    }
  }
  keeper_->keep_alive(lock.id(), asked);
  wait_seconds_.Observe(seconds_since(start));
  return lock;
}

Reply<std::vector<LockStatus>> Locks::survey(std::span<const TableName> tables, const LockOwner& us,
                                             LockId our_lock) {
  std::vector<LockStatus> rivals;
  for (const auto& table : tables) {
    const auto locks = TRY(client_.show_locks(table));
    for (const auto& lock : locks) {
      if (lock.owner.agent != us.agent) {
        rivals.push_back(lock);
      } else if (lock.id != our_lock) {
        keeper_->release(lock.id);
      }
    }
  }
  return rivals;
}

}  // namespace verglas::hms
