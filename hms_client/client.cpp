#include "hms_client/client.h"

#include <array>
#include <atomic>

#include <Metastore.h>

#include "hms_client/convert.h"
#include "hms_client/pool.h"
#include "support/text.h"

namespace verglas::hms {
namespace {

using Thrift = wire::MetastoreClient;

/// Without it, Hive 3 and 4 fail to read such a table, where we only want to see that it is not ours.
constexpr std::int32_t knows_insert_only_tables = 2;
constexpr std::int16_t no_limit = -1;

enum class Effect : std::uint8_t {
  none,
  repeatable,  ///< It has one, but twice is the same as once, and it must not wait behind writes.
  write,
};

struct Method {
  std::string_view name;
  Effect effect;
};

constexpr std::array<Method, 16> methods{{
    {"get_all_databases", Effect::none},
    {"get_database", Effect::none},
    {"create_database", Effect::write},
    {"alter_database", Effect::write},
    {"drop_database", Effect::write},
    {"get_table_names_by_filter", Effect::none},
    {"get_table", Effect::none},
    {"create_table", Effect::write},
    {"alter_table", Effect::write},
    {"drop_table", Effect::write},
    {"lock", Effect::write},
    {"check_lock", Effect::write},
    {"heartbeat", Effect::repeatable},
    {"unlock", Effect::repeatable},
    {"show_locks", Effect::none},
    {"get_config_value", Effect::none},
}};

/// A row of `methods`, found while compiling.
struct MethodIndex {
  std::size_t value = 0;

  consteval MethodIndex(const char* name) {  // NOLINT(google-explicit-constructor)
    while (methods.at(value).name != name) ++value;
  }
};

class MethodMetrics {
 public:
  MethodMetrics(const std::string& catalog, const std::string& method)
      : seconds_(metrics::latency("verglas_hms_call_duration_seconds",
                                  "Time for a metastore call, with the wait for a connection.",
                                  {{"catalog", catalog}, {"method", method}})),
        ok_(outcome(catalog, method, "ok")),
        error_(outcome(catalog, method, "error")),
        unanswered_(outcome(catalog, method, "unanswered")) {}

  void record(const Reply<void>& reply, Clock::time_point start) {
    seconds_.Observe(seconds_since(start));
    if (reply) return ok_.Increment();
    (reply.error().is_answer() ? error_ : unanswered_).Increment();
  }

 private:
  static metrics::Counter& outcome(const std::string& catalog, const std::string& method, const char* name) {
    return metrics::counter("verglas_hms_calls_total", "Metastore calls, by how they ended.",
                            {{"catalog", catalog}, {"method", method}, {"outcome", name}});
  }

  metrics::Histogram& seconds_;
  metrics::Counter& ok_;
  metrics::Counter& error_;
  metrics::Counter& unanswered_;
};

wire::LockId to_wire(LockId id) {
  wire::LockId request;
  request.id = static_cast<std::int64_t>(id);
  return request;
}

LockStatus status_of(const auto& lock) {
  return {.id = LockId{lock.id}, .acquired = lock.state == wire::LockState::ACQUIRED};
}

wire::Context alter_context(const std::optional<Expected>& expected) {
  wire::Context context;
  context.properties["DO_NOT_UPDATE_STATS"] = "true";
  if (expected) {
    context.properties["expected_parameter_key"] = expected->key;
    context.properties["expected_parameter_value"] = expected->value;
  }
  return context;
}

bool is_missing(const Reply<void>& reply) { return !reply && reply.error().cause == Cause::no_such_object; }

}  // namespace

class Client::Calls {
 public:
  Calls(const config::Metastore& settings, const std::string& catalog)
      : pool_(settings, catalog), timeout_(settings.timeout) {
    for (const auto& method : methods) metrics_.emplace_back(catalog, std::string(method.name));
  }

  Reply<void> run(MethodIndex method, const Call& call) {
    return with_connection(method, [&](Connection& connection) { return connection.run(call); });
  }

  Reply<void> with_connection(MethodIndex method, const std::function<Reply<void>(Connection&)>& use) {
    const bool is_write = methods.at(method.value).effect == Effect::write;
    const auto share = is_write ? Pool::Share::limited : Pool::Share::whole;
    const auto start = Clock::now();
    auto reply = pool_.borrow(share, use);
    if (!reply && reply.error().cause == Cause::no_reply) {
      pool_.close_idle();
      const bool was_cut = Clock::now() - start < timeout_;  // A metastore that is slow needs no more load.
      if (was_cut && !is_write) reply = pool_.borrow(share, use);
    }
    last_answer_ = reply || reply.error().is_answer() ? Clock::now() : never;
    metrics_[method.value].record(reply, start);
    return reply;
  }

  bool answered_within(Duration period) const { return last_answer_.load() > Clock::now() - period; }

 private:
  static constexpr auto never = Clock::time_point::min();

  Pool pool_;
  Duration timeout_;
  std::vector<MethodMetrics> metrics_;
  std::atomic<Clock::time_point> last_answer_ = never;
};

Client::Client(const config::Metastore& settings, const std::string& catalog)
    : calls_(std::make_unique<Calls>(settings, catalog)) {}

Client::~Client() = default;

Reply<std::vector<std::string>> Client::list_databases() {
  std::vector<std::string> names;
  TRY(calls_->run("get_all_databases", [&](Thrift& hms) { hms.get_all_databases(names); }));
  return names;
}

Reply<std::optional<Database>> Client::get_database(const std::string& name) {
  std::optional<Database> found;
  const auto reply = calls_->run("get_database", [&](Thrift& hms) {
    wire::Database database;
    hms.get_database(database, name);
    found = from_wire(std::move(database));
  });
  if (!is_missing(reply)) TRY(reply);
  return found;
}

Reply<void> Client::create_database(const Database& database) {
  return calls_->run("create_database", [&](Thrift& hms) { hms.create_database(to_wire(database)); });
}

Reply<void> Client::alter_database(const Database& database) {
  return calls_->run("alter_database",
                     [&](Thrift& hms) { hms.alter_database(database.name, to_wire(database)); });
}

Reply<void> Client::drop_database(const std::string& name) {
  return calls_->run("drop_database",
                     [&](Thrift& hms) { hms.drop_database(name, /*delete_data=*/false, /*cascade=*/false); });
}

Reply<std::vector<std::string>> Client::find_tables(const std::string& database, std::string_view key,
                                                    std::span<const std::string_view> values) {
  std::vector<std::string> terms;
  for (const auto value : values) {
    // `=` fails where the parameters' column is a CLOB.
    terms.push_back(fmt::format(R"(hive_filter_field_params__{} like "{}")", key, value));
  }
  std::vector<std::string> names;
  const auto reply = calls_->run("get_table_names_by_filter", [&](Thrift& hms) {
    hms.get_table_names_by_filter(names, database, text::join(terms, " or "), no_limit);
  });
  if (!is_missing(reply)) TRY(reply);
  return names;
}

Reply<std::optional<Table>> Client::get_table(const TableName& name) {
  wire::TableRequest request;
  request.database = name.database;
  request.table = name.table;
  request.capabilities.values = {knows_insert_only_tables};
  std::optional<Table> found;
  const auto reply = calls_->run("get_table", [&](Thrift& hms) {
    wire::TableResponse response;
    hms.get_table_req(response, request);
    found = from_wire(std::move(response.table));
  });
  if (!is_missing(reply)) TRY(reply);
  return found;
}

Reply<void> Client::create_table(const Table& table) {
  return calls_->run("create_table", [&](Thrift& hms) { hms.create_table(to_wire(table)); });
}

Reply<void> Client::alter_table(const TableName& name, const Table& table,
                                const std::optional<Expected>& expected) {
  const Call alter = [&](Thrift& hms) {
    hms.alter_table_with_environment_context(name.database, name.table, to_wire(table),
                                             alter_context(expected));
  };
  return calls_->with_connection("alter_table", [&](Connection& connection) {
    auto reply = connection.run(alter);
    const bool failed_column_check = !reply && (reply.error().cause == Cause::incompatible_columns ||
                                                reply.error().cause == Cause::unparsable_columns);
    if (!failed_column_check) return reply;
    if (connection.lift_column_check()) return connection.run(alter);
    // The connection broke before it was known whether the check can be lifted.
    if (!connection.usable()) reply.error().cause = Cause::failed;
    return reply;
  });
}

Reply<void> Client::send_doomed_alter(const Table& table, const Expected& expected) {
  auto doomed = to_wire(table);
  auto& key = doomed.partition_keys.emplace_back();
  key.__set_name("verglas_probe");
  key.__set_type("string");
  doomed.__isset.partition_keys = true;
  return calls_->run("alter_table", [&](Thrift& hms) {
    hms.alter_table_with_environment_context(doomed.database, doomed.name, doomed, alter_context(expected));
  });
}

Reply<void> Client::drop_table(const TableName& name) {
  return calls_->run("drop_table",
                     [&](Thrift& hms) { hms.drop_table(name.database, name.table, /*delete_data=*/false); });
}

Reply<LockStatus> Client::lock(std::span<const TableName> tables, const LockOwner& owner) {
  wire::LockRequest request;
  request.user = owner.user;
  request.host = owner.host;
  request.agent = owner.agent;
  for (const auto& name : tables) {
    auto& component = request.components.emplace_back();
    component.type = wire::LockType::EXCLUSIVE;
    component.level = wire::LockLevel::TABLE;
    component.operation = wire::Operation::NO_TRANSACTION;
    component.database = name.database;
    component.table = name.table;
  }
  wire::LockResponse response;
  TRY(calls_->run("lock", [&](Thrift& hms) { hms.lock(response, request); }));
  return status_of(response);
}

Reply<LockStatus> Client::check_lock(LockId id) {
  wire::LockResponse response;
  TRY(calls_->run("check_lock", [&](Thrift& hms) { hms.check_lock(response, to_wire(id)); }));
  return status_of(response);
}

Reply<void> Client::heartbeat(LockId id) {
  return calls_->run("heartbeat", [&](Thrift& hms) { hms.heartbeat(to_wire(id)); });
}

Reply<void> Client::unlock(LockId id) {
  const auto reply = calls_->run("unlock", [&](Thrift& hms) { hms.unlock(to_wire(id)); });
  return is_missing(reply) ? Reply<void>() : reply;
}

Reply<std::vector<LockStatus>> Client::show_locks(const TableName& table) {
  wire::LocksRequest request;
  request.database = table.database;
  request.table = table.table;
  wire::LocksResponse response;
  TRY(calls_->run("show_locks", [&](Thrift& hms) { hms.show_locks(response, request); }));
  std::vector<LockStatus> locks;
  for (const auto& lock : response.locks) {
    locks.emplace_back(status_of(lock)).owner = {.user = lock.user, .host = lock.host, .agent = lock.agent};
  }
  return locks;
}

Reply<std::string> Client::setting(const std::string& name) {
  std::string value;
  TRY(calls_->run("get_config_value", [&](Thrift& hms) { hms.get_config_value(value, name, ""); }));
  return value;
}

bool Client::answered_within(Duration period) const { return calls_->answered_within(period); }

}  // namespace verglas::hms
