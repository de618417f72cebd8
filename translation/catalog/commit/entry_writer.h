#pragma once

#include "translation/catalog/commit/locked_writer.h"

/// These functions create and alter entries through `LockedWriter::publish`, and block. An entry's columns
/// and most of its parameters only copy the metadata for Hive's benefit. If the metastore cannot store that
/// copy, a reduced one is sent and the write still succeeds.
namespace verglas::catalog {

/// Returns `entry` with `verglas.last_commit` and the write's idempotency keys. Use it for an alter that sets
/// a new pointer. `create_entry` adds them itself.
Result<hms::Table> marked_entry(const LockedWriter& locked, hms::Table entry);

/// Returns what a conditional swap expects: that the pointer is still that of `stored`.
hms::ExpectedParameter expected_pointer(const hms::Table& stored);

/// Reads the entry again, and fails with `lost_race` if its pointer is not that of `stored`. Use it just
/// before a write that cannot be a conditional swap. It narrows the race but does not close it.
Result<void> check_pointer(Warehouse& warehouse, const hms::Table& stored);

/// Returns what the metastore has stored for `sent`, an entry that this writer has just written. Fails with
/// `lost_race` if a Thrift client has dropped or renamed it since.
Result<hms::Table> reread_entry(Warehouse& warehouse, const hms::Table& sent);

/// Creates `entry`, owned by the caller if there is one. `write` must supply `observe`, and may supply
/// `discard`. Its other members are set here.
Result<void> create_entry(LockedWriter& locked, hms::Table entry, MetastoreWrite write);

/// Replaces `stored` with `entry`, provided that the pointer is still that of `stored`. Uses the conditional
/// swap where it can and both entries have a pointer, and otherwise the lock and `check_pointer`. If the
/// metastore refuses the new columns, `policy` decides whether to replace them in two alters or to fail.
/// `write` must supply `observe`, and may supply `discard`.
Result<void> alter_entry(LockedWriter& locked, const hms::Table& stored, hms::Table entry,
                         MetastoreWrite write,
                         config::RefusedColumns policy = config::RefusedColumns::replace);

/// Alters an entry without changing its name or its pointer. The pointer cannot show whether such an alter
/// was applied, so `is_amended` decides that from the entry that is read back.
Result<void> amend_entry(LockedWriter& locked, const hms::Table& stored, hms::Table entry,
                         const std::function<bool(const hms::Table&)>& is_amended);

/// Drops the entry without its files, and returns whether the metastore acknowledged the drop. Without an
/// acknowledgement the name is free, but a Thrift client may have renamed the entry just before the drop
/// arrived.
Result<bool> drop_entry(LockedWriter& locked, const hms::Table& stored);

}  // namespace verglas::catalog
