#pragma once

#include "config/settings.h"
#include "support/result.h"

namespace verglas::cli {

/// Wires the parts together and serves until SIGTERM or SIGINT. Call it before any thread has been started.
Result<void> serve(const config::Settings& settings);

}  // namespace verglas::cli
