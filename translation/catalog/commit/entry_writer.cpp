#include "translation/catalog/commit/entry_writer.h"

#include <algorithm>

#include "support/telemetry/log.h"
#include "support/text/text.h"
#include "translation/catalog/commit/column_replacement.h"
#include "translation/catalog/commit/idempotency.h"
#include "translation/catalog/commit/statistics_mark.h"
#include "translation/hive/fallback_entry.h"
#include "translation/hive/provenance.h"

namespace verglas::catalog {
namespace {

/// Calls `send`, and passes each error to `revise`. Sends again for as long as `revise` returns true, which
/// means that it has changed the entry.
hms::CallResult<void> send_revising(const auto& send, const auto& revise) {
  for (auto reply = send();;) {
    if (reply || !TRY(revise(reply.error()))) return reply;
    reply = send();
    // An earlier call reached the metastore, so the outcome must still be read back.
    if (!reply && !reply.error().was_sent()) reply.error().kind = hms::CallErrorKind::failed;
  }
}

/// Reduces `entry` if `failure` suggests that the metastore's database refused one of its values. Returns
/// whether `entry` has changed.
hms::CallResult<bool> fall_back_on_refused_value(hms::Table& entry, const hms::Table& stored,
                                                 const hms::CallError& failure) {
  if (failure.kind != hms::CallErrorKind::value_refused &&
      failure.kind != hms::CallErrorKind::statement_failed) {
    return false;
  }
  auto fallback = hive::fallback_entry(entry, stored);
  if (!fallback) return false;
  log::warning(fallback->warning, {{"table", entry.name.text()}, {"error", failure.message}});
  entry = std::move(fallback->entry);
  return true;
}

hms::CallError refusal_of_columns(const hms::CallError& failure) {
  return {.kind = failure.kind,
          .message = fmt::format(
              "The metastore does not take the new columns, and entries.refused_columns is refuse. "
              "Set that to replace, or set the metastore's "
              "hive.metastore.disallow.incompatible.col.type.changes to false. {}",
              failure.message)};
}

/// Returns true if the alter will be a conditional swap. Otherwise checks that the pointer has not moved, and
/// returns false.
Result<bool> prepare_alter(LockedWriter& locked, const hms::Table& stored) {
  if (TRY(locked.uses_conditional_swap(stored, expected_pointer(stored)))) return true;
  TRY(check_pointer(locked.warehouse(), stored));
  return false;
}

/// Returns the stored entry if the metastore has garbled the pointer of `sent`. Hive's MySQL schema is
/// Latin-1, and silently stores `?` for any other character.
hms::CallResult<std::optional<hms::Table>> find_garbled(LockedWriter& locked, const hms::Table& sent) {
  const auto pointer = hive::pointer_of(sent);
  if (std::ranges::all_of(pointer, text::is_printable)) return std::nullopt;
  auto present = TRY(locked.warehouse().metastore.get_table(sent.name));
  if (!present || hive::pointer_of(*present) == pointer) return std::nullopt;
  const auto skeleton = [](std::string file) {
    std::erase_if(file, [](char c) { return c == '?' || !text::is_printable(c); });
    return file;
  };
  return skeleton(hive::pointer_of(*present)) == skeleton(pointer) ? std::move(present) : std::nullopt;
}

/// Wraps `write.observe` so that it reports a garbled pointer as `landed`, and saves that entry in `garbled`.
void watch_for_garbling(LockedWriter& locked, const hms::Table& sent, MetastoreWrite& write,
                        std::optional<hms::Table>& garbled) {
  write.observe = [&, observe = std::move(write.observe)]() -> hms::CallResult<ObservedOutcome> {
    const auto observed = TRY(observe());
    if (observed == ObservedOutcome::landed || observed == ObservedOutcome::unchanged) return observed;
    garbled = TRY(find_garbled(locked, sent));
    return garbled ? ObservedOutcome::landed : observed;
  };
}

/// Undoes a write of `sent` whose pointer was garbled: restores `stored`, or drops the entry if `stored` is
/// null. The undo is safe because no writer can have built on a pointer that names no file. Always fails:
/// with `invalid` if the undo worked, and otherwise with `outcome_unknown`.
Result<void> undo_garbled(LockedWriter& locked, const hms::Table* stored, const hms::Table& sent,
                          const hms::Table& garbled, const MetastoreWrite& write) {
  MetastoreWrite undo{.send =
                          [&](const hms::WriteLimits& limits) {
                            return locked.warehouse().metastore.drop_table(sent.name, limits);
                          },
                      .observe = [&]() -> hms::CallResult<ObservedOutcome> {
                        const auto present = TRY(locked.warehouse().metastore.get_table(sent.name));
                        return present && hive::pointer_of(*present) == hive::pointer_of(garbled)
                                   ? ObservedOutcome::unchanged
                                   : ObservedOutcome::landed;
                      }};
  const auto undone = stored != nullptr ? alter_entry(locked, garbled, *stored, undo) : locked.publish(undo);
  const auto reason =
      fmt::format("The metastore's database cannot store the location {}; use only ASCII characters",
                  hive::pointer_of(sent));
  if (!undone) {
    return fail(
        ErrorKind::outcome_unknown,
        "{}. The entry may point at no file and need repair, because the write could not be undone: {}",
        reason, undone.error().message);
  }
  write.discard();
  return invalid("{}", reason);
}

/// Sends the alters that must follow `first`, which has stored `entry`. The write succeeds even if they fail.
/// The exception is an unknown outcome when `first` was no conditional swap: the alter could then still be
/// applied, and overwrite a later write.
Result<void> follow_up(LockedWriter& locked, const hms::Table& entry,
                       std::optional<ColumnReplacement> replacement, const MetastoreWrite& first) {
  auto finished = replacement ? finish_column_replacement(locked, entry, std::move(*replacement))
                              : unmark_statistics(locked, entry);
  if (finished) return {};
  log::warning(
      "until the next commit, the entry may lack some columns, and their statistics may be lost or wrongly "
      "marked as accurate",
      {{"table", entry.name.text()}, {"error", finished.error().message}});
  if (finished.error().kind == ErrorKind::outcome_unknown && !first.is_conditional) return finished;
  return {};
}

}  // namespace

Result<hms::Table> marked_entry(const LockedWriter& locked, hms::Table entry) {
  auto& warehouse = locked.warehouse();
  return with_keys(
      warehouse,
      hive::with_writer_mark(locked.context().client, std::move(entry), warehouse.settings.entries),
      locked.keys);
}

hms::ExpectedParameter expected_pointer(const hms::Table& stored) {
  return {.key = std::string(hive::pointer_key), .value = hive::pointer_of(stored)};
}

Result<void> check_pointer(Warehouse& warehouse, const hms::Table& stored) {
  const auto present = TRY(warehouse.metastore.get_table(stored.name));
  if (present && hive::pointer_of(*present) == hive::pointer_of(stored)) return {};
  return fail(ErrorKind::lost_race,
              "The table was modified by a writer that takes no lock, so nothing was changed; try again");
}

Result<hms::Table> reread_entry(Warehouse& warehouse, const hms::Table& sent) {
  auto present = TRY(warehouse.metastore.get_table(sent.name));
  if (!present || hive::pointer_of(*present).empty() != hive::pointer_of(sent).empty()) {
    return fail(ErrorKind::lost_race, "{} has just been dropped or renamed", sent.name.text());
  }
  return std::move(*present);
}

Result<void> create_entry(LockedWriter& locked, hms::Table entry, MetastoreWrite write) {
  // The caller is the owner whatever the table's properties say. Otherwise a caller could create a table in
  // another user's name.
  if (!locked.context().user.empty()) entry.owner = locked.context().user;
  entry = TRY(marked_entry(locked, std::move(entry)));
  entry.location = locked.warehouse().location_for_metastore(entry.location);
  write.send = [&](const hms::WriteLimits& limits) {
    return send_revising(
        [&] { return locked.warehouse().metastore.create_table(entry, limits); },
        [&](const hms::CallError& failure) { return fall_back_on_refused_value(entry, {}, failure); });
  };
  std::optional<hms::Table> garbled;
  watch_for_garbling(locked, entry, write, garbled);
  // After a reported success, a missing entry is unclear: the create may have been rolled back, or a Thrift
  // client may have renamed the table at once.
  write.observe_after_success = [&]() -> hms::CallResult<ObservedOutcome> {
    return TRY(write.observe()) == ObservedOutcome::landed ? ObservedOutcome::landed
                                                           : ObservedOutcome::unclear;
  };
  TRY(locked.publish(write));
  return garbled ? undo_garbled(locked, nullptr, entry, *garbled, write) : Result<void>();
}

Result<void> alter_entry(LockedWriter& locked, const hms::Table& stored, hms::Table entry,
                         MetastoreWrite write, config::RefusedColumns policy) {
  const auto pointer = expected_pointer(stored);
  const bool has_pointers = !pointer.value.empty() && !hive::pointer_of(entry).empty();
  const auto conditional = has_pointers ? prepare_alter(locked, stored) : false;
  if (!conditional) {
    write.discard();
    return fail(conditional.error());
  }
  if (entry.location != stored.location) {
    entry.location = locked.warehouse().location_for_metastore(entry.location);
  }
  write.is_conditional = *conditional && hive::pointer_of(entry) != pointer.value;

  // `revise` changes `entry` in place, so that a resend after a lost reply repeats the last request exactly.
  std::optional<ColumnReplacement> replacement;
  const auto revise = [&](const hms::CallError& failure) -> hms::CallResult<bool> {
    const bool is_incompatible = failure.kind == hms::CallErrorKind::incompatible_columns;
    if (!is_incompatible && failure.kind != hms::CallErrorKind::unparsable_columns) {
      return fall_back_on_refused_value(entry, stored, failure);
    }
    if (is_incompatible && policy == config::RefusedColumns::refuse) return fail(refusal_of_columns(failure));
    if (replacement) return false;
    auto begun = begin_column_replacement(locked, stored, entry, failure.kind);
    if (!begun) {
      return fail(hms::CallError{.kind = hms::CallErrorKind::failed, .message = begun.error().message});
    }
    replacement = std::move(*begun);
    return true;
  };
  write.send = [&](const hms::WriteLimits& limits) {
    return send_revising(
        [&] {
          auto& metastore = locked.warehouse().metastore;
          return has_pointers ? metastore.alter_table(stored, entry, pointer, *conditional, limits)
                              : metastore.alter_hive_table(stored.name, entry, limits);
        },
        revise);
  };
  std::optional<hms::Table> garbled;
  if (hive::pointer_of(entry) != pointer.value) watch_for_garbling(locked, entry, write, garbled);
  TRY(locked.publish(write));
  if (garbled) return undo_garbled(locked, &stored, entry, *garbled, write);
  if (!replacement && !may_mark_statistics(stored, entry)) return {};
  return follow_up(locked, entry, std::move(replacement), write);
}

Result<void> amend_entry(LockedWriter& locked, const hms::Table& stored, hms::Table entry,
                         const std::function<bool(const hms::Table&)>& is_amended) {
  const auto observe = [&]() -> hms::CallResult<ObservedOutcome> {
    const auto present = TRY(locked.warehouse().metastore.get_table(stored.name));
    if (!present) return ObservedOutcome::unclear;
    if (hive::pointer_of(*present) != hive::pointer_of(stored)) return ObservedOutcome::superseded;
    return is_amended(*present) ? ObservedOutcome::landed : ObservedOutcome::unchanged;
  };
  return alter_entry(locked, stored, std::move(entry), {.observe = observe});
}

Result<bool> drop_entry(LockedWriter& locked, const hms::Table& stored) {
  bool acknowledged = false;
  const auto send = [&](const hms::WriteLimits& limits) {
    auto reply = locked.warehouse().metastore.drop_table(stored.name, limits);
    acknowledged = reply.has_value();
    return reply;
  };
  const auto observe = [&]() -> hms::CallResult<ObservedOutcome> {
    const auto present = TRY(locked.warehouse().metastore.get_table(stored.name));
    if (!present) return ObservedOutcome::landed;
    return hive::pointer_of(*present) == hive::pointer_of(stored) ? ObservedOutcome::unchanged
                                                                  : ObservedOutcome::unclear;
  };
  locked.context().on_pointer_change({.before = hive::pointer_of(stored)});
  TRY(locked.publish({.send = send, .observe = observe}));
  locked.cache().files.forget(hive::pointer_of(stored));
  // This log line lets an operator register a table again after a mistaken drop.
  log::info("dropped", {{"table", stored.name.text()}, {"file", hive::pointer_of(stored)}});
  return acknowledged;
}

}  // namespace verglas::catalog
