#include "translation/catalog/commit/precheck.h"

#include <algorithm>

#include "hms_client/model/lock_owner.h"
#include "translation/catalog/cache/entry_lookup.h"
#include "translation/catalog/cache/metadata_cache.h"
#include "translation/iceberg/rebase/append.h"

namespace verglas::catalog {
namespace {

/// Another writer needs longer than this to commit, so a pointer this recent is almost as good as a new read.
constexpr Duration max_age_of_recent_pointer = std::chrono::milliseconds(10);

/// Checks the commit's requirements against the file that `pointer` names. A resent commit that was already
/// applied passes, and so do an append that may be rebased, a snapshot for another table and a damaged file:
/// the attempt under the lock deals with them.
Result<void> check_against(TableCache& cache, const Pointer& pointer, const iceberg::Commit& commit,
                           const Deadline& deadline) {
  const auto table = get_for_commit<iceberg::TableMetadata>(cache, pointer.file, deadline);
  if (!table && table.error().kind == ErrorKind::unavailable) return fail(table.error());
  if (!table || commit.is_replay_in(*table->metadata) ||
      iceberg::rebasable_append(*table->metadata, commit)) {
    return {};
  }
  if (commit.adds_snapshot() && commit.expects_other_table(*table->metadata)) return {};
  return commit.check_requirements(*table->metadata);
}

Result<void> check_present_state(TableCache& cache, const Identifier& id, const iceberg::Commit& commit,
                                 const Deadline& deadline) {
  auto pointer = TRY(check_cached_pointer(cache, id));
  if (!pointer) pointer = pointer_in(TRY(find_entry(cache, id)));
  return check_against(cache, *pointer, commit, deadline);
}

/// Checks the requirements, and avoids a metastore read where the cached pointer or a reusable lock allows.
Result<void> check_cheaply(TableCache& cache, const Identifier& id, const iceberg::Commit& commit,
                           const Deadline& deadline, Clock::time_point arrived, bool has_lock) {
  const auto known = cache.pointers.find(TRY(stored_name(id)));
  if (known && known->pointer.kind == Kind::table) {
    // Any state that the table had after the commit arrived can justify a refusal, so queued commits share
    // one read. A pointer that was read earlier can only let the commit pass.
    if (known->read_started_at > arrived) return check_against(cache, known->pointer, commit, deadline);
    const bool is_recent = Clock::now() - known->last_seen_at < max_age_of_recent_pointer;
    if (is_recent && check_against(cache, known->pointer, commit, deadline)) return {};
  }
  return has_lock ? Result<void>() : check_present_state(cache, id, commit, deadline);
}

/// Returns whether gateways use the conditional swap, so that their alters fail once the pointer has moved.
bool swap_stops_copies(const TableCache& cache) {
  return cache.warehouse.settings.metastore.commit_mode != config::CommitMode::lock &&
         cache.warehouse.metastore.capabilities().swap_support == hms::SwapSupport::enforced;
}

bool gateway_may_hold_lock(TableCache& cache, const hms::TableName& name) {
  const auto locks = cache.warehouse.metastore.show_locks(name);
  return !locks || std::ranges::any_of(
                       *locks, [](const auto& lock) { return hms::guarantee_of(lock.owner).has_value(); });
}

}  // namespace

Result<void> check_before_lock(TableCache& cache, const Identifier& id, const iceberg::Commit& commit,
                               const Deadline& deadline, Clock::time_point arrived, bool has_lock) {
  if (commit.requirements.empty()) return {};
  auto verdict = check_cheaply(cache, id, commit, deadline, arrived, has_lock);
  if (verdict || verdict.error().kind != ErrorKind::conflict) return verdict;
  if (!commit.adds_snapshot() || swap_stops_copies(cache)) return verdict;
  // Without the conditional swap, another gateway may still be applying an earlier copy of this commit. That
  // copy needs the files that the client deletes after a refusal. So the commit is refused here only if no
  // gateway holds the lock and a later read, which would show any such copy, still fails the requirement.
  if (has_lock || gateway_may_hold_lock(cache, TRY(stored_name(id)))) return {};
  return check_present_state(cache, id, commit, deadline);
}

}  // namespace verglas::catalog
