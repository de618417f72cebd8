// The integration tests provoke these messages from each real metastore. The tests here check which wording
// wins when several match.

#include "hms_client/rpc/messages.h"

#include "tests/unit/helpers.h"

namespace verglas::test {
namespace {

using hms::CallErrorKind;

TEST_CASE("messages: the most specific wording decides") {
  for (const auto& [message, cause] : Rows<std::pair<std::string_view, CallErrorKind>>{
           {"Put request failed : UPDATE TABLE_PARAMS", CallErrorKind::statement_failed},
           {"Put request failed : UPDATE TABLE_PARAMS. Lock wait timeout exceeded", CallErrorKind::failed},
           {"Put request failed : INSERT. ERROR: value too long for type", CallErrorKind::value_refused},
           {R"(Attempt to store value "Permission denied" in column)", CallErrorKind::value_refused},
           {R"(Error executing SQL query "UPDATE "TABLE_PARAMS" SET)", CallErrorKind::condition_failed},
           {R"(UPDATE "TABLE_PARAMS" SET: Comparisons between 'CLOB (UCS_BASIC)')",
            CallErrorKind::parameters_are_clob},
           {"java.security.AccessControlException: Permission denied: user=etl", CallErrorKind::denied},
           {"An external table's location should not be located within managed", CallErrorKind::invalid},
           {"Alter table in REMOTE database is not allowed", CallErrorKind::failed},
           {"Alter table in REMOTE database sales is not allowed", CallErrorKind::invalid},
           {"Unable to change partition or table. Database sales does not exist", CallErrorKind::failed},
           {"Something new", CallErrorKind::no_such_object}}) {
    CAPTURE(message);
    CHECK(hms::cause_in(message, CallErrorKind::no_such_object) == cause);
  }
}

TEST_CASE("messages: a database whose lookup failed is not taken for a missing one") {
  CHECK(hms::reports_failed_lookup("The metastore answered: sales: Communications link failure", "sales"));
  CHECK(
      hms::reports_failed_lookup("database hive.sales: objectstore - Connection is not available", "sales"));
  CHECK_FALSE(hms::reports_failed_lookup("The metastore answered: sales", "sales"));
  CHECK_FALSE(
      hms::reports_failed_lookup("The metastore answered: hive.sales: There is no database named", "sales"));
}

}  // namespace
}  // namespace verglas::test
