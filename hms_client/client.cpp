#include "hms_client/client.h"

#include <algorithm>

#include <Metastore.h>

#include "hms_client/rpc/conditional_alter.h"
#include "hms_client/rpc/convert.h"
#include "hms_client/rpc/dispatcher.h"
#include "hms_client/rpc/entry_check.h"
#include "hms_client/rpc/messages.h"
#include "support/text/text.h"

namespace verglas::hms {
namespace {

using Thrift = wire::MetastoreClient;

/// A client capability. Without it, Hive 3 and 4 refuse to return an insert-only table, and the gateway could
/// not see that the entry is not an Iceberg table.
constexpr std::int32_t knows_insert_only_tables = 2;
constexpr std::int16_t no_limit = -1;

wire::LockId to_wire(LockId id) {
  wire::LockId request;
  request.id = static_cast<std::int64_t>(id);
  return request;
}

LockStatus status_of(const wire::LockResponse& lock) {
  return {.id = LockId{lock.id}, .acquired = lock.state == wire::LockState::ACQUIRED};
}

Call list_locks(const std::optional<TableName>& table, std::vector<ListedLock>& locks) {
  return [table, &locks](Thrift& hms) {
    wire::LocksRequest request;
    if (table) {
      request.__set_database(table->database);
      request.__set_table(table->table);
    }
    wire::LocksResponse response;
    hms.show_locks(response, request);
    for (const auto& lock : response.locks) locks.push_back(from_wire(lock));
  };
}

EventLog find_event_log(Thrift& hms) {
  // Only a transactional listener is reliable. Any other writes its event after the change has committed, and
  // loses the event if the server dies in between.
  std::string listeners;
  hms.get_config_value(listeners, "hive.metastore.transactional.event.listeners", "");
  if (!text::contains(listeners, ".DbNotificationListener")) return EventLog::absent;
  try {
    wire::Catalogs catalogs;
    // This call came in the same Hive release as the lock that makes event ids unique.
    hms.get_catalogs(catalogs);
    return EventLog::exact;
  } catch (const apache::thrift::TApplicationException& error) {
    if (error.getType() != apache::thrift::TApplicationException::UNKNOWN_METHOD) throw;
    return EventLog::lossy;
  }
}

bool is_missing(const CallResult<void>& reply) {
  return !reply && reply.error().kind == CallErrorKind::no_such_object;
}

}  // namespace

Client::Client(const config::Metastore& settings, const std::string& catalog)
    : hive_catalog_{settings.catalog},
      addresses_(settings.uris.size()),
      sends_condition_(settings.commit_mode != config::CommitMode::lock),
      dispatcher_(std::make_unique<Dispatcher>(settings, catalog)) {}

Client::~Client() = default;

CallResult<std::vector<std::string>> Client::list_databases(const std::stop_token& cancel) {
  std::vector<std::string> names;
  TRY(dispatcher_->run(
      "get_all_databases",
      [&](Thrift& hms) {
        if (hive_catalog_.catalog.empty()) return hms.get_all_databases(names);
        hms.get_databases(names, hive_catalog_.name_of(""));
      },
      cancel));
  return names;
}

CallResult<std::optional<Database>> Client::get_database(const std::string& name,
                                                         const std::stop_token& cancel) {
  std::optional<Database> found;
  auto reply = dispatcher_->run(
      "get_database",
      [&](Thrift& hms) {
        wire::Database database;
        hms.get_database(database, hive_catalog_.name_of(name));
        found = from_wire(std::move(database));
      },
      cancel);
  if (is_missing(reply) && reports_failed_lookup(reply.error().message, name)) {
    reply.error().kind = CallErrorKind::failed;
  }
  if (!is_missing(reply)) TRY(reply);
  return found;
}

CallResult<void> Client::create_database(const Database& database, const WriteLimits& limits) {
  const auto send = [&](Thrift& hms) { hms.send_create_database(hive_catalog_.around(to_wire(database))); };
  return dispatcher_->write("create_database", limits, send, &Thrift::recv_create_database);
}

CallResult<void> Client::alter_database(const Database& database, const WriteLimits& limits) {
  const auto send = [&](Thrift& hms) {
    hms.send_alter_database(hive_catalog_.name_of(database.name), hive_catalog_.around(to_wire(database)));
  };
  return dispatcher_->write("alter_database", limits, send, &Thrift::recv_alter_database);
}

CallResult<void> Client::drop_database(const std::string& name, const WriteLimits& limits) {
  const auto send = [&](Thrift& hms) {
    hms.send_drop_database(hive_catalog_.name_of(name), /*delete_data=*/false, /*cascade=*/false);
  };
  return dispatcher_->write("drop_database", limits, send, &Thrift::recv_drop_database);
}

CallResult<std::vector<std::string>> Client::find_tables(const std::string& database, std::string_view key,
                                                         std::span<const std::string_view> values,
                                                         const std::stop_token& cancel) {
  std::vector<std::string> terms;
  for (const auto value : values) {
    // `=` fails where the parameters' column is a CLOB.
    terms.push_back(fmt::format(R"(hive_filter_field_params__{} like "{}")", key, value));
  }
  auto names = TRY(filter_tables(database, text::join(terms, " or "), cancel));
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

CallResult<std::vector<std::string>> Client::find_tables_of(const std::string& database,
                                                            std::string_view owner) {
  // The filter language has no way to escape these characters.
  if (owner.find_first_of(R"("'\)") != std::string_view::npos) {
    return fail(CallError{
        .kind = CallErrorKind::invalid,
        .message = "The metastore cannot search for an owner whose name has a quote or a backslash"});
  }
  return filter_tables(database, fmt::format(R"(hive_filter_field_owner__ = "{}")", owner));
}

CallResult<std::vector<std::string>> Client::filter_tables(const std::string& database,
                                                           const std::string& filter,
                                                           const std::stop_token& cancel) {
  std::vector<std::string> names;
  const auto reply = dispatcher_->run(
      "get_table_names_by_filter",
      [&](Thrift& hms) {
        hms.get_table_names_by_filter(names, hive_catalog_.name_of(database), filter, no_limit);
      },
      cancel);
  if (!is_missing(reply)) TRY(reply);
  return names;
}

CallResult<std::optional<Table>> Client::get_table(const TableName& name) {
  auto request = hive_catalog_.around(wire::TableRequest());
  request.database = name.database;
  request.table = name.table;
  request.capabilities.values = {knows_insert_only_tables};
  std::optional<Table> found;
  const auto reply = dispatcher_->run("get_table", [&](Thrift& hms) {
    wire::TableResponse response;
    hms.get_table_req(response, request);
    found = from_wire(std::move(response.table));
  });
  if (!is_missing(reply)) TRY(reply);
  return found;
}

CallResult<bool> Client::has_entry(const ExpectedEntry& expected) {
  bool matches = false;
  TRY(dispatcher_->with_connection(
      "get_table_names_by_filter", [&](Connection& connection) -> CallResult<void> {
        matches = TRY(matches_filter(connection, hive_catalog_, expected.name, filter_for(expected)));
        return {};
      }));
  return matches;
}

// The probe does not count towards an instance's health, because it can time out on a healthy one.
CallResult<bool> Client::probe_has_entry(const ExpectedEntry& expected, const std::stop_token& cancel) {
  bool matches = false;
  const auto probe = [&](Connection& connection) -> CallResult<void> {
    matches =
        TRY(matches_filter(connection, hive_catalog_, expected.name, case_sensitive_filter_for(expected)));
    return {};
  };
  TRY(dispatcher_->inspect(dispatcher_->instances.choose(/*needs_locks=*/false), probe, cancel));
  return matches;
}

CallResult<std::vector<std::string>> Client::list_tables(const std::string& database,
                                                         const std::stop_token& cancel) {
  std::vector<std::string> names;
  const auto call = [&](Thrift& hms) { hms.get_all_tables(names, hive_catalog_.name_of(database)); };
  TRY(dispatcher_->run("get_all_tables", call, cancel));
  return names;
}

CallResult<std::vector<std::string>> Client::list_views(const std::string& database) {
  std::vector<std::string> names;
  TRY(dispatcher_->run("get_tables_by_type", [&](Thrift& hms) {
    hms.get_tables_by_type(names, hive_catalog_.name_of(database), "*", std::string(view_type));
  }));
  return names;
}

CallResult<std::vector<Table>> Client::get_tables(const std::string& database,
                                                  std::span<const std::string> names,
                                                  const std::stop_token& cancel) {
  auto request = hive_catalog_.around(wire::TablesRequest());
  request.database = database;
  request.tables = {names.begin(), names.end()};
  request.capabilities.values = {knows_insert_only_tables};
  std::vector<Table> found;
  const auto call = [&](Thrift& hms) {
    wire::TablesResponse response;
    hms.get_table_objects_by_name_req(response, request);
    for (auto& table : response.tables) found.push_back(from_wire(std::move(table)));
  };
  if (const auto reply = dispatcher_->run("get_table_objects_by_name", call, cancel); !is_missing(reply)) {
    TRY(reply);
  }
  return found;
}

CallResult<std::int32_t> Client::count_partitions(const TableName& name) {
  std::int32_t count = 0;
  TRY(dispatcher_->run("get_num_partitions_by_filter", [&](Thrift& hms) {
    count = hms.get_num_partitions_by_filter(hive_catalog_.name_of(name.database), name.table, "");
  }));
  return count;
}

CallResult<std::vector<std::string>> Client::list_partitions(const TableName& name,
                                                             const std::stop_token& cancel) {
  std::vector<std::string> names;
  const auto call = [&](Thrift& hms) {
    hms.get_partition_names(names, hive_catalog_.name_of(name.database), name.table, no_limit);
  };
  // Hive 2 has one exception here, for every kind of failure, so an error never means a missing table.
  auto reply = dispatcher_->run("get_partition_names", call, cancel);
  if (is_missing(reply)) reply.error().kind = CallErrorKind::failed;
  TRY(reply);
  return names;
}

CallResult<std::vector<Partition>> Client::get_partitions(const TableName& name,
                                                          std::span<const std::string> partitions,
                                                          const std::stop_token& cancel) {
  std::vector<Partition> found;
  const auto call = [&](Thrift& hms) {
    std::vector<wire::Partition> read;
    hms.get_partitions_by_names(read, hive_catalog_.name_of(name.database), name.table,
                                {partitions.begin(), partitions.end()});
    for (auto& partition : read) found.push_back(from_wire(std::move(partition)));
  };
  if (const auto reply = dispatcher_->run("get_partitions_by_names", call, cancel); !is_missing(reply)) {
    TRY(reply);
  }
  return found;
}

CallResult<void> Client::create_table(const Table& table, const WriteLimits& limits) {
  const auto send = [&](Thrift& hms) { hms.send_create_table(hive_catalog_.around(to_wire(table))); };
  auto reply = dispatcher_->write("create_table", limits, send, &Thrift::recv_create_table);
  if (!reply && reply.error().kind == CallErrorKind::invalid &&
      reports_failed_lookup(reply.error().message, table.name.database)) {
    reply.error().kind = CallErrorKind::failed;
  }
  return reply;
}

CallResult<void> Client::alter_table(const Table& stored, const Table& entry,
                                     const ExpectedParameter& pointer, bool must_hold,
                                     const WriteLimits& limits) {
  return dispatcher_->with_connection("alter_table", [&](Connection& connection) -> CallResult<void> {
    if (!sends_condition_) {
      return send_alter(connection, hive_catalog_, stored.name, entry, std::nullopt, limits);
    }
    auto found = learn_conditional_swap(connection, stored, pointer);
    // Only the probe went unanswered, and the alter was never sent.
    if (!found && found.error().kind == CallErrorKind::no_reply) {
      found.error().kind = CallErrorKind::swap_not_enforced;
    }
    if (!found) return fail(found.error());
    if (must_hold && *found != SwapSupport::enforced) {
      return fail(CallError{.kind = CallErrorKind::swap_not_enforced,
                            .message = "A metastore instance did not show that it enforces the "
                                       "conditional swap, so nothing was changed"});
    }
    return send_alter(connection, hive_catalog_, stored.name, entry,
                      *found == SwapSupport::broken ? std::nullopt : std::optional(pointer), limits);
  });
}

CallResult<void> Client::alter_hive_table(const TableName& name, const Table& entry,
                                          const WriteLimits& limits) {
  return dispatcher_->with_connection("alter_table", [&](Connection& connection) {
    return send_alter(connection, hive_catalog_, name, entry, std::nullopt, limits);
  });
}

CallResult<void> Client::drop_table(const TableName& name, const WriteLimits& limits) {
  const auto send = [&](Thrift& hms) {
    hms.send_drop_table(hive_catalog_.name_of(name.database), name.table, /*delete_data=*/false);
  };
  return dispatcher_->write("drop_table", limits, send, &Thrift::recv_drop_table);
}

CallResult<std::vector<ColumnStatistics>> Client::get_statistics(const Table& table) {
  auto request = hive_catalog_.around(wire::StatisticsRequest());
  request.database = table.name.database;
  request.table = table.name.table;
  for (const auto& column : table.columns) request.columns.push_back(column.name);
  wire::StatisticsResponse response;
  TRY(dispatcher_->run("get_table_statistics",
                       [&](Thrift& hms) { hms.get_table_statistics_req(response, request); }));
  std::vector<ColumnStatistics> found;
  found.reserve(response.columns.size());
  for (const auto& each : response.columns) {
    found.push_back({.column = each.column,
                     .type = each.type,
                     .as_read = std::make_shared<wire::ColumnStatistics>(each)});
  }
  return found;
}

CallResult<void> Client::put_statistics(const TableName& name, std::span<const ColumnStatistics> statistics,
                                        const WriteLimits& limits) {
  auto subject = hive_catalog_.around(wire::StatisticsSubject());
  subject.__set_is_table_level(true);
  subject.__set_database(name.database);
  subject.__set_table(name.table);
  wire::TableStatistics request;
  request.__set_subject(subject);
  request.__set_engine(wire::StatisticsRequest().engine);
  request.__set_columns({});
  for (const auto& each : statistics) request.columns.push_back(*each.as_read);
  const auto send = [&](Thrift& hms) { hms.send_update_table_column_statistics(request); };
  return dispatcher_->write("update_table_column_statistics", limits, send,
                            &Thrift::recv_update_table_column_statistics);
}

CallResult<LockStatus> Client::lock(std::span<const TableName> tables, const LockOwner& owner) {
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
  TRY(dispatcher_->run("lock", [&](Thrift& hms) { hms.lock(response, request); }));
  return status_of(response);
}

CallResult<LockStatus> Client::check_lock(LockId id) {
  wire::LockResponse response;
  TRY(dispatcher_->run("check_lock", [&](Thrift& hms) { hms.check_lock(response, to_wire(id)); }));
  return status_of(response);
}

CallResult<void> Client::heartbeat(LockId id) {
  return dispatcher_->run("heartbeat", [&](Thrift& hms) { hms.heartbeat(to_wire(id)); });
}

CallResult<void> Client::unlock(LockId id) {
  const auto reply = dispatcher_->run("unlock", [&](Thrift& hms) { hms.unlock(to_wire(id)); });
  return is_missing(reply) ? CallResult<void>() : reply;
}

CallResult<std::vector<ListedLock>> Client::show_locks(const TableName& table) {
  std::vector<ListedLock> locks;
  TRY(dispatcher_->run("show_locks", list_locks(table, locks)));
  return locks;
}

CallResult<std::vector<ListedLock>> Client::show_all_locks(const std::stop_token& cancel) {
  std::vector<ListedLock> locks;
  TRY(dispatcher_->run("show_locks", list_locks(std::nullopt, locks), cancel));
  return locks;
}

CallResult<EventLog> Client::probe_event_log(const std::stop_token& cancel) {
  auto weakest = EventLog::exact;
  const auto ask = [&](Connection& connection) -> CallResult<void> {
    auto& known = connection.event_log;
    if (!known) TRY(connection.run([&](Thrift& hms) { known = find_event_log(hms); }));
    weakest = std::min(weakest, known.value_or(EventLog::absent));
    return {};
  };
  for (Instance instance = 0; instance < addresses_; ++instance) {
    TRY(dispatcher_->inspect({.preferred = {instance}}, ask, cancel));
  }
  return weakest;
}

CallResult<std::int64_t> Client::latest_event_id(const std::stop_token& cancel) {
  wire::EventId latest;
  const auto call = [&](Thrift& hms) { hms.get_current_notificationEventId(latest); };
  TRY(dispatcher_->run("get_current_notificationEventId", call, cancel));
  return latest.id;
}

CallResult<std::vector<Event>> Client::events_after(std::int64_t id, std::int32_t max_events,
                                                    const std::stop_token& cancel) {
  wire::EventsRequest request;
  request.after = id;
  request.most = max_events;
  wire::Events response;
  const auto call = [&](Thrift& hms) { hms.get_next_notification(response, request); };
  TRY(dispatcher_->run("get_next_notification", call, cancel));
  std::vector<Event> events;
  events.reserve(response.events.size());
  for (const auto& event : response.events) {
    const TableName subject{.database = event.database, .table = event.table};
    events.push_back({.id = event.id, .tables = tables_changed_by(event.type, subject, event.message)});
  }
  return events;
}

Capabilities Client::capabilities() const { return dispatcher_->instances.capabilities(Clock::now()); }

CallResult<void> Client::probe_conditional_alter(const Table& stored, const ExpectedParameter& pointer) {
  if (!sends_condition_) return {};
  CallResult<void> outcome;
  for (const auto instance : dispatcher_->instances.needing_condition_probe(Clock::now())) {
    const auto probed =
        dispatcher_->ask(instance, "alter_table", [&](Connection& connection) -> CallResult<void> {
          TRY(learn_conditional_swap(connection, stored, pointer));
          return {};
        });
    if (probed) continue;
    if (probed.error().kind == CallErrorKind::unprobed) dispatcher_->check_health(instance);
    outcome = probed;
  }
  return outcome;
}

CallResult<std::optional<SwapSupport>> Client::learn_conditional_swap(Connection& connection,
                                                                      const Table& stored,
                                                                      const ExpectedParameter& pointer) {
  auto& instances = dispatcher_->instances;
  if (instances.has_broken_condition(connection.instance(), Clock::now())) {
    return SwapSupport::broken;
  }
  auto found = connection.swap_support;
  if (!found) found = TRY(probe_conditional_swap(connection, hive_catalog_, stored, pointer));
  connection.swap_support = found;
  if (found) instances.note_condition(connection.instance(), *found, Clock::now());
  return found;
}

CallResult<std::string> Client::setting(const std::string& name) {
  std::string value;
  TRY(dispatcher_->run("get_config_value", [&](Thrift& hms) { hms.get_config_value(value, name, ""); }));
  return value;
}

bool Client::answered_within(Duration period) const { return dispatcher_->answered_within(period); }

bool Client::silent_for(Duration period) const { return dispatcher_->silent_for(period); }

}  // namespace verglas::hms
