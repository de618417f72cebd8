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

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> buffer{};
  ::gethostname(buffer.data(), HOST_NAME_MAX);
  std::string name = buffer.data();
  std::erase_if(name, [](char c) { return !text::is_word(c) && c != '.' && c != '-'; });
  return name.empty() ? "unknown" : name;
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
    if (cause != Cause::no_reply) {
      return fail(Fault::unavailable, "Cannot lock {}; does the metastore have its lock tables? {}", name,
                  message);
    }
    keeper_->release_unseen(tables.front(), us.agent);
    return fail(Fault::conflict, "Cannot lock {}, so nothing was changed. {}", name, message);
  }

  // A request that is only waiting blocks later ones, so it needs releasing too.
  Lock lock(*keeper_, status->id);
  for (Backoff backoff(4ms, 200ms); !status || !status->acquired;) {
    if (deadline.passed()) return fail(give_up(tables, us, lock.id()));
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

Error Locks::give_up(std::span<const TableName> tables, const LockOwner& us, LockId our_lock) {
  const auto timed_out = fmt::format("Timed out waiting for the lock on {}", tables.front().text());
  std::vector<LockStatus> others;
  for (const auto& table : tables) {
    const auto locks = client_.show_locks(table);
    if (!locks) return {.fault = Fault::unavailable, .message = timed_out + ". " + locks.error().message};
    std::ranges::copy_if(*locks, std::back_inserter(others),
                         [&](const LockStatus& lock) { return lock.id != our_lock; });
  }
  if (others.empty()) return {.fault = Fault::conflict, .message = timed_out};

  const auto holder =
      std::ranges::min(others, {}, [](const LockStatus& lock) { return std::pair(!lock.acquired, lock.id); });
  // The metastore ran our one request twice, and the second has been waiting for the first.
  if (holder.owner.agent == us.agent) keeper_->release(holder.id);
  return {
      .fault = holder.owner.agent.starts_with(gateway_agent) ? Fault::unavailable : Fault::conflict,
      .message = fmt::format("{}, which is held by {}@{} (lock {}, agent {})", timed_out, holder.owner.user,
                             holder.owner.host, static_cast<std::int64_t>(holder.id), holder.owner.agent)};
}

}  // namespace verglas::hms
