#include "gateway/rest/routes.h"

#include <array>

#include "gateway/rest/handlers.h"

namespace verglas::rest {
namespace {

using enum Effect;

constexpr auto* namespaces = "/v1/{prefix}/namespaces";
constexpr auto* one_namespace = "/v1/{prefix}/namespaces/{namespace}";
constexpr auto* properties = "/v1/{prefix}/namespaces/{namespace}/properties";
constexpr auto* tables = "/v1/{prefix}/namespaces/{namespace}/tables";
constexpr auto* one_table = "/v1/{prefix}/namespaces/{namespace}/tables/{table}";
constexpr auto* table_rename = "/v1/{prefix}/tables/rename";

// clang-format off
constexpr auto table = std::to_array<Route>({
    {"GET",    "/v1/config",  "get_config",       read,  get_config},
    {"GET",    namespaces,    "list_namespaces",  read,  list_namespaces},
    {"POST",   namespaces,    "create_namespace", write, create_namespace},
    {"GET",    one_namespace, "load_namespace",   read,  load_namespace},
    {"HEAD",   one_namespace, "namespace_exists", read,  namespace_exists},
    {"DELETE", one_namespace, "drop_namespace",   write, drop_namespace},
    {"POST",   properties,    "update_namespace", write, update_namespace},
    {"GET",    tables,        "list_tables",      read,  list_tables},
    {"POST",   tables,        "create_table",     write, create_table},
    {"GET",    one_table,     "load_table",       read,  load_table},
    {"HEAD",   one_table,     "table_exists",     read,  table_exists},
    {"POST",   one_table,     "commit_table",     write, commit_table},
    {"DELETE", one_table,     "drop_table",       write, drop_table},
    {"POST",   table_rename,  "rename_table",     write, rename_table},
});
// clang-format on

/// Calls `bind(placeholder, segment)` along the way.
bool fits(std::string_view path, std::span<const std::string> segments, const auto& bind) {
  for (const auto& segment : segments) {
    if (path.empty()) return false;
    const auto part = path.substr(1, path.find('/', 1) - 1);
    path.remove_prefix(part.size() + 1);
    if (part.starts_with('{')) {
      bind(part, segment);
    } else if (part != segment) {
      return false;
    }
  }
  return path.empty();
}

}  // namespace

std::span<const Route> routes() { return table; }

Match match_route(std::string_view method, std::span<const std::string> segments) {
  Match match;
  for (const auto& route : table) {
    if (!fits(route.path, segments, [](auto&&...) {})) continue;
    match.allowed_methods.emplace_back(route.method);
    const bool stands_in = method == "HEAD" && route.method == "GET" && match.route == nullptr;
    if (route.method == method || stands_in) match.route = &route;
  }
  if (match.route == nullptr) return match;

  fits(match.route->path, segments, [&](std::string_view placeholder, const std::string& segment) {
    if (placeholder == "{prefix}") match.prefix = segment;
    if (placeholder == "{namespace}") match.subject.space = parse_namespace(segment);
    if (placeholder == "{table}") match.subject.name = segment;
  });
  return match;
}

}  // namespace verglas::rest
