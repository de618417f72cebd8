#include "gateway/cli/command_line.h"

#include <csignal>

#include <CLI/CLI.hpp>

#include "config/load.h"
#include "config/values.h"
#include "gateway/cli/check.h"
#include "gateway/cli/convert.h"
#include "gateway/cli/explain.h"
#include "gateway/cli/history.h"
#include "gateway/cli/locks.h"
#include "gateway/cli/output.h"
#include "gateway/cli/reload_request.h"
#include "gateway/cli/rollback.h"
#include "gateway/cli/serve.h"
#include "gateway/cli/tables.h"
#include "gateway/cli/undrop.h"
#include "support/encoding/secret_hash.h"
#include "support/text/text_file.h"

namespace verglas::cli {
namespace {

constexpr int failure = 1;
constexpr int misuse = 2;

void add_settings_flags(CLI::App& command, config::Flags& flags) {
  command.add_option("--config", flags.config_file, "A YAML file of settings; flags override it")
      ->type_name("FILE");
  command
      .add_option(
          "--hadoop-conf", flags.hadoop_conf,
          "A folder with Hadoop's and Hive's *-site.xml files, for what is not set otherwise; repeatable")
      ->type_name("FOLDER");
  command.add_option("--metastore", flags.metastores, "The Hive Metastore: thrift://HOST:PORT")
      ->type_name("URI[,URI]")
      ->delimiter(',');
  command.add_option("--warehouse", flags.warehouse, "Where new namespaces go (default: ask the metastore)")
      ->type_name("URI");
  command
      .add_option("--location", flags.locations,
                  "A root that tables may lie under; repeatable (default: the warehouse)")
      ->type_name("URI");
  command.add_option("--listen", flags.listen, "The REST port (default: 127.0.0.1:8181)")
      ->type_name("HOST:PORT");
  command
      .add_option("--ops-listen", flags.ops_listen,
                  "Metrics, health and the status page (default: 127.0.0.1:9181)")
      ->type_name("HOST:PORT");
}

void add_json_flag(CLI::App& command, bool& json) { command.add_flag("--json", json, "Print a JSON array"); }

void add_locks_flags(CLI::App& command, LocksFlags& flags) {
  command
      .add_option("--release", flags.release, "Release this lock. Make sure first that its owner is gone.")
      ->type_name("ID");
  add_json_flag(command, flags.json);
}

void add_tables_flags(CLI::App& command, TablesFlags& flags) {
  const auto size_in_bytes = [](const std::string& text) {
    const auto size = config::parse_size(text);
    if (!size) throw CLI::ValidationError(size.error().message);
    return std::to_string(*size);
  };
  const auto count = CLI::Range(std::numeric_limits<std::int32_t>::max()).description("");
  command
      .add_option("--namespace", flags.namespaces, "Only this namespace; repeatable, and may have * and ?")
      ->type_name("NAME")
      ->delimiter(',');
  command
      .add_option("--max-snapshots", flags.budget.max_snapshots,
                  "Flag tables with more snapshots (default: 1000)")
      ->type_name("N")
      ->check(count);
  command
      .add_option("--max-metadata-size", flags.budget.max_metadata_size,
                  "Flag tables with a larger metadata file (default: 8MiB)")
      ->type_name("SIZE")
      ->transform(size_in_bytes);
  command
      .add_option("--max-partitions", flags.budget.max_partitions,
                  "Flag Hive tables with more partitions (default: 10000)")
      ->type_name("N")
      ->check(count);
  command
      .add_option("--recent-files", flags.recent_files,
                  "Find each table's writers in this many of its newest metadata files (default: 20)")
      ->type_name("N")
      ->check(CLI::Range(1, std::numeric_limits<std::int32_t>::max()).description(""));
  command.add_flag("--read-files", flags.reads_files,
                   "Also judge each Hive table by its partitions and its files' footers, which is slow");
  add_json_flag(command, flags.json);
}

CLI::Option* add_tables_argument(CLI::App& command, const char* name, auto& target, const char* description) {
  // These flags would otherwise take the tables that follow them for more of their own values.
  for (const auto* flag : {"--hadoop-conf", "--metastore", "--location"}) {
    command.get_option(flag)->allow_extra_args(false);
  }
  return command.add_option(name, target, description)->type_name("NAMESPACE.TABLE");
}

void add_history_flags(CLI::App& command, HistoryFlags& flags) {
  add_tables_argument(command, "table", flags.table, "The table")->required();
  add_json_flag(command, flags.json);
}

void add_explain_flags(CLI::App& command, ExplainFlags& flags) {
  add_tables_argument(command, "table", flags.table, "The table or view, which need not exist")->required();
  auto* user =
      command.add_option("--user", flags.user, "The user's name, as it appears in grants")->type_name("NAME");
  command
      .add_option("--group", flags.groups,
                  "One of the caller's groups; repeatable (default: a client's own groups, or none)")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->needs(user);
  command.add_option("--token-file", flags.token_file, "A file with the caller's bearer token")
      ->type_name("FILE")
      ->excludes(user);
  command.add_flag("--json", flags.json, "Print a JSON object");
}

void add_rollback_flags(CLI::App& command, RollbackFlags& flags) {
  add_tables_argument(command, "table", flags.table, "The table")->required();
  command
      .add_option("--to", flags.to, "A metadata file of the table, or a time such as 2024-02-29T12:00:00Z")
      ->type_name("METADATA_FILE|TIME")
      ->required();
  command.add_flag("--force", flags.force,
                   "Allow a state whose snapshots have been expired, if their files remain");
  command.add_flag("--apply", flags.apply,
                   "Commit the earlier state (default: only print what would change)");
  add_json_flag(command, flags.json);
}

void add_undrop_flags(CLI::App& command, UndropFlags& flags) {
  auto* table =
      add_tables_argument(command, "table", flags.table, "The table or view to restore (default: list them)");
  command.add_option("--as", flags.as, "Restore it under this name")
      ->type_name("[NAMESPACE.]NAME")
      ->needs(table);
  auto* id = command.add_option("--id", flags.id, "Which drop to restore, if the name has several")
                 ->type_name("ID")
                 ->needs(table);
  auto* from = command
                   .add_option("--from", flags.from,
                               "Restore a table that is not kept, from its folder or its last metadata file")
                   ->type_name("LOCATION")
                   ->needs(table)
                   ->excludes(id);
  command.add_option("--owner", flags.owner, "With --from, the owner of the restored table")
      ->type_name("USER")
      ->needs(from);
  add_json_flag(command, flags.json);
}

void add_convert_flags(CLI::App& command, ConvertFlags& flags) {
  add_tables_argument(command, "tables", flags.tables, "The tables; a name may have * and ?")->required();
  auto* apply = command.add_flag("--apply", flags.apply, "Convert the tables (default: only print the plan)");
  auto* undo = command.add_flag("--undo", flags.undo, "Restore the Hive tables")->excludes(apply);
  command.add_flag("--finish", flags.finish, "Drop the backups, after which --undo cannot work")
      ->excludes(apply, undo);
  command.add_flag("--force", flags.force,
                   "With --undo, discard later commits; with --finish, ignore a Hive writer's later changes");
  add_json_flag(command, flags.json);
}

/// The flags of the commands that work on a catalog's tables.
struct CommandFlags {
  ExplainFlags explain;
  TablesFlags tables;
  LocksFlags locks;
  ConvertFlags convert;
  HistoryFlags history;
  RollbackFlags rollback;
  UndropFlags undrop;
};

Result<void> run_command(std::string_view name, const config::Settings& settings, const CommandFlags& flags) {
  if (name == "explain") return explain(settings, flags.explain);
  if (name == "tables") return tables(settings, flags.tables);
  if (name == "convert") return convert(settings, flags.convert);
  if (name == "history") return history(settings, flags.history);
  if (name == "rollback") return rollback(settings, flags.rollback);
  return name == "undrop" ? undrop(settings, flags.undrop) : locks(settings, flags.locks);
}

/// Sets up logging and applies `--catalog`, for the commands that print a report.
Result<config::Settings> prepare_report(Result<config::Settings> settings,
                                        const std::optional<std::string>& catalog) {
  if (!settings) return settings;
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // Writing to a closed TLS socket would raise SIGPIPE.
  log::set_level(settings->log_level == log::Level::debug ? log::Level::debug : log::Level::error);
  if (!catalog) return settings;
  std::erase_if(settings->catalogs,
                [&](const auto& each) { return !text::equal_ignoring_case(each.name, *catalog); });
  if (settings->catalogs.empty()) {
    return invalid("--catalog: the settings have no catalog named \"{}\"", *catalog);
  }
  return settings;
}

Properties read_environment(char** environment) {
  Properties variables;
  for (; *environment != nullptr; ++environment) {
    const std::string_view variable = *environment;
    const auto equals = variable.find('=');
    variables.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  return variables;
}

int report(const Error& error, int exit_code) {
  log::flush();
  fmt::print(stderr, "verglas: {}\n", error.message);
  return exit_code;
}

int exit_status(const Result<void>& done) {
  return done ? 0 : report(done.error(), done.error().kind == ErrorKind::invalid ? misuse : failure);
}

/// Reads the secret from standard input, because other users of the machine can see arguments.
int print_secret_hash() {
  constexpr std::size_t min_secret_length = 16;
  const auto hash = [&]() -> Result<std::string> {
    const auto secret = TRY(config::parse_token(TRY(read_text_file("/dev/stdin"))));
    if (secret.size() >= min_secret_length) return hash_secret(secret);
    return invalid("a secret needs at least {} characters; `openssl rand -hex 24` makes one",
                   min_secret_length);
  }();
  if (!hash) return report(hash.error(), misuse);
  print(*hash + "\n");
  return exit_status(check_printed());
}

}  // namespace

int run(int argc, char** argv, char** environment) {
  CLI::App app("The Iceberg REST catalog protocol in front of a Hive Metastore.", "verglas");
  app.set_version_flag("--version", "verglas " VERGLAS_VERSION);
  config::Flags flags;
  add_settings_flags(*app.add_subcommand("serve", "Serve until SIGTERM or SIGINT; SIGHUP reloads"), flags);
  std::optional<std::string> catalog;
  const auto add_report = [&](const char* name, const char* description) -> CLI::App& {
    auto& command = *app.add_subcommand(name, description);
    add_settings_flags(command, flags);
    command.add_option("--catalog", catalog, "Only this catalog of the file")->type_name("NAME");
    return command;
  };
  bool check_as_json = false;
  add_json_flag(add_report("check", "Try the settings, and each metastore, store and issuer"), check_as_json);
  CommandFlags own;
  add_explain_flags(add_report("explain", "Show what a caller may do with a table, and which rule decides"),
                    own.explain);
  add_tables_flags(add_report("tables", "List every entry of the metastore, and who last wrote it"),
                   own.tables);
  add_locks_flags(add_report("locks", "List the metastore's locks, or release one"), own.locks);
  add_convert_flags(add_report("convert", "Make Hive tables Iceberg tables, in place and reversibly"),
                    own.convert);
  add_history_flags(add_report("history", "List a table's commits, and who made them"), own.history);
  add_rollback_flags(add_report("rollback", "Restore an earlier state of a table, with a new commit"),
                     own.rollback);
  add_undrop_flags(add_report("undrop", "List the dropped tables and views, or restore one"), own.undrop);
  pid_t gateway = 0;
  app.add_subcommand("reload", "Make a running gateway reload its settings, and fail if it refuses them")
      ->add_option("pid", gateway, "The process id of `verglas serve`")
      ->type_name("PID")
      ->required();
  const auto& hash_command =
      *app.add_subcommand("hash-secret", "Print the secret_hash for a secret on standard input");
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : misuse;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return misuse;
  }

  if (hash_command.parsed()) return print_secret_hash();
  if (app.got_subcommand("reload")) return exit_status(request_reload(gateway));

  const auto load = [&] { return config::load(flags, read_environment(environment)); };
  const auto settings = app.got_subcommand("serve") ? load() : prepare_report(load(), catalog);
  if (app.got_subcommand("check")) {
    if (check(settings, check_as_json)) return exit_status(check_printed());
    return settings ? failure : misuse;
  }
  if (!settings) return report(settings.error(), misuse);
  const auto command = app.get_subcommands().front()->get_name();
  const auto done = command == "serve" ? serve(*settings, load) : run_command(command, *settings, own);
  return exit_status(done ? check_printed() : done);
}

}  // namespace verglas::cli
