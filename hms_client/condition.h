#pragma once

#include <mutex>
#include <optional>

#include "hms_client/client.h"

namespace verglas::hms {

/// What a metastore does with an alter's condition.
enum class Condition : std::uint8_t {
  enforced,
  ignored,  ///< Hive before 2.3.10, and all of Hive 3.
  broken,   ///< It fails even when it holds, as where the parameters' column is a CLOB.
};

/// Learns that from two alters which cannot succeed, the first time it is asked. Thread-safe.
class ConditionProbe {
 public:
  ConditionProbe(Client& client, std::string catalog) : client_(client), catalog_(std::move(catalog)) {}

  /// `table` is not a view, and `current` holds for it. Answers `ignored` for as long as it cannot tell.
  Condition learn(const Table& table, const Expected& current);

 private:
  std::optional<Condition> probe(const Table& table, const Expected& current);

  Client& client_;
  std::string catalog_;
  std::mutex mutex_;
  std::optional<Condition> learnt_;
};

}  // namespace verglas::hms
