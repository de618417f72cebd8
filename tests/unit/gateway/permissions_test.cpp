// Tests which privileges grants give.

#include "tests/unit/gateway/permissions.h"

#include <algorithm>

#include "tests/unit/config/loading.h"

namespace verglas::test {
namespace {

using access::CallerPermissions;
using access::Privilege;

CallerPermissions permissions_of_ann(const std::vector<config::Grant>& grants) {
  return {caller("ann", {"staff"}), grants, nullptr, /*is_engine=*/false, /*now_ms=*/0};
}

std::string granted(const std::string& grants, std::string_view name) {
  return privileges(permissions_of_ann(grants_of(grants)), name);
}

TEST_CASE("grants: which privileges each grant gives") {
  for (const auto& [allowed, held] : Pairs{{"read", "see read"},
                                           {"write", "see read write alter"},
                                           {"create", "see create"},
                                           {"drop", "see drop"},
                                           {"read, drop", "see read drop rename"}}) {
    CHECK(granted("{to: '*', allow: [" + allowed + "], tables: '*'}", "sales.orders") == held);
  }
}

TEST_CASE("grants: a deny wins, and one of read hides") {
  const std::string all = "{to: 'user:ann', allow: [write, create, drop], tables: sales.orders}";
  for (const auto& [denied, held] : Pairs{{"write", "see read create drop rename"},
                                          {"create, drop", "see read write alter"},
                                          {"read", ""}}) {
    const auto deny = "{to: 'group:staff', deny: [" + denied + "], tables: '*'}";
    CHECK(granted(fill("%, %", {all, deny}), "sales.orders") == held);
    CHECK(granted(fill("%, %", {deny, all}), "sales.orders") == held);
  }
}

TEST_CASE("grants: a user is not a group, and its letter case counts") {
  for (const auto& to : Texts{"user:staff", "group:ann", "user:Ann", "user:an", "group:staff?"}) {
    CHECK(granted("{to: '" + to + "', allow: read, tables: '*'}", "sales.orders").empty());
  }
  CHECK(granted("{to: 'GROUP:st*', allow: read, tables: 'SALES.Ord*'}", "sales.orders") == "see read");
}

const std::string read_everything = "{to: '*', allow: read, tables: '*'}, ";

TEST_CASE("grants: a deny applies under any spelling of a name, and an allow only under its own") {
  const auto reads = [](const std::string& grants, const std::string& user, const std::string& group) {
    const auto rules = grants_of(grants);
    return !privileges({caller(user, {group}), rules, nullptr, /*is_engine=*/false, /*now_ms=*/0}, "a.b")
                .empty();
  };
  for (const auto& [to, name] : Pairs{{"user:bob", "Bob"},
                                      {"user:B?B", "bob"},
                                      {"group:contractors", "/contractors"},
                                      {"group:contractors", "/Company/Contractors"},
                                      {"group:/contractors", "contractors"},
                                      {"group:/company/contractors", "contractors"}}) {
    CAPTURE(name);
    CHECK_FALSE(reads(read_everything + "{to: '" + to + "', deny: read, tables: '*'}", name, name));
    CHECK(
        reads(read_everything + "{to: '" + to + "', deny: read, tables: '*'}", "ann", "partner/contractors"));
    CHECK_FALSE(reads("{to: '" + to + "', allow: read, tables: '*'}", name, name));
  }
}

TEST_CASE("grants: a caller whose groups are unknown is under every deny for a group that it could be in") {
  const auto decision = [](const std::string& more, const std::string& prefix) {
    const auto grants = grants_of(read_everything + more);
    const auto ann =
        must(access::scoped_caller({.user = "ann", .has_unknown_groups = true}, {.prefix = prefix}));
    const auto found = CallerPermissions(ann, grants, nullptr, /*is_engine=*/true, /*now_ms=*/0)
                           .decide(Privilege::read, target("a.b"))
                           .for_others;
    return found.allows() ? "allowed" : found.reason();
  };
  CHECK(text::contains(decision("{to: 'group:x', deny: read, tables: 'a.*'}", ""),
                       "grants[1] could deny it to one of"));
  CHECK(decision("{to: 'group:x', deny: read, tables: 'b.*'}", "") == "allowed");
  CHECK(decision("{to: 'user:bob', deny: read, tables: '*'}", "") == "allowed");
  CHECK(decision("{to: 'user:ann', deny: read, tables: '*'}", "") == "catalogs.lake.grants[1] denies it");
  CHECK(decision("{to: 'group:x', deny: read, tables: '*'}", "partner/") == "allowed");
  for (const auto& group : Texts{"partner/x", "p*", "*"}) {
    CHECK(text::contains(decision("{to: 'group:" + group + "', deny: read, tables: '*'}", "partner/"),
                         "missing_groups"));
  }
}

TEST_CASE("grants: any grant reveals its namespace, and only one on all of it changes the namespace") {
  CHECK(granted("{to: '*', allow: [write, create, drop], tables: 'sales.o*'}", "sales") == "see");
  CHECK(granted("{to: '*', allow: [create], tables: 'sales.*'}", "sales") == "see create");
  CHECK(granted("{to: '*', allow: [create], tables: 'sales.*'}", "sales2").empty());
}

TEST_CASE("grants: a decision names its rule") {
  const auto grants = grants_of("{to: '*', allow: write, tables: '*'}, {to: '*', deny: write, tables: a.b}");
  const auto reason = [&](Privilege privilege, std::string_view name) {
    return permissions_of_ann(grants).decide(privilege, target(name)).for_others.reason();
  };
  CHECK(reason(Privilege::write, "a.c") == "catalogs.lake.grants[0]");
  CHECK(reason(Privilege::write, "a.b") == "catalogs.lake.grants[1] denies it");
  CHECK(reason(Privilege::drop, "a.b") == "no rule allows it");
}

config::Grant random_grant(Dice& dice) {
  const auto part = [&] { return Pattern(dice.pick({"*", "*", "a", "b", "a*", "?b"})); };
  config::Grant grant{.to = {{.name = Pattern(dice.pick({"ann", "ann", "bob"}))}},
                      .tables = {{part(), part()}}};
  auto& permissions = dice.below(4) == 0 ? grant.deny : grant.allow;
  for (auto left = 1 + dice.below(4); left > 0; --left) {
    permissions.push_back(static_cast<config::Permission>(dice.below(4)));
  }
  return grant;
}

TEST_CASE("grants: what is concluded about many tables holds for each, and order never matters") {
  using enum access::Extent;
  Dice dice;
  int whole_catalogs = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<config::Grant> grants(1 + dice.below(5));
    std::ranges::generate(grants, [&] { return random_grant(dice); });
    const std::vector reversed(grants.rbegin(), grants.rend());
    const auto permissions = permissions_of_ann(grants);
    const auto ns = dice.pick({"a", "b", "ab"});
    const auto name = ns + "." + dice.pick({"a", "b", "ab"});
    const auto held = privileges(permissions, name);

    REQUIRE(held == privileges(permissions_of_ann(reversed), name));
    REQUIRE(permissions.might_change(target(name)) == (!held.empty() && held != "see read"));
    if (!held.empty()) REQUIRE(privileges(permissions, ns).starts_with("see"));
    if (permissions.decide(Privilege::read, {.extent = tables_of_namespace, .ns = ns}).for_others.allows()) {
      REQUIRE(held.starts_with("see read"));
    }
    if (permissions.has_full_access({.extent = tables_of_catalog}, /*is_owner=*/false)) {
      REQUIRE(permissions.has_full_access(target(name), /*is_owner=*/false));
      ++whole_catalogs;
    }
  }
  CHECK(whole_catalogs > 50);
}

}  // namespace
}  // namespace verglas::test
