#include "translation/iceberg/invariants.h"

namespace verglas::iceberg {
namespace {

constexpr std::uint64_t allowed_skew_ms = 60'000;

/// The ids of `items`, sorted.
template <class Item, class Id = decltype(Item::id)>
Result<std::vector<Id>> distinct_ids(const std::vector<Item>& items, std::string_view what) {
  std::vector<Id> ids;
  std::ranges::transform(items, std::back_inserter(ids), &Item::id);
  std::ranges::sort(ids);
  const auto repeated = std::ranges::adjacent_find(ids);
  if (repeated != ids.end()) return invalid("Several {}s have the id {}", what, *repeated);
  return ids;
}

Result<void> check_choice(const auto& items, auto chosen, std::string_view what) {
  TRY(distinct_ids(items, what));
  if (find_by_id(items, chosen) == nullptr) return invalid("The table has no {} in use", what);
  return {};
}

Result<void> check_layout(const TableMetadata& table) {
  TRY(check_choice(table.schemas, table.current_schema_id, "schema"));
  TRY(check_choice(table.specs, table.default_spec_id, "partition spec"));
  TRY(check_choice(table.sort_orders, table.default_sort_order_id, "sort order"));
  const auto schema = TRY(SchemaIndex::of(table.current_schema()));
  for (const auto& spec : table.specs) TRY(check_names(spec, schema));
  TRY(check_usable(table.default_spec(), schema));
  for (const auto& spec : table.specs) {
    for (const auto& field : spec.fields) {
      TRY(check_bindable(field.transform, schema,
                         fmt::format("Field {} of partition spec {}", field.name, spec.id)));
    }
  }
  return check_usable(table.default_sort_order(), schema);
}

Result<void> check_snapshots(const TableMetadata& table) {
  const auto ids = TRY(distinct_ids(table.snapshots, "snapshot"));
  for (const auto& snapshot : table.snapshots) {
    if (snapshot.sequence_number > table.last_sequence_number) {
      return invalid("Snapshot {} has a sequence number above the table's last, {}", snapshot.id,
                     table.last_sequence_number);
    }
  }
  for (const auto& [name, ref] : table.refs) {
    if (!std::ranges::binary_search(ids, ref.snapshot_id)) {
      return invalid("{} points at snapshot {}, which is not listed", name, ref.snapshot_id);
    }
  }
  return {};
}

Result<void> check_order(std::int64_t earlier, std::int64_t later, std::string_view log) {
  // Unsigned, because the difference of two 64-bit times need not fit in one.
  if (later >= earlier ||
      static_cast<std::uint64_t>(earlier) - static_cast<std::uint64_t>(later) <= allowed_skew_ms) {
    return {};
  }
  return invalid(
      "The time {} is over a minute before {}, which precedes it in {}; check the writers' and the gateway's "
      "clocks",
      later, earlier, log);
}

Result<void> check_log(const auto& entries, std::int64_t last_updated_ms, std::string_view log) {
  for (std::size_t at = 0; at < entries.size(); ++at) {
    const auto next = at + 1 < entries.size() ? entries[at + 1].timestamp_ms : last_updated_ms;
    TRY(check_order(entries[at].timestamp_ms, next, log));
  }
  return {};
}

}  // namespace

Result<void> check_structure(const TableMetadata& table) {
  if (table.location.empty()) return invalid("The table has no location");
  TRY(check_layout(table));
  return check_snapshots(table);
}

Result<void> check_clocks(const TableMetadata& table) {
  TRY(check_log(table.snapshot_log, table.last_updated_ms, "snapshot-log"));
  return check_log(table.metadata_log, table.last_updated_ms, "metadata-log");
}

}  // namespace verglas::iceberg
