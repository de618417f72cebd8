#pragma once

namespace verglas::cli {

/// Returns 0 on success, 1 if the command failed, and 2 if its flags or settings are wrong.
int run(int argc, char** argv, char** environment);

}  // namespace verglas::cli
