#include "translation/hive/concession.h"

#include <algorithm>

#include "support/text.h"
#include "translation/hive/entry.h"

namespace verglas::hive {
namespace {

/// What every metastore's database stores, whatever its age and character set.
bool is_plain(std::string_view text, std::size_t longest) {
  return text.size() <= longest && std::ranges::all_of(text, text::is_printable);
}

bool is_plain_column(const hms::Column& column) {
  return is_plain(column.name, 128) && is_plain(column.type, 4000) &&
         is_plain(column.comment.value_or(""), 256);
}

/// The refusal does not say which value was at fault, so all go that could have been. False if there are
/// none.
bool drop_doubtful_values(hms::Table& entry, const hms::Table& stored) {
  auto dropped = std::erase_if(entry.parameters, [&](const auto& parameter) {
    const auto& [key, value] = parameter;
    if (key == pointer_key || key == previous_pointer_key || lookup(stored.parameters, key) == value) {
      return false;
    }
    return !is_plain(key, 256) || !is_plain(value, 4000);
  });
  if (entry.new_view_text && !is_plain(*entry.new_view_text, 4000)) {
    entry.new_view_text = "-- The query is in the view's metadata file.";
    ++dropped;
  }
  if (entry.columns.empty() || entry.columns == stored.columns ||
      std::ranges::all_of(entry.columns, is_plain_column)) {
    return dropped > 0;
  }
  for (auto& column : entry.columns) column.comment.reset();
  if (!std::ranges::all_of(entry.columns, is_plain_column)) entry.columns = stored.columns;
  return true;
}

}  // namespace

std::optional<Concession> concede(hms::Table refused, const hms::Table& stored, hms::Cause cause,
                                  config::RefusedColumns policy) {
  using enum hms::Cause;
  if (cause == value_refused && drop_doubtful_values(refused, stored)) {
    return Concession{
        .entry = std::move(refused),
        .warning = "the metastore could not store some value, so the entry leaves long and unusual ones out"};
  }
  if ((cause != incompatible_columns && cause != unparsable_columns) || refused.columns.empty()) {
    return std::nullopt;
  }

  if (cause == incompatible_columns && policy == config::RefusedColumns::keep_old &&
      refused.columns != stored.columns) {
    refused.columns = stored.columns;
    return Concession{
        .entry = std::move(refused),
        .warning =
            "the metastore refused the new columns, so the entry keeps its old ones; it will refuse Thrift "
            "writers of this table likewise, until hive.metastore.disallow.incompatible.col.type.changes is "
            "false or entries.refused_columns is replace"};
  }
  refused.columns.clear();
  return Concession{
      .entry = std::move(refused),
      .warning = "the entry's old columns block the alter, so they are replaced and their statistics lost"};
}

}  // namespace verglas::hive
