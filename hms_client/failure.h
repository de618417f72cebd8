#pragma once

#include <cstdint>
#include <string>

#include "support/result.h"

namespace verglas::hms {

enum class Cause : std::uint8_t {
  not_sent,  ///< The call never left this process.
  no_reply,  ///< It may have run, and may still run later.

  // The metastore answered, so the call is over. It re-runs calls by itself, though, so one that took effect
  // can still come back as any of these.
  no_such_object,
  already_exists,
  modified,              ///< The alter's condition did not hold.
  incompatible_columns,  ///< The new column types do not convert from the old ones, position by position.
  unparsable_columns,    ///< The check for that failed on a type which this metastore cannot parse.
  value_refused,         ///< The database behind the metastore would not store some value.
  invalid,
  failed,
};

struct Failure {
  Cause cause;
  std::string message;

  bool is_answer() const { return cause != Cause::not_sent && cause != Cause::no_reply; }

  /// For a call that changes nothing, or is known not to have. This lets `TRY` pass it on.
  operator Error() const {  // NOLINT(google-explicit-constructor)
    return {.fault = Fault::unavailable, .message = message};
  }
};

template <class T>
using Reply = Result<T, Failure>;

}  // namespace verglas::hms
