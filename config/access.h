#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/deadline.h"
#include "support/text/location.h"
#include "support/text/pattern.h"

namespace verglas::config {

/// Returns the form in which two spellings of a user or a group compare equal: in lower case, with plain and
/// only inner spaces, and without the slash that Keycloak puts before a group's path.
std::string fold_name(std::string_view name);

/// The user name of a caller without credentials.
inline constexpr std::string_view anonymous_user = "anonymous";

/// Returns the name with which `user` has logged in. It is empty for a caller without credentials, whether
/// or not `auth` is set, so that such a caller stays the same one when `auth.anonymous` is added.
constexpr std::string_view login_of(std::string_view user) { return user == anonymous_user ? "" : user; }

/// A user or a group that a grant applies to, written `user:NAME` or `group:NAME`.
struct Grantee {
  bool is_group = false;
  Pattern name;
  std::optional<Pattern> folded_name;  ///< `name` after `fold_name`. A deny also matches this form.

  /// Returns the grantee as a grant spells it.
  std::string text() const {
    if (is_group) return "group:" + name.text();
    return name.text() == "*" || name.text() == anonymous_user ? name.text() : "user:" + name.text();
  }

  bool operator==(const Grantee&) const = default;
};

enum class Permission : std::uint8_t { read, write, create, drop };

/// A `NAMESPACE.TABLE` pattern, in lower case.
struct TablePattern {
  Pattern ns;
  Pattern table;

  bool matches(const std::string& database, const std::string& name) const {
    return ns.matches(database) && table.matches(name);
  }
};

/// One item of `grants`.
struct Grant {
  std::string name;  ///< The grant's full key, such as `catalogs.lake.grants[2]`.
  std::vector<Grantee> to;
  std::vector<Permission> allow;
  std::vector<Permission> deny;
  std::vector<TablePattern> tables;
  std::vector<Location> locations;  ///< The folders in which the grantees may put these tables.
};

/// A catalog's `ranger` section. It has either `url` or `policies_file`.
struct Ranger {
  std::string service;
  std::string policies_file;
  std::string roles_file;
  std::string tags_file;
  std::string url;
  std::string user;
  std::string password;
  std::string ca_file;
  std::string cache_file;
  Duration poll_interval = std::chrono::seconds(30);
  std::vector<Grantee> engines;

  bool operator==(const Ranger&) const = default;
};

/// A catalog's `limits` section. `max_reads` and `max_writes` default to the `server` section's values.
struct Limits {
  std::size_t rate = 0;  ///< Requests a second, or 0 for no limit.
  std::size_t burst = 0;
  std::size_t max_reads = 0;
  std::size_t max_writes = 0;
};

}  // namespace verglas::config
