#include "hms_client/condition.h"

#include "support/log.h"
#include "support/metrics.h"
#include "support/text.h"

namespace verglas::hms {
namespace {

/// Whether the alter was refused by one of the checks that come after the condition.
bool got_past_condition(const Failure& failure) {
  return text::contains(failure.message, "partition keys can not be changed") ||
         failure.cause == Cause::incompatible_columns || failure.cause == Cause::unparsable_columns;
}

void announce(const std::string& catalog, Condition condition) {
  metrics::gauge("verglas_hms_condition_enforced",
                 "1 if the metastore enforces an alter's condition, 0 if commits rest on the lock alone.",
                 {{"catalog", catalog}})
      .Set(condition == Condition::enforced ? 1 : 0);
  if (condition == Condition::enforced) {
    log::info("commits are guarded by the lock and the conditional swap", {{"catalog", catalog}});
  } else {
    log::warning(
        "commits rest on the lock alone, so every other writer must lock too",
        {{"catalog", catalog}, {"condition", condition == Condition::ignored ? "ignored" : "broken"}});
  }
}

}  // namespace

// Other failures, such as a lack of permission or a database that is restarting, say nothing about it.
bool condition_cannot_run(const Failure& failure) {
  return failure.cause == Cause::failed &&
         (text::contains(failure.message, "TABLE_PARAMS") || text::contains(failure.message, "direct SQL"));
}

Condition ConditionProbe::learn(const Table& table, const Expected& current) {
  if (const std::scoped_lock lock(mutex_); learnt_ != Condition::unknown || table.is_view()) return learnt_;
  // Without the mutex, so that a slow probe holds up no other table.
  const auto found = probe(table, current);
  if (found == Condition::unknown) return found;
  if (const std::scoped_lock lock(mutex_); std::exchange(learnt_, found) == Condition::unknown) {
    announce(catalog_, found);
  }
  return found;
}

Condition ConditionProbe::probe(const Table& table, const Expected& current) {
  const auto when_false = client_.send_doomed_alter(table, {.key = current.key, .value = "verglas:probe"});
  if (when_false || got_past_condition(when_false.error())) return Condition::ignored;
  if (when_false.error().cause != Cause::modified) return Condition::unknown;

  const auto when_true = client_.send_doomed_alter(table, current);
  if (when_true || got_past_condition(when_true.error())) return Condition::enforced;
  if (condition_cannot_run(when_true.error())) return Condition::broken;
  return Condition::unknown;
}

}  // namespace verglas::hms
