#include "translation/catalog/drop.h"

#include "support/log.h"
#include "translation/catalog/entry_writer.h"
#include "translation/catalog/lookup.h"
#include "translation/catalog/purge.h"
#include "translation/hive/entry.h"

namespace verglas::catalog {
namespace {

Result<void> drop_entry(Catalog& catalog, Guard& guard, const hms::Table& stored) {
  const auto look = [&]() -> hms::Reply<Sight> {
    const auto present = TRY(catalog.metastore.get_table(stored.name));
    if (!present) return Sight::landed;
    return hive::pointer_of(*present) == hive::pointer_of(stored) ? Sight::unchanged : Sight::unclear;
  };
  TRY(guard.publish({.send = [&] { return catalog.metastore.drop_table(stored.name); }, .look = look}));
  // With this line, what was dropped by mistake can be registered again.
  log::info("dropped", {{"table", stored.name.text()}, {"file", hive::pointer_of(stored)}});
  return {};
}

/// Drops with no metadata to return if reading it fails in one of the `tolerated` ways.
template <class Metadata>
auto read_and_drop(Catalog& catalog, const Identifier& id, const Deadline& deadline,
                   std::initializer_list<Fault> tolerated) -> Result<std::optional<Stored<Metadata>>> {
  using Last = std::optional<Stored<Metadata>>;
  return exclusively<Last>(catalog, TRY(stored_name(id)), deadline, [&](Guard& guard) -> Result<Last> {
    const auto stored = TRY(find_entry(catalog, id));
    auto last = read_metadata<Metadata>(catalog, hive::pointer_of(stored));
    if (!last && std::ranges::count(tolerated, last.error().fault) == 0) return fail(last.error());
    TRY(check_pointer(catalog, stored));  // A drop cannot be made conditional.
    TRY(drop_entry(catalog, guard, stored));
    if (last) return std::move(*last);
    log::warning("no file is deleted, because the metadata cannot be read",
                 {{"error", last.error().message}});
    return std::nullopt;
  });
}

}  // namespace

Result<void> drop_table(Catalog& catalog, const Identifier& id, const Deadline& deadline) {
  const auto name = TRY(stored_name(id));
  return exclusively(catalog, {name}, deadline, [&](Guard& guard) -> Result<void> {
    return drop_entry(catalog, guard, TRY(find_entry(catalog, id)));
  });
}

Result<Table> unregister_table(Catalog& catalog, const Identifier& id, const Deadline& deadline) {
  return TRY(read_and_drop<iceberg::TableMetadata>(catalog, id, deadline, {})).value();
}

Result<std::optional<Table>> drop_for_purge(Catalog& catalog, const Identifier& id,
                                            const Deadline& deadline) {
  return read_and_drop<iceberg::TableMetadata>(catalog, id, deadline,
                                               {Fault::no_such_file, Fault::damaged_file});
}

Result<void> drop_view(Catalog& catalog, const Identifier& id, const Deadline& deadline) {
  const auto view = TRY(read_and_drop<iceberg::ViewMetadata>(
      catalog, id, deadline, {Fault::no_such_file, Fault::damaged_file, Fault::forbidden}));
  if (view && collects_garbage(view->metadata.properties)) discard_file(catalog, view->file);
  return {};
}

}  // namespace verglas::catalog
