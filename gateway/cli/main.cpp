#include "gateway/cli/command_line.h"

int main(int argc, char** argv, char** environment) { return verglas::cli::run(argc, argv, environment); }
