#include "gateway/ops/table_browser.h"

#include "support/telemetry/log.h"
#include "support/text/text.h"
#include "translation/catalog/reports/inventory.h"
#include "translation/catalog/reports/metastore_status.h"

namespace verglas::ops {
namespace {

constexpr std::size_t max_queued_queries = 8;
constexpr std::size_t namespaces_per_page = 200;
constexpr std::size_t tables_per_page = 25;
constexpr std::size_t files_per_history = 50;

/// A page of tables, or a history, is cut short once reading its files has taken this long.
constexpr Duration time_for_files = std::chrono::seconds(3);
constexpr Duration time_between_fetches = std::chrono::milliseconds(50);
constexpr Duration cache_lifetime = std::chrono::seconds(10);
constexpr std::size_t max_cached_lists = 16;
constexpr std::size_t max_cached_tables = 20 * tables_per_page;

/// The message has no name in it, so the replies for a hidden and a missing name are equal.
Error missing(const TableBrowser::Query& query) {
  const bool is_table = query.subject == TableBrowser::Subject::table;
  return {.kind = is_table ? ErrorKind::no_such_table : ErrorKind::no_such_namespace,
          .message = fmt::format("There is no such {}{}", is_table ? "table" : "namespace",
                                 query.viewer.needs_login() ? ", or you may not see it" : "")};
}

Result<void> authorize(const TableBrowser::Query& query) {
  if (query.subject == TableBrowser::Subject::namespaces) return {};
  if (!query.viewer.sees(query.name)) return fail(missing(query));
  if (query.subject == TableBrowser::Subject::tables || query.viewer.reads(query.name)) return {};
  return fail(ErrorKind::forbidden, "A table's details and history need the read privilege");
}

struct NamePage {
  std::vector<std::string> names;
  bool has_more = false;
};

NamePage page_after(const std::vector<std::string>& sorted, const std::string& after, std::size_t size,
                    const auto& is_visible) {
  NamePage page;
  for (const auto& name : std::span(std::ranges::upper_bound(sorted, after), sorted.end())) {
    if (!is_visible(name)) continue;
    page.has_more = page.names.size() == size;
    if (page.has_more) break;
    page.names.push_back(name);
  }
  return page;
}

void write_next(json::Writer& out, const NamePage& page) {
  page.has_more ? out.member("next", text::as_utf8(page.names.back())) : out.member("next", nullptr);
}

/// `facts` is null if the reader lacks the privilege, and empty if the entry has gone, which writes nothing.
void write_table_row(json::Writer& out, const std::string& table, const std::optional<TableFacts>* facts,
                     const std::vector<hms::ListedLock>& stuck_locks) {
  if (facts != nullptr && !facts->has_value()) return;
  out.object([&] {
    out.member("name", text::as_utf8(table));
    out.member("can_read", facts != nullptr);
    if (facts != nullptr) write_details(out, facts->value(), stuck_locks);
  });
}

}  // namespace

TableBrowser::TableBrowser(catalog::Catalog& catalog)
    : catalog_(catalog),
      listings_(max_cached_lists, cache_lifetime),
      failed_fetches_(max_cached_lists, cache_lifetime),
      facts_(max_cached_tables, cache_lifetime),
      histories_(max_cached_lists, cache_lifetime),
      locks_(1, cache_lifetime),
      worker_({{"pool", "status tables"}, {"catalog", catalog.settings().name}},
              {.threads = 1, .tasks = max_queued_queries}) {}

void TableBrowser::ask(Query query, const Reply& reply) {
  if (const auto allowed = authorize(query); !allowed) return reply(fail(allowed.error()));
  const Deadline deadline(timeout, stop_.get_token());
  const bool is_queued = worker_.submit([this, query = std::move(query), reply, deadline] {
    if (deadline.passed()) return;
    const memory::Task task(memory::Task::Kind::request, deadline);
    Result<std::string> found = fail(ErrorKind::internal, "Internal error; see the gateway's log");
    log::catching_exceptions([&] { found = look_up(query, deadline); });
    // The metastore's message can hold the names of tables, which the reader's grants may not cover.
    if (!found && query.viewer.needs_login() && found.error().message != missing(query).message) {
      found = fail(ErrorKind::unavailable, "Cannot read the metastore; run `verglas check` for the reason");
    }
    reply(std::move(found));
  });
  if (!is_queued) reply(fail(ErrorKind::overloaded, "Too many views of tables are waiting; try again"));
}

Result<std::string> TableBrowser::look_up(const Query& query, const Deadline& deadline) {
  switch (query.subject) {
    case Subject::namespaces: return page_of_namespaces(query, deadline);
    case Subject::tables: return page_of_tables(query, deadline);
    case Subject::table: break;
  }
  return page_of_table(query, deadline);
}

Result<std::string> TableBrowser::page_of_namespaces(const Query& query, const Deadline& deadline) {
  const auto listing = TRY(namespaces(deadline));
  const auto page = page_after(**listing, query.after, namespaces_per_page,
                               [&](const std::string& ns) { return query.viewer.sees({.database = ns}); });
  return json::write_object([&](json::Writer& out) {
    out.key("namespaces");
    out.array([&] {
      for (const auto& ns : page.names) out.string(text::as_utf8(ns));
    });
    write_next(out, page);
  });
}

Result<std::string> TableBrowser::page_of_tables(const Query& query, const Deadline& deadline) {
  const auto& ns = query.name.database;
  const auto name_of = [&](const std::string& table) {
    return hms::TableName{.database = ns, .table = table};
  };
  const auto listing = TRY(tables_in(query, deadline));
  auto page = page_after(**listing, query.after, tables_per_page,
                         [&](const std::string& table) { return query.viewer.sees(name_of(table)); });

  // A table that the reader may not read gets no facts.
  std::map<std::string, Facts> readable;
  std::vector<std::string> unread;
  for (const auto& table : page.names) {
    if (!query.viewer.reads(name_of(table))) continue;
    readable[table] = facts_.find(name_of(table));
    if (!readable[table]) unread.push_back(table);
  }
  const auto entries = TRY(fetch(ns, unread, deadline));
  const auto enough = deadline.at_most(time_for_files);
  for (const auto& table : unread) {
    if (table != page.names.front() && enough.passed()) {
      page.names.erase(std::ranges::find(page.names, table), page.names.end());
      page.has_more = true;
      break;
    }
    const auto entry = std::ranges::find(entries, name_of(table), &hms::Table::name);
    readable[table] = facts_.get(
        name_of(table), [&] { return entry != entries.end() ? facts_of(*entry, deadline) : std::nullopt; });
  }

  const auto locks = stuck_locks(deadline);
  return json::write_object([&](json::Writer& out) {
    out.key("tables");
    out.array([&] {
      for (const auto& table : page.names) write_table_row(out, table, readable[table].get(), *locks);
    });
    write_next(out, page);
  });
}

Result<std::string> TableBrowser::page_of_table(const Query& query, const Deadline& deadline) {
  const auto& name = query.name;
  if (const auto listing = TRY(tables_in(query, deadline));
      !std::ranges::binary_search(**listing, name.table)) {
    return fail(missing(query));
  }
  auto facts = facts_.find(name);
  auto history = histories_.find(name);
  const auto has_history = [&] { return facts->has_value() && facts->value().report.snapshots.has_value(); };
  if (!facts || (!history && has_history())) {
    const auto entries = TRY(fetch(name.database, std::span(&name.table, 1), deadline));
    if (entries.empty()) return fail(missing(query));
    facts = facts_.get(name, [&] { return facts_of(entries.front(), deadline); });
    if (has_history()) {
      history = histories_.get(name, [&] {
        return catalog::newest_history_of(
            catalog_, entries.front(),
            {.max_files = files_per_history, .enough_time = time_for_files, .deadline = deadline});
      });
    }
  }
  if (!facts->has_value()) return fail(missing(query));

  const auto locks = stuck_locks(deadline);
  return json::write_object([&](json::Writer& out) {
    out.member("name", text::as_utf8(name.table));
    write_details(out, facts->value(), *locks);
    if (!has_history()) return out.member("history", nullptr);
    out.key("history");
    out.object([&] { write_history(out, *history); });
  });
}

auto TableBrowser::namespaces(const Deadline& deadline) -> Result<std::shared_ptr<const Names>> {
  auto listing = listings_.get("", [&] {
    pace(deadline);
    return catalog::list_databases(catalog_, deadline.stop());
  });
  if (!*listing) return fail(listing->error());
  return listing;
}

/// Only a namespace that the metastore has listed is sent to it, so a reader's text never reaches it.
auto TableBrowser::tables_in(const Query& query, const Deadline& deadline)
    -> Result<std::shared_ptr<const Names>> {
  const auto& ns = query.name.database;
  if (const auto all = TRY(namespaces(deadline)); !std::ranges::binary_search(**all, ns)) {
    return fail(missing(query));
  }
  auto listing = listings_.get(ns, [&] {
    pace(deadline);
    return catalog::list_entries(catalog_, ns, deadline.stop());
  });
  if (!*listing) return fail(listing->error());
  return listing;
}

auto TableBrowser::fetch(const std::string& ns, std::span<const std::string> names, const Deadline& deadline)
    -> Entries {
  std::vector<hms::Table> entries;
  if (names.empty()) return entries;
  // The key has the names, so that one unreadable entry does not fail the other pages of its namespace.
  const auto key = fmt::format("{}/{}/{}", ns, names.front(), names.back());
  if (const auto failure = failed_fetches_.find(key)) return fail(*failure);
  pace(deadline);
  const auto fetched = catalog::fetch_entries(
      catalog_, ns, names, [&](const hms::Table& entry) { entries.push_back(entry); }, deadline.stop());
  if (!fetched) return fail(*failed_fetches_.get(key, [&] { return fetched.error(); }));
  // All are indexed before any is judged, so that both of two tables that share a folder show it.
  for (const auto& entry : entries) catalog::index_folders(catalog_, entry);
  return entries;
}

std::optional<TableFacts> TableBrowser::facts_of(const hms::Table& entry, const Deadline& deadline) {
  TableFacts facts{.report = catalog::report_on(catalog_, entry, {.deadline = deadline})};
  auto& report = facts.report;
  if (report.hive) catalog::judge_shared_folder(catalog_, *report.hive);
  facts.shares_folder =
      report.format == "iceberg" && catalog::shares_folder(catalog_, report.name, report.location);
  return facts;
}

/// A metastore that cannot list its locks is reported by the page's overview, and here has none.
std::shared_ptr<const std::vector<hms::ListedLock>> TableBrowser::stuck_locks(const Deadline& deadline) {
  return locks_.get("", [&] {
    return catalog::list_stuck_locks(catalog_, deadline.stop()).value_or(std::vector<hms::ListedLock>());
  });
}

/// Spaces the fetches out, which bounds their rate when readers ask for more than the caches hold.
void TableBrowser::pace(const Deadline& deadline) {
  const auto now = Clock::now();
  if (const auto due = last_fetch_ + time_between_fetches; now < due) {
    deadline.sleep(std::chrono::ceil<Duration>(due - now));
  }
  last_fetch_ = Clock::now();
}

}  // namespace verglas::ops
