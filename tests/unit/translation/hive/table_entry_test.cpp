// A table's entry: its parameters, its columns, and what is given up when the metastore refuses it.

#include "translation/hive/table_entry.h"

#include "support/json_reader.h"
#include "support/json_writer.h"
#include "tests/unit/translation/tables.h"
#include "translation/hive/columns.h"
#include "translation/hive/concession.h"

namespace verglas::test {
namespace {

using namespace std::string_literals;
using config::RefusedColumns;
using hms::Cause;
using Columns = std::vector<hms::Column>;

/// A table and its entry, taken through commits together.
struct Mirrored {
  std::string table = sample_table();
  config::Entries settings;
  hms::Table entry = hive::new_entry({.database = "db", .table = "t"}, "me", metadata(), "first", settings);

  iceberg::TableMetadata metadata() const { return must(json::read<iceberg::TableMetadata>(table)); }
  std::string parameters() const { return json::write(entry.parameters); }

  void apply(Texts updates) {
    const auto old_properties = metadata().properties;
    table = must(update(table, all(updates)));
    entry = hive::updated_entry(entry, old_properties, metadata(), "next", settings);
  }
};

Columns columns_of(Texts fields, const hive::ColumnStyle& style = {.max_type_size = 100}) {
  return hive::columns_for(must(json::read<iceberg::Schema>(struct_of(all(fields)))), style);
}

TEST_CASE_FIXTURE(Mirrored, "entry: a new one is external and points at its file") {
  CHECK(Strings{entry.type, entry.owner, entry.location} == Strings{"EXTERNAL_TABLE", "me", "s3://lake/t"});
  CHECK(entry.formats.serde == "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
  CHECK(entry.columns == Columns{{"id", "bigint"}, {"name", "string"}, {"at", "timestamp"}});
  CHECK(entry.parameters.at("uuid") == table_uuid);
  CHECK(has(entry.parameters.at("current-schema"), R"({"schema-id":0,"fields/#":3})"));
  CHECK(has(parameters(), R"({"EXTERNAL":"TRUE","table_type":"ICEBERG","metadata_location":"first",
      "previous_metadata_location":"absent","snapshot-count":"0","current-snapshot-id":"absent",
      "default-partition-spec":"absent","default-sort-order":"absent","storage_handler":"absent"})"));
}

TEST_CASE_FIXTURE(Mirrored, "entry: summaries follow the current snapshot and the layout") {
  apply({add_snapshot(7, 1,
                      R"("summary":{"total-records":"5","total-data-files":"2","total-files-size":"90"})"),
         set_ref("main", 7), add_spec(partition(3, "day", "d")), action("set-default-spec", "spec-id", "-1"),
         add_order(1, "identity"), action("set-default-sort-order", "sort-order-id", "-1")});
  CHECK(has(parameters(), R"({"metadata_location":"next","previous_metadata_location":"first",
      "snapshot-count":"1","current-snapshot-id":"7","current-snapshot-timestamp-ms":"1007",
      "numRows":"5","numFiles":"2","totalSize":"90"})"));
  CHECK(has(entry.parameters.at("current-snapshot-summary"), R"({"total-records":"5"})"));
  CHECK(has(entry.parameters.at("default-partition-spec"), R"({"spec-id":1})"));
  CHECK(has(entry.parameters.at("default-sort-order"), R"({"order-id":1})"));

  apply({action("remove-snapshot-ref", "ref-name", R"("main")"), action("set-default-spec", "spec-id", "0"),
         action("set-default-sort-order", "sort-order-id", "0")});
  CHECK(has(parameters(), R"({"current-snapshot-id":"absent","current-snapshot-summary":"absent",
      "default-partition-spec":"absent","default-sort-order":"absent"})"));
}

TEST_CASE_FIXTURE(Mirrored,
                  "entry: properties are mirrored whole or not at all, beside other writers' keys") {
  entry.parameters["theirs"] = "kept";
  settings.max_value_size = 5;
  apply({set_property("a", "12345"), set_property("b", "1"), set_property("gc.enabled", "false"),
         set_property("nul", "\0"s)});
  CHECK(has(parameters(),
            R"({"a":"12345","b":"1","external.table.purge":"false","gc.enabled":"absent","nul":"absent"})"));
  apply({set_property("a", "123456"), action("remove-properties", "removals", R"(["b"])")});
  CHECK(has(parameters(), R"({"a":"absent","b":"absent","theirs":"kept","current-schema":"absent",
                              "table_type":"ICEBERG"})"));
}

TEST_CASE_FIXTURE(Mirrored, "entry: no property sets or removes a parameter that says what the entry is") {
  entry.parameters["verglas.mark"] = "ours";
  apply({set_property("a", "1")});
  apply({set_property("a", "1")});
  const auto before = parameters();
  for (const auto& key :
       Texts{"metadata_location", "METADATA_LOCATION ", "previous_metadata_location", "table_type",
             "EXTERNAL", "external", "storage_handler", "transactional", "verglas.mark", "uuid"}) {
    CAPTURE(key);
    apply({set_property(key, "forged")});
    CHECK(parameters() == before);
    apply({action("remove-properties", "removals", json::write(Strings{key}))});
    CHECK(parameters() == before);
  }
}

TEST_CASE_FIXTURE(Mirrored, "entry: formats and the handler change only when a commit asks") {
  entry.formats.serde = "Theirs";
  entry.parameters["storage_handler"] = "Theirs";
  apply({set_property("a", "1")});
  CHECK(entry.formats.serde == "Theirs");
  CHECK(entry.parameters.at("storage_handler") == "Theirs");
  apply({set_property("engine.hive.enabled", "TRUE")});
  CHECK(entry.formats.serde == "org.apache.iceberg.mr.hive.HiveIcebergSerDe");
  CHECK(entry.formats == hive::new_entry({}, "", must(json::read<iceberg::TableMetadata>(sample_table())),
                                         "f", {.hive_engine = true})
                             .formats);
  apply({set_property("engine.hive.enabled", "false")});
  CHECK_FALSE(entry.parameters.contains("storage_handler"));
}

TEST_CASE("entry: Iceberg tables and managed tables are told from others") {
  CHECK(hive::is_iceberg_table({.parameters = {{"table_type", "iceberg"}}}));
  CHECK_FALSE(hive::is_iceberg_table({.parameters = {{"table_type", "ICEBERG-VIEW"}}}));
  CHECK_FALSE(hive::is_iceberg_table({.parameters = {{"metadata_location", "f"}}}));
  for (const auto& entry :
       Rows<hms::Table>{{.type = "MANAGED_TABLE", .parameters = {{"EXTERNAL", "TRUE"}}},
                        {.type = "EXTERNAL_TABLE"},
                        {.type = "EXTERNAL_TABLE",
                         .parameters = {{"EXTERNAL", "TRUE"}, {"TRANSLATED_TO_EXTERNAL", "TRUE"}}}}) {
    CHECK(hive::is_managed(entry));
    CHECK_FALSE(hive::is_managed(hive::as_external(entry)));
  }
}

TEST_CASE("columns: every Iceberg type has one that Hive can parse") {
  for (const auto& [type, hive_type] : Pairs{
           {"boolean", "boolean"},
           {"int", "int"},
           {"float", "float"},
           {"double", "double"},
           {"date", "date"},
           {"time", "string"},
           {"uuid", "string"},
           {"fixed[3]", "binary"},
           {"variant", "binary"},
           {"geometry", "binary"},
           {"unknown", "void"},
           {"timestamptz", "timestamp"},
           {"timestamp_ns", "timestamp"},
           {"decimal(9, 2)", "decimal(9,2)"},
           {"decimal(2, 9)", "string"},
           {map_of(2, "string", 3, list_of(4, "long")), "map<string,array<bigint>>"},
           {struct_of(all({field(2, "a:b,<é😀", "int"), field(3, "", "int")})), "struct<a_b__é_:int,_:int>"},
           {struct_of(field(2, repeat("n", 100), "int")), "string"}}) {
    CHECK(columns_of({field(1, "c", type)}).at(0).type == hive_type);
  }
}

TEST_CASE_FIXTURE(Mirrored, "columns: an entry that has Hive 3's zoned timestamps keeps them") {
  entry.columns.at(2).type = "timestamp with local time zone";
  apply({add_schema(field(4, "l", list_of(5, "timestamptz"))),
         action("set-current-schema", "schema-id", "-1")});
  CHECK(entry.columns.at(0).type == "array<timestamp with local time zone>");
}

TEST_CASE("columns: names are made distinct, and comments made to fit") {
  CHECK(
      columns_of({field(1, "A", "int"), field(2, "a_2", "int"), field(3, "a", "int"), field(4, "", "int")}) ==
      Columns{{"a", "int"}, {"a_2", "int"}, {"a_2_2", "int"}, {"_3", "int"}});
  const auto documented = field(1, "c", "int", fill(R"("doc":"\u0000%")", {repeat("é", 200)}));
  CHECK(columns_of({documented}).at(0).comment.value() == " " + repeat("é", 127));
}

TEST_CASE("columns: names stay distinct once the metastore has lower-cased letters beyond ASCII") {
  CHECK(columns_of({field(1, "é", "int"), field(2, "É", "int")}) == Columns{{"é", "int"}, {"é_1", "int"}});
}

const hms::Table stored{.columns = {{"a", "int"}}, .parameters = {{"old", "é"}}};
const hms::Table wanted{.columns = {{"a", "string", "é"}},
                        .parameters = {{"metadata_location", "/é"},
                                       {"old", "é"},
                                       {"new", "é"},
                                       {"long", repeat("x", 4001)},
                                       {"plain", "x"}}};

TEST_CASE("concessions: each cause gives up only what could have been at fault") {
  const auto after = [](Cause cause, RefusedColumns policy = RefusedColumns::keep_old) {
    return hive::concede(wanted, stored, cause, policy).value().entry;
  };
  CHECK(after(Cause::value_refused).parameters ==
        Properties{{"metadata_location", "/é"}, {"old", "é"}, {"plain", "x"}});
  CHECK(after(Cause::value_refused).columns == Columns{{"a", "string"}});
  CHECK(after(Cause::incompatible_columns).columns == stored.columns);
  CHECK(after(Cause::incompatible_columns).parameters == wanted.parameters);
  CHECK(after(Cause::incompatible_columns, RefusedColumns::replace).columns.empty());
  CHECK(after(Cause::unparsable_columns).columns.empty());
  for (const auto cause : {Cause::no_reply, Cause::modified, Cause::invalid, Cause::failed}) {
    CHECK_FALSE(hive::concede(wanted, stored, cause, RefusedColumns::replace).has_value());
  }
}

TEST_CASE("concessions: whatever the order of refusals, they end soon and keep the pointer") {
  const std::vector causes{Cause::value_refused, Cause::incompatible_columns, Cause::unparsable_columns};
  const std::vector<Columns> choices{{}, stored.columns, wanted.columns, {{"é", "int"}}, {{"ü", "int", "é"}}};
  Dice dice;
  for (int round = 0; round < 300; ++round) {
    const hms::Table present{.columns = choices[dice.below(choices.size())]};
    hms::Table entry{.columns = choices[dice.below(choices.size())], .parameters = wanted.parameters};
    const auto policy = round % 2 == 0 ? RefusedColumns::keep_old : RefusedColumns::replace;
    int concessions = 0;
    for (int refusal = 0; refusal < 30; ++refusal) {
      if (const auto next = hive::concede(entry, present, causes[dice.below(causes.size())], policy)) {
        entry = next->entry;
        ++concessions;
      }
    }
    REQUIRE(concessions <= 3);
    REQUIRE(hive::pointer_of(entry) == "/é");
  }
}

}  // namespace
}  // namespace verglas::test
