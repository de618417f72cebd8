#include "gateway/cli/check.h"

#include <filesystem>

#include <unistd.h>

#include "config/values.h"
#include "gateway/access/authn/issuer.h"
#include "gateway/access/authz/ranger/source.h"
#include "gateway/cli/output.h"
#include "gateway/http/tls.h"
#include "support/json/writer.h"
#include "translation/catalog/reports/checks.h"

namespace verglas::cli {
namespace {

using catalog::CheckResult;
using catalog::CheckSink;
using catalog::Grade;

struct CheckLine {
  std::string catalog;
  std::string check;
  std::string subject;
  CheckResult result;

  std::string_view grade() const {
    return std::array{"pass", "warn", "fail"}.at(static_cast<std::size_t>(result.grade));
  }

  std::string text() const {
    const auto about = subject.empty() ? check : fmt::format("{} {}", check, subject);
    auto line = printable(
        fmt::format("{}  {}{}{}: {}", grade(), catalog, catalog.empty() ? "" : " ", about, result.detail));
    return result.remedy.empty() ? line : fmt::format("{}\n      {}", line, printable(result.remedy));
  }

  friend void encode(json::Writer& out, const CheckLine& line) {
    const auto or_null = [&](std::string_view key, std::string_view value) {
      value.empty() ? out.member(key, nullptr) : out.member(key, text::as_utf8(value));
    };
    out.object([&] {
      out.member("status", line.grade());
      or_null("catalog", line.catalog);
      out.member("check", line.check);
      or_null("subject", line.subject);
      or_null("detail", line.result.detail);
      or_null("remedy", line.result.remedy);
    });
  }
};

CheckResult check_settings(const Result<config::Settings>& settings) {
  if (!settings) return {Grade::fail, settings.error().message, "Correct the file or the flag."};
  if (config::is_loopback(settings->listen)) return {Grade::pass, "they are valid"};
  if (!settings->auth) {
    return {Grade::warn, "whoever reaches the REST port can change every table",
            "Set `auth`, or restrict the port with a firewall."};
  }
  if (settings->tls) return {Grade::pass, "they are valid"};
  return {Grade::warn, "tokens cross the network in the clear",
          "Set `tls`, unless a proxy in front terminates TLS."};
}

CheckResult check_tls(const config::ServerTls& settings) {
  const auto tls = http::Tls::load(settings);
  if (tls) return {Grade::pass, "the certificate and its key can be used"};
  return {Grade::fail, tls.error().message, "Correct the files that `tls` names."};
}

/// Does not create the file, because the gateway's own user might then be unable to write it.
CheckResult check_audit_file(const std::filesystem::path& file) {
  std::error_code ignored;
  const auto place = exists(file, ignored) ? file : absolute(file, ignored).parent_path() / "";
  if (!is_directory(file, ignored) && ::access(place.c_str(), W_OK) == 0) {
    return {Grade::pass, "it can be written"};
  }
  return {Grade::fail, "it cannot be written",
          "Create the file's folder, and let the gateway's user write there."};
}

CheckResult check_issuer(const config::Issuer& settings) {
  const auto fetched = access::Issuer(settings).fetch_keys({});
  if (fetched) return {Grade::pass, fmt::format("it has published signing keys: {}", fetched->keys.size())};
  return {Grade::fail, fetched.error().message,
          "Check `issuer`, `jwks_uri` and `ca_file`, and that the issuer is up."};
}

CheckResult check_access(const config::Catalog& catalog) {
  if (!catalog.ranger) {
    if (!catalog.grants.empty()) return {Grade::pass, "it has grants"};
    return {Grade::warn, catalog.enforce ? "nobody may use the catalog" : "every request would be denied",
            "Give it `grants` or `ranger`."};
  }
  auto settings = *catalog.ranger;
  settings.cache_file.clear();
  const auto fetched = access::ranger::Source(settings, catalog.name).refresh();
  if (fetched) return {Grade::pass, "Ranger's policies can be read"};
  return {Grade::fail, fetched.error().message, "Check the keys of `ranger`, and that Ranger Admin is up."};
}

/// Returns why no caller can be `grantee`, or nothing if one may be. Only `auth.clients` lists its callers.
std::optional<std::string_view> why_nobody_is(const config::Grantee& grantee, const config::Auth& auth) {
  if (!grantee.is_group && grantee.name.text() == config::anonymous_user) {
    if (auth.anonymous) return std::nullopt;
    return "auth.anonymous is not set";
  }
  const auto is_named = [&](const config::Client& client) {
    const auto matches = [&](const std::string& name) { return grantee.name.matches(name); };
    return grantee.is_group ? std::ranges::any_of(client.groups, matches) : matches(client.id);
  };
  if (!auth.issuers.empty() || auth.certificates || std::ranges::any_of(auth.clients, is_named)) {
    return std::nullopt;
  }
  return grantee.is_group ? "no client in auth.clients is in that group"
                          : "no client in auth.clients has that id";
}

void check_grantees(const config::Auth& auth, const config::Catalog& catalog, const CheckSink& note) {
  for (const auto& grant : catalog.grants) {
    for (const auto& grantee : grant.to) {
      if (const auto reason = why_nobody_is(grantee, auth)) {
        note("grant", grant.name,
             {Grade::warn, fmt::format("{} matches nobody, because {}", grantee.text(), *reason),
              "Correct `to`, or remove the grant."});
      }
    }
  }
}

void check_rules(const config::Auth& auth, const config::Catalog& catalog, const CheckSink& note) {
  note("access", "", check_access(catalog));
  check_grantees(auth, catalog, note);
  if (catalog.enforce) return;
  note("enforce", "",
       {Grade::warn, "every caller may do everything in this catalog, whatever the grants say",
        "Remove `enforce: false` once all your jobs have run, and the status page shows no new request that "
        "would be denied."});
}

void report_hadoop_settings(const config::Catalog& settings, const CheckSink& note) {
  for (const auto& [file, key, setting, detail] : settings.hadoop_notes) {
    note("hadoop_conf", file,
         setting.empty() ? CheckResult{Grade::warn, key + " is not used", detail}
                         : CheckResult{Grade::pass, fmt::format("{} sets {} to {}", key, setting, detail)});
  }
}

void check_catalog(const config::Catalog& settings, const CheckSink& note) {
  report_hadoop_settings(settings, note);
  const bool has_metastore = catalog::check_metastores(settings, note);
  if (!has_metastore && settings.warehouse.empty()) return;
  catalog::Catalog catalog(settings);
  check_stores(catalog, note);
  if (!has_metastore) return;
  check_grants(catalog, note);
  check_tables(catalog, note);
}

void check_all(const config::Settings& settings, const std::function<CheckSink(std::string)>& about_catalog) {
  const auto note = about_catalog("");
  if (settings.tls) note("tls", "", check_tls(*settings.tls));
  if (!settings.audit_file.empty()) note("audit", settings.audit_file, check_audit_file(settings.audit_file));
  if (settings.auth && settings.auth->anonymous) {
    note("anonymous", "",
         {Grade::warn, "a request without credentials is served as the user `anonymous`",
          "Remove `auth.anonymous` once all your jobs have run, and the status page shows no new anonymous "
          "request."});
  }
  if (settings.auth) {
    for (const auto& issuer : settings.auth->issuers) note("issuer", issuer.url, check_issuer(issuer));
  }
  for (const auto& catalog : settings.catalogs) {
    if (settings.auth) check_rules(*settings.auth, catalog, about_catalog(catalog.name));
    if (!settings.auth && !settings.open_to_anyone && catalog.storage.delegates_anywhere()) {
      about_catalog(catalog.name)(
          "access", "",
          {Grade::warn, "any user of this machine can get storage credentials for every table",
           "Set `auth`, or `auth: none` to accept that."});
    }
    check_catalog(catalog, about_catalog(catalog.name));
  }
}

}  // namespace

bool check(const Result<config::Settings>& settings, bool as_json) {
  std::vector<CheckLine> lines;
  const auto about_catalog = [&](const std::string& catalog) -> CheckSink {
    return [&, catalog](std::string_view check, std::string_view subject, CheckResult result) {
      lines.push_back({catalog, std::string(check), std::string(subject), std::move(result)});
      if (!as_json) print(lines.back().text() + "\n");
    };
  };
  about_catalog("")("settings", "", check_settings(settings));
  if (settings) check_all(*settings, about_catalog);

  const auto count = [&](Grade grade) {
    return std::ranges::count(lines, grade, [](const CheckLine& line) { return line.result.grade; });
  };
  if (as_json) {
    print(json::write(lines) + "\n");
  } else {
    print(fmt::format("\n{} passed, {} warned, {} failed\n", count(Grade::pass), count(Grade::warn),
                      count(Grade::fail)));
  }
  return count(Grade::fail) == 0;
}

}  // namespace verglas::cli
