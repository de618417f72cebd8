#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/metastore.h"
#include "hms_client/entries.h"
#include "hms_client/failure.h"

namespace verglas::hms {

/// Makes an alter conditional on a parameter's present value, where the metastore enforces that.
struct Expected {
  std::string key;
  std::string value;
};

enum class LockId : std::int64_t {};

struct LockOwner {
  std::string user;
  std::string host;
  std::string agent;
};

struct LockStatus {
  LockId id;
  bool acquired;
  LockOwner owner;  ///< Filled in by `show_locks` alone.
};

/// The metastore's calls. Each blocks, and may come from any thread. A read whose connection is cut is sent
/// once more; a write never is. Nothing here makes the metastore delete or scan files.
class Client {
 public:
  /// Connects only when first called. `catalog` labels the metrics.
  Client(const config::Metastore& settings, const std::string& catalog);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  Reply<std::vector<std::string>> list_databases();
  Reply<std::optional<Database>> get_database(const std::string& name);
  Reply<void> create_database(const Database& database);
  /// Hive 2.3 reports success whatever it did, so read the database back.
  Reply<void> alter_database(const Database& database);
  Reply<void> drop_database(const std::string& name);

  /// The tables whose parameter `key` is one of `values`, which go into the filter unescaped. A missing
  /// database has none.
  Reply<std::vector<std::string>> find_tables(const std::string& database, std::string_view key,
                                              std::span<const std::string_view> values);
  Reply<std::optional<Table>> get_table(const TableName& name);
  Reply<void> create_table(const Table& table);
  /// Renames it too if `table.name` differs. Where the metastore allows it, its column check is lifted.
  Reply<void> alter_table(const TableName& name, const Table& table, const std::optional<Expected>& expected);
  /// An alter that adds a partition key, which the metastore refuses just after it has tested `expected`.
  Reply<void> send_doomed_alter(const Table& table, const Expected& expected);
  Reply<void> drop_table(const TableName& name);

  /// Exclusive. Hive 2.3 pastes the names and the owner into SQL, so none may hold a quote or a backslash.
  Reply<LockStatus> lock(std::span<const TableName> tables, const LockOwner& owner);
  Reply<LockStatus> check_lock(LockId id);
  Reply<void> heartbeat(LockId id);
  Reply<void> unlock(LockId id);
  Reply<std::vector<LockStatus>> show_locks(const TableName& table);

  /// One of the metastore's own `hive.*` settings, or empty.
  Reply<std::string> setting(const std::string& name);

  /// Whether the latest call to end was answered, and ended within `period`.
  bool answered_within(Duration period) const;

 private:
  class Calls;
  std::unique_ptr<Calls> calls_;
};

}  // namespace verglas::hms
