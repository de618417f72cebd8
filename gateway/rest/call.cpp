#include "gateway/rest/call.h"

#include "support/text.h"

namespace verglas::rest {

Result<bool> Call::flag(std::string_view name) const {
  const auto value = text::lower(lookup(query, name).value_or("false"));
  if (value == "true" || value == "false") return value == "true";
  return invalid("The query parameter {} must be true or false, not \"{}\"", name, value);
}

catalog::Namespace parse_namespace(std::string_view joined) {
  const auto levels = text::split(joined, '\x1f');
  return {.levels = {levels.begin(), levels.end()}};
}

}  // namespace verglas::rest
