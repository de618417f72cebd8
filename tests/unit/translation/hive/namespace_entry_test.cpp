#include "translation/hive/namespace_entry.h"

#include "tests/unit/helpers.h"

namespace verglas::test {
namespace {

using namespace std::string_literals;

const std::string owner = "hive.metastore.database.owner";
const std::string owner_type = "hive.metastore.database.owner-type";

TEST_CASE("namespace: four properties are fields of the database, and the rest its parameters") {
  const Properties properties{
      {"comment", "c"}, {"location", "/l"}, {owner, "ops"}, {owner_type, "GROUP"}, {"k", "v"}};
  const auto database = must(hive::with_properties({.name = "db"}, properties));
  CHECK(Strings{database.description.value(), database.location.value(), database.owner.value()} ==
        Strings{"c", "/l", "ops"});
  CHECK(database.owner_type == hms::OwnerType::group);
  CHECK(database.parameters == Properties{{"k", "v"}});
  CHECK(hive::properties_of(database) == properties);
  CHECK(hive::properties_of(must(hive::with_properties(database, {}))).empty());
}

TEST_CASE("namespace: an owner type from a newer Hive is not shown") {
  CHECK(hive::properties_of({.owner = "ops", .owner_type = hms::OwnerType{9}}) == Properties{{owner, "ops"}});
}

TEST_CASE("namespace: an owner that PyIceberg stored as a parameter moves only when it changes") {
  const hms::Database stored{.parameters = {{owner, "py"}}};
  const auto kept = must(hive::with_properties(stored, {{owner, "py"}}));
  CHECK(kept.parameters == stored.parameters);
  CHECK_FALSE(kept.owner.has_value());
  const auto moved = must(hive::with_properties(stored, {{owner, "java"}}));
  CHECK(moved.parameters.empty());
  CHECK(moved.owner == "java");
}

TEST_CASE("namespace: what the metastore cannot store is refused, unless it is there already") {
  CHECK(succeeds(hive::with_properties({}, {{repeat("é", 180), repeat("é", 4000)}})));
  CHECK(is_invalid(hive::with_properties({}, {{repeat("k", 181), "v"}}), "at most 180"));
  CHECK(is_invalid(hive::with_properties({}, {{"k", "\0"s}}), "no NUL"));
  CHECK(is_invalid(hive::with_properties({}, {{owner, repeat("o", 129)}}), "at most 128"));
  CHECK(is_invalid(hive::with_properties({}, {{owner_type, "USER"}}), "needs"));
  CHECK(is_invalid(hive::with_properties({}, {{owner, "o"}, {owner_type, "TEAM"}}), "USER, ROLE or GROUP"));
  const Properties oversized{{"k", repeat("v", 4001)}};
  CHECK(is_invalid(hive::with_properties({}, oversized), "at most 4000"));
  CHECK(succeeds(hive::with_properties({.parameters = oversized}, oversized)));
}

}  // namespace
}  // namespace verglas::test
