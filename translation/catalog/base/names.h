#pragma once

#include <string>
#include <vector>

#include "hms_client/model/entries.h"
#include "support/result.h"

namespace verglas::catalog {

inline constexpr std::size_t max_lockable_name_length = 128;

/// A namespace as the request spelt it. Error messages must use this spelling.
struct Namespace {
  std::vector<std::string> levels;

  std::string text() const;
};

/// Tables and views share one set of names.
enum class Kind : std::uint8_t { table, view };

/// Returns `Table` or `View`, for the start of a message.
constexpr std::string_view title_of(Kind kind) { return kind == Kind::table ? "Table" : "View"; }

/// The name of a table or a view as the request spelt it.
struct Identifier {
  Namespace ns;
  std::string name;
  Kind kind = Kind::table;

  std::string text() const { return ns.text() + "." + name; }
};

Error no_such(const Namespace& ns);
Error no_such(const Identifier& id);

/// Returns the name under which the metastore would store an existing namespace, table or view. A name that
/// the metastore cannot store, or might confuse with another, fails as missing rather than invalid, because
/// the Java client asks for `db.t.files` as a table before it tries `db.t`.
Result<std::string> stored_name(const Namespace& ns);
Result<hms::TableName> stored_name(const Identifier& id);

/// Returns the name under which the metastore will store a new namespace, table or view. Fails with `invalid`
/// if the gateway could not lock or address that name. The metastore may refuse other punctuation.
Result<std::string> new_name(const Namespace& ns);
Result<hms::TableName> new_name(const Identifier& id);

/// Returns the name of the default folder for a stored name. The result is one path segment that needs no
/// escaping in a URI. It has no dot, so it cannot clash with a namespace's `.db` folder. Different names get
/// different folders.
std::string folder_name_for(std::string_view name);

/// Reverses `folder_name_for`, and returns any other folder's name unchanged. Returns nothing if the folder's
/// name was shortened, so that the table's name cannot be read from it.
std::optional<std::string> name_in_folder(std::string_view folder_name);

/// Removes the `-` and 32 hexadecimal digits with which Trino and the gateway make a folder's name unique.
std::string_view without_unique_suffix(std::string_view folder_name);

}  // namespace verglas::catalog
