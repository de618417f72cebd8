#pragma once

#include <mutex>

#include "hms_client/client.h"

namespace verglas::hms {

/// What a metastore does with an alter's condition.
enum class Condition : std::uint8_t {
  unknown,
  enforced,
  ignored,  ///< Hive before 2.3.10, and all of Hive 3.
  broken,   ///< It fails even when it holds, as where the parameters' column is a CLOB.
};

/// Whether an alter failed because its condition is `broken`.
bool condition_cannot_run(const Failure& failure);

/// Learns that from two alters which cannot succeed, the first time it is asked. Thread-safe.
class ConditionProbe {
 public:
  ConditionProbe(Client& client, std::string catalog) : client_(client), catalog_(std::move(catalog)) {}

  /// `current` holds for `table`. A view teaches nothing, since no alter of it is sure to be refused.
  Condition learn(const Table& table, const Expected& current);

 private:
  Condition probe(const Table& table, const Expected& current);

  Client& client_;
  std::string catalog_;
  std::mutex mutex_;
  Condition learnt_ = Condition::unknown;
};

}  // namespace verglas::hms
