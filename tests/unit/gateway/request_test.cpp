// Tests how a request target maps to a route and a metastore name, and how an error maps to a response.

#include <algorithm>
#include <set>

#include "gateway/http/target.h"
#include "gateway/rest/dispatch/routes.h"
#include "gateway/rest/protocol/errors.h"
#include "support/text/text.h"
#include "tests/unit/helpers.h"

namespace verglas::test {
namespace {

using namespace std::string_literals;
using http::Target;

rest::Match match(std::string_view method, std::string_view target) {
  return rest::match_route(method, must(Target::parse(target)).segments);
}

std::string_view route_name(std::string_view method, std::string_view target) {
  const auto* route = match(method, target).route;
  return route == nullptr ? "none" : route->name;
}

catalog::Identifier table(const Strings& levels, const std::string& name) {
  return {.ns = {.levels = levels}, .name = name};
}

TEST_CASE("target: the path is split first, and then decoded once") {
  CHECK(must(Target::parse("/a%2Fb/c+d%2B/%2541/%C3%A9")).segments == Strings{"a/b", "c d+", "%41", "é"});
  CHECK(must(Target::parse("//a/../")).segments == Strings{"", "a", "..", ""});
  CHECK(must(Target::parse("http://gateway.invalid:8181/v1/config?a=b")).segments == Strings{"v1", "config"});
}

TEST_CASE("target: of a repeated parameter the first counts, and a value may be empty") {
  CHECK(must(Target::parse("/?a=1&a=2&&flag&b=x=y%26z&c+d=&w=s3://lake/w")).query ==
        Properties{{"a", "1"}, {"flag", ""}, {"b", "x=y&z"}, {"c d", ""}, {"w", "s3://lake/w"}});
}

TEST_CASE("target: bad escapes and bytes that are not UTF-8 are refused") {
  for (const auto& target : Texts{"", "*", "v1/config", "/%", "/%4", "/%zz", "/a b", "/a#b", "/%FF",
                                  "/%C0%AF", "/?a=%", "/?a=%FF", "/?%FF=a"}) {
    CAPTURE(target);
    CHECK(is_invalid(Target::parse(target), "Invalid URL"));
  }
}

TEST_CASE("routes: each is reached by its own path, and has a name of its own") {
  std::set<std::string_view> names;
  for (const auto& route : rest::routes()) {
    Strings segments;
    for (const auto part : text::split(route.path.substr(1), '/')) {
      segments.emplace_back(part.starts_with('{') ? "x" : part);
    }
    CAPTURE(route.name);
    CHECK(rest::match_route(route.method, segments).route == &route);
    CHECK(names.insert(route.name).second);
  }
}

TEST_CASE("routes: each needs a privilege, but for the one that gives tokens") {
  using enum access::Privilege;
  for (const auto& route : rest::routes()) {
    CAPTURE(route.name);
    CHECK((route.needs == none) == (route.path == "/v1/oauth/tokens"));
    if (route.needs != none) CHECK((route.needs == see || route.needs == read) == route.only_reads());
  }
}

TEST_CASE("routes: placeholders bind, even to words of the protocol") {
  const auto found = match("POST", "/v1/lake/namespaces/tables%1Fb/tables/rename");
  REQUIRE(found.route != nullptr);
  CHECK(found.route->name == "commit_table");
  CHECK(found.route->effect == rest::Effect::commit);
  CHECK(found.prefix == "lake");
  CHECK(found.subject.ns.levels == Strings{"tables", "b"});
  CHECK(found.subject.name == "rename");
}

TEST_CASE("routes: HEAD has its own route or takes that of GET") {
  CHECK(route_name("HEAD", "/v1/lake/namespaces/db/tables/t") == "table_exists");
  CHECK(route_name("HEAD", "/v1/lake/namespaces/db/tables") == "list_tables");
  CHECK(route_name("HEAD", "/v1/lake/tables/rename") == "none");
}

TEST_CASE("routes: a wrong method is told from a wrong path") {
  const auto wrong_method = match("PATCH", "/v1/lake/namespaces");
  CHECK(wrong_method.route == nullptr);
  CHECK(std::ranges::count(wrong_method.allowed_methods, "POST") == 1);
  for (const auto& target : Texts{"/", "/v1", "/v2/config", "/v1/config/nonsense", "/v1/lake/Namespaces"}) {
    CAPTURE(target);
    CHECK(route_name("GET", target) == "none");
    CHECK(match("GET", target).allowed_methods.empty());
  }
}

TEST_CASE("names: any letter case is stored in lower case") {
  CHECK(must(catalog::new_name(table({"Sales"}, "Orders_2"))).text() == "sales.orders_2");
  CHECK(must(catalog::stored_name(table({"Old-Sales"}, "A b"))).text() == "old-sales.a b");
}

TEST_CASE("names: one that the metastore could mistake for another is missing") {
  for (const auto& name :
       Texts{"", " a", "a ", "a'b", "a\"b", "a\\b", "@hive#a", "é", "a\0"s, repeat("a", 257)}) {
    CAPTURE(name);
    CHECK(fails(catalog::stored_name(catalog::Namespace{{name}}), ErrorKind::no_such_namespace));
    CHECK(fails(catalog::stored_name(table({"db"}, name)), ErrorKind::no_such_table));
    CHECK(fails(catalog::stored_name(table({name}, "t")), ErrorKind::no_such_table));
  }
  // Only after this error does Java go on to read `files` as a metadata table of `Db.t`.
  CHECK(fails(catalog::stored_name(table({"Db", "t"}, "files")), ErrorKind::no_such_table, "Db.t.files"));
}

TEST_CASE("names: a new one can be locked and addressed, in one level") {
  CHECK(succeeds(catalog::new_name(catalog::Namespace{{repeat("a", 128)}})));
  for (const auto& name : Texts{"", "a'b", "a\\b", " a", "@a", "..", "é", repeat("a", 129)}) {
    CAPTURE(name);
    CHECK(is_invalid(catalog::new_name(catalog::Namespace{{name}}), "Invalid namespace name"));
    CHECK(is_invalid(catalog::new_name(table({"db"}, name)), "Invalid table name"));
  }
  CHECK(is_invalid(catalog::new_name(catalog::Namespace{{"a", "b"}}), "one level"));
  CHECK(is_invalid(catalog::new_name(catalog::Namespace{}), "one level"));
  CHECK(fails(catalog::new_name(table({"a", "b"}, "t")), ErrorKind::no_such_namespace));
}

TEST_CASE("errors: each error kind has the status and type that clients act on") {
  struct Row {
    ErrorKind kind;
    unsigned status;
    std::string type;
  };
  for (const auto& row : Rows<Row>{{ErrorKind::invalid, 400, "BadRequestException"},
                                   {ErrorKind::damaged_file, 400, "ValidationException"},
                                   {ErrorKind::forbidden, 403, "ForbiddenException"},
                                   {ErrorKind::no_such_catalog, 404, "NoSuchWarehouseException"},
                                   {ErrorKind::no_such_namespace, 404, "NoSuchNamespaceException"},
                                   {ErrorKind::no_such_table, 404, "NoSuchTableException"},
                                   {ErrorKind::no_such_file, 404, "NotFoundException"},
                                   {ErrorKind::unsupported, 406, "UnsupportedOperationException"},
                                   {ErrorKind::already_exists, 409, "AlreadyExistsException"},
                                   {ErrorKind::namespace_not_empty, 409, "NamespaceNotEmptyException"},
                                   {ErrorKind::conflict, 409, "CommitFailedException"},
                                   {ErrorKind::lost_race, 409, "CommitFailedException"},
                                   {ErrorKind::unprocessable, 422, "UnprocessableEntityException"},
                                   {ErrorKind::outcome_unknown, 500, "CommitStateUnknownException"},
                                   {ErrorKind::internal, 500, "InternalServerError"},
                                   {ErrorKind::overloaded, 503, "ServiceUnavailableException"},
                                   {ErrorKind::unavailable, 503, "ServiceUnavailableException"}}) {
    const auto response = rest::error_response({.kind = row.kind, .message = "why"});
    CHECK(response.status == row.status);
    CHECK(has(std::string(response.body.shared_text()),
              fill(R"({"error/code":%,"error/type":"%","error/message":"why"})",
                   {std::to_string(row.status), row.type})));
    // Java sends a commit again when it sees this header.
    const bool invites_retry = std::ranges::any_of(
        response.headers, [](const auto& header) { return header.first == "Retry-After"; });
    CHECK(invites_retry == (row.kind == ErrorKind::overloaded));
  }
}

TEST_CASE("errors: the body is short and valid JSON, whatever the message quotes") {
  CHECK(has(std::string(rest::refusal_response(413, "\xFF\"").body.shared_text()),
            R"({"error/code":413,"error/message":"\uFFFD\""})"));
  const std::string body(
      rest::error_response({.kind = ErrorKind::invalid, .message = repeat("€", 100'000)}).body.shared_text());
  CHECK(body.size() < 5000);
  CHECK(has(body, R"({"error/code":400})"));
}

TEST_CASE("names: a default folder is one segment that no other name gets") {
  const auto suffix = "-" + repeat("0a", 16);
  CHECK(catalog::folder_name_for("page-views_2") == "page-views_2");
  CHECK(catalog::folder_name_for("../a.db") == "=2e=2e=2fa=2edb");
  CHECK(catalog::folder_name_for("=2e") == "=3d2e");
  CHECK(catalog::without_unique_suffix("page-views" + suffix) == "page-views");
  CHECK(catalog::without_unique_suffix("sales-20260101") == "sales-20260101");
  CHECK(catalog::folder_name_for("a" + suffix) == "a=2d" + suffix.substr(1));
  const auto long_folder = catalog::folder_name_for(repeat("/", 128));
  CHECK(long_folder.size() + suffix.size() <= 255);
  CHECK(long_folder != catalog::folder_name_for(repeat("/", 127) + "."));
  for (const auto* name : {"page-views_2", "../a.db", "=2e", "a b+c"}) {
    CHECK(catalog::name_in_folder(catalog::folder_name_for(name)) == name);
  }
  for (const auto* other : {"v1.2", "dt=1", "=61", "a+b"}) CHECK(catalog::name_in_folder(other) == other);
  CHECK_FALSE(catalog::name_in_folder(long_folder));
}

}  // namespace
}  // namespace verglas::test
