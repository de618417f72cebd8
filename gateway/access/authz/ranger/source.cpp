#include "gateway/access/authz/ranger/source.h"

#include "support/json/reader.h"
#include "support/json/writer.h"
#include "support/telemetry/log.h"
#include "support/text/text.h"
#include "support/text/text_file.h"

namespace verglas::access::ranger {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_document_size = 256U << 20U;

/// Returns the JSON text of a top-level member, or an empty string if there is none.
std::string member_of(const std::string& text, std::string_view key) {
  const auto document = json::Document::parse(text);
  if (!document || document->root().kind() != json::Kind::object) return "";
  const auto member = json::Object(document->root()).find(key);
  return member ? json::as<json::Raw>(*member).text : "";
}

Result<std::string> read_if_named(const std::string& file) {
  if (file.empty()) return "";
  auto text = TRY(read_text_file(file, max_document_size));
  if (text.empty()) return invalid("{} is empty", file);
  return text;
}

}  // namespace

struct Source::Download {
  std::string_view area;
  std::string_view path;
  std::string_view version_parameter;
  std::string_view version_member;
};

Source::Source(config::Ranger configured, std::string catalog)
    : settings(std::move(configured)),
      catalog_(std::move(catalog)),
      client_({.timeout = 10s,
               .ca_file = settings.ca_file,
               .max_body_size = max_document_size,
               .total_timeout = 2min,
               .login = settings.user.empty() ? "" : settings.user + ":" + settings.password}),
      refreshed_at_(metrics::gauge("verglas_ranger_refreshed_timestamp_seconds",
                                   "When Ranger's policies were last known to be current.",
                                   {{"catalog", catalog_}})),
      failures_(metrics::counter("verglas_ranger_failures_total", "Failures to refresh Ranger's policies.",
                                 {{"catalog", catalog_}})) {}

Result<void> Source::refresh(const std::stop_token& stop) {
  auto documents = TRY(settings.url.empty() ? read_files() : download_all(stop));
  if (!policies() || documents != documents_) {
    TRY(take(std::move(documents)));
    save();
  }
  refreshed_at_.SetToCurrentTime();
  return {};
}

void Source::keep_fresh(const std::stop_token& stop) {
  if (!policies()) log::catching_exceptions([&] { start(stop); });
  while (!stop.stop_requested()) {
    Deadline(settings.poll_interval, stop).sleep(settings.poll_interval);
    if (!stop.stop_requested()) log::catching_exceptions([&] { poll(stop); });
  }
}

void Source::start(const std::stop_token& stop) {
  const auto fetched = refresh(stop);
  if (fetched || stop.stop_requested()) return;
  failures_.Increment();
  last_failure_ = fetched.error().message;
  const auto restored = restore();
  log::warning(restored ? "cannot fetch Ranger's policies, so those of ranger.cache_file are used"
                        : "cannot fetch Ranger's policies, so the catalog answers 503 until it can, unless "
                          "it has `enforce: false`",
               {{"catalog", catalog_},
                {"error", last_failure_},
                {"cache_file", restored ? settings.cache_file : restored.error().message}});
}

void Source::poll(const std::stop_token& stop) {
  const auto refreshed = refresh(stop);
  if (stop.stop_requested()) return;
  const auto failure = refreshed ? "" : refreshed.error().message;
  if (!refreshed) failures_.Increment();
  if (std::exchange(last_failure_, failure).empty() && !refreshed) {
    log::warning("cannot refresh Ranger's policies, so the last good ones stay",
                 {{"catalog", catalog_}, {"error", failure}});
  }
}

Result<void> Source::restore() {
  if (settings.cache_file.empty()) return invalid("none is set");
  auto saved = TRY(json::read<Properties>(TRY(read_text_file(settings.cache_file, 2 * max_document_size))));
  if (saved["url"] != settings.url || saved["service"] != settings.service) {
    return invalid("{} holds the policies of another url or service", settings.cache_file);
  }
  return take({.policies = saved["policies"], .roles = saved["roles"], .tags = saved["tags"]});
}

void Source::save() const {
  if (settings.cache_file.empty()) return;
  const Properties copy{{"url", settings.url},
                        {"service", settings.service},
                        {"policies", documents_.policies},
                        {"roles", documents_.roles},
                        {"tags", documents_.tags}};
  if (const auto saved = replace_text_file(settings.cache_file, json::write(copy)); !saved) {
    log::warning("cannot save Ranger's policies; check ranger.cache_file",
                 {{"error", saved.error().message}});
  }
}

Result<void> Source::take(Documents documents) {
  const auto read = TRY(read_policies(documents, settings.service));
  policies_.set(read);
  documents_ = std::move(documents);
  log::info("read Ranger's policies", {{"catalog", catalog_}, {"policies", std::ssize(*read)}});
  return {};
}

Result<Documents> Source::read_files() const {
  Documents documents;
  documents.policies = TRY(read_if_named(settings.policies_file));
  documents.roles = TRY(read_if_named(settings.roles_file));
  documents.tags = TRY(read_if_named(settings.tags_file));
  return documents;
}

Result<Documents> Source::download_all(const std::stop_token& stop) {
  constexpr Download policies{"plugins", "policies/download", "lastKnownVersion", "policyVersion"};
  constexpr Download roles{"roles", "download", "lastKnownRoleVersion", "roleVersion"};
  constexpr Download tags{"tags", "download", "lastKnownVersion", "tagVersion"};
  Documents documents;
  documents.policies = TRY(download(policies, documents_.policies, stop));
  documents.roles = TRY(download(roles, documents_.roles, stop));
  if (!member_of(documents.policies, "tagPolicies").empty()) {
    documents.tags = TRY(download(tags, documents_.tags, stop));
  }
  return documents;
}

Result<std::string> Source::download(const Download& what, const std::string& known,
                                     const std::stop_token& stop) {
  const auto url =
      fmt::format("{}/service/{}{}/{}/{}", text::without_trailing_slashes(settings.url), what.area,
                  settings.user.empty() ? "" : "/secure", what.path, settings.service);
  const auto version = text::to_number<std::int64_t>(member_of(known, what.version_member)).value_or(-1);
  auto response = TRY(
      with_context(url, client_.send({.method = "GET",
                                      .url = fmt::format("{}?{}={}", url, what.version_parameter, version),
                                      .headers = {{"Accept", "application/json"}},
                                      .stop = stop})));
  if (response.status == 304) return known;
  if (response.status == 404 && what.area == "roles") return "";  // Ranger 1 has no roles.
  // Ranger refuses a user who is not listed with 400, 401 or 403, depending on its version.
  if (response.status == 400 || response.status == 401 || response.status == 403) {
    return fail(
        ErrorKind::unavailable,
        "{} answered {}; check ranger.user and its password, and that the service's {}.download.auth.users "
        "lists that user",
        url, response.status, what.area == "tags" ? "tag" : "policy");
  }
  if (response.status != 200) return fail(ErrorKind::unavailable, "{} answered {}", url, response.status);
  return std::move(response.body);
}

}  // namespace verglas::access::ranger
