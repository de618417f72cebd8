#pragma once

#include <string>
#include <vector>

#include "hms_client/entries.h"
#include "support/result.h"

namespace verglas::catalog {

/// As the request spelt it, which is how errors must spell it.
struct Namespace {
  std::vector<std::string> levels;

  std::string text() const;
};

/// Likewise.
struct Identifier {
  Namespace space;
  std::string name;

  std::string text() const { return space.text() + "." + name; }
};

Error no_such(const Namespace& space);
Error no_such(const Identifier& table);

/// The metastore's name for something that may exist. A name that it could not hold, or might read as
/// another, is simply missing: Java asks for `db.t.files` as a table before it tries `db.t`.
Result<std::string> stored_name(const Namespace& space);
Result<hms::TableName> stored_name(const Identifier& table);

/// The metastore's name for something new. Stricter, so that every version and every engine can use it.
Result<std::string> new_name(const Namespace& space);
Result<hms::TableName> new_name(const Identifier& table);

}  // namespace verglas::catalog
