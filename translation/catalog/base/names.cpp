#include "translation/catalog/base/names.h"

#include <algorithm>

#include "support/encoding/digest.h"
#include "support/encoding/url.h"
#include "support/text/text.h"
#include "translation/hive/dropped_entry.h"

namespace verglas::catalog {
namespace {

constexpr std::size_t max_stored_name_length = 256;

/// Returns whether `name` is safe to send to the metastore. Hive 4 allows most punctuation, but Hive 2.3
/// pastes quotes and backslashes into SQL, and Hive 3 reads a leading `@` as a catalog. A name that the
/// metastore would trim or fold is unsafe too: it would address another table, whose lock is not held.
bool could_be_stored(std::string_view name) {
  return !name.empty() && name.size() <= max_stored_name_length &&
         std::ranges::all_of(name, text::is_printable) &&
         name.find_first_of(R"('"\)") == std::string_view::npos && !name.starts_with('@') &&
         name == text::trim(name);
}

/// Returns advice on how to correct `name`, or an empty string if the gateway can use the name.
std::string problem_with_name(std::string_view name) {
  if (!std::ranges::all_of(name, text::is_printable)) return "use printable ASCII characters only";
  if (name.empty() || name.size() > max_lockable_name_length) {
    return fmt::format("use 1 to {} characters, since the metastore cannot lock a longer name",
                       max_lockable_name_length);
  }
  if (name != text::trim(name)) return "remove the spaces at its ends, which the metastore would trim";
  if (name.starts_with('@')) return "remove the leading @, with which the metastore marks a catalog";
  if (name == "." || name == "..") return "choose another, since clients cannot put it in a URL";
  if (could_be_stored(name)) return "";
  return "remove the quotes and backslashes, which the gateway never sends because some metastores paste a "
         "lock's name into SQL";
}

Result<std::string> new_name(std::string_view name, std::string_view what) {
  const auto problem = problem_with_name(name);
  if (problem.empty()) return text::lower(name);
  return invalid("Invalid {} name \"{}\": {}", what, text::shorten(name, max_stored_name_length), problem);
}

}  // namespace

std::string Namespace::text() const { return text::join(levels, "."); }

Error no_such(const Namespace& ns) {
  return {.kind = ErrorKind::no_such_namespace, .message = "Namespace does not exist: " + ns.text()};
}

Error no_such(const Identifier& id) {
  return {.kind = id.kind == Kind::table ? ErrorKind::no_such_table : ErrorKind::no_such_view,
          .message = fmt::format("{} does not exist: {}", title_of(id.kind), id.text())};
}

Result<std::string> stored_name(const Namespace& ns) {
  if (ns.levels.size() != 1 || !could_be_stored(ns.levels.front())) return fail(no_such(ns));
  auto name = text::lower(ns.levels.front());
  if (name == hive::dropped_database) return fail(no_such(ns));
  return name;
}

Result<hms::TableName> stored_name(const Identifier& id) {
  const auto database = stored_name(id.ns);
  if (!database || !could_be_stored(id.name)) return fail(no_such(id));
  return hms::TableName{.database = *database, .table = text::lower(id.name)};
}

Result<std::string> new_name(const Namespace& ns) {
  if (ns.levels.size() != 1) {
    return invalid("Invalid namespace \"{}\": it must have exactly one level, as a metastore's database has",
                   ns.text());
  }
  auto name = TRY(new_name(ns.levels.front(), "namespace"));
  if (name == hive::dropped_database) {
    return invalid("The namespace name {} is reserved for dropped tables. Choose another", name);
  }
  // Hive 4 accepts these characters and then mishandles them. It reads `#` and a final `!` as parts of its
  // `@catalog#name` syntax, and a colon as the end of a URI's scheme. It puts a slash into the default folder
  // unescaped, so `x/../sales` would get the folder of `sales`.
  if (name.find_first_of("#:/") == std::string::npos && !name.ends_with('!')) return name;
  return invalid(
      "Invalid namespace name \"{}\": the metastore misreads #, :, / and a final !, so remove them",
      ns.text());
}

Result<hms::TableName> new_name(const Identifier& id) {
  const auto name = TRY(new_name(id.name, text::lower(title_of(id.kind))));
  const auto database = TRY(stored_name(id.ns));
  return hms::TableName{.database = database, .table = name};
}

std::string folder_name_for(std::string_view name) {
  // File systems allow 255 bytes, and a suffix may be added.
  constexpr std::size_t max_length = 200;
  constexpr std::size_t digest_length = 32;
  // If the name ends like a unique suffix, its dashes are escaped. Otherwise its folder would look like a
  // folder of the table that has the same name without that ending.
  const auto keeps = without_unique_suffix(name) == name ? text::is_word_or_dash : text::is_word;
  std::string folder;
  for (const char c : name) {
    folder += keeps(c) ? std::string(1, c) : fmt::format("={:02x}", static_cast<unsigned char>(c));
  }
  if (folder.size() <= max_length) return folder;
  return fmt::format("{}=={}", folder.substr(0, max_length - digest_length),
                     sha256_hex(name).substr(0, digest_length));
}

std::optional<std::string> name_in_folder(std::string_view folder_name) {
  if (text::contains(folder_name, "==")) return std::nullopt;
  std::string escaped(folder_name);
  std::ranges::replace(escaped, '=', '%');
  const auto name = url::decode(escaped);
  return name && folder_name_for(*name) == folder_name ? *name : std::string(folder_name);
}

std::string_view without_unique_suffix(std::string_view folder_name) {
  constexpr std::string_view shape = "-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
  if (folder_name.size() <= shape.size()) return folder_name;
  const auto start = folder_name.size() - shape.size();
  return text::has_shape(folder_name.substr(start), shape) ? folder_name.substr(0, start) : folder_name;
}

}  // namespace verglas::catalog
