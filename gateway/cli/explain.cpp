#include "gateway/cli/explain.h"

#include "gateway/access/authn/identities.h"
#include "gateway/access/authz/grants.h"
#include "gateway/access/authz/permissions.h"
#include "gateway/access/authz/ranger/source.h"
#include "gateway/cli/arguments.h"
#include "gateway/cli/output.h"
#include "support/json/writer.h"
#include "support/text/text_file.h"
#include "translation/catalog/operations/load.h"

namespace verglas::cli {
namespace {

using access::Privilege;

struct Verdict {
  Privilege privilege;
  bool is_allowed;
  std::string rule;
  std::string reason;
};

struct Explanation {
  access::SharedCaller caller;
  std::string table;
  std::vector<Verdict> verdicts;
  std::vector<std::string> locations;
  std::vector<std::string> notes;
};

Result<access::SharedCaller> holder_of_token(const config::Auth& auth, const std::string& file) {
  std::vector<std::shared_ptr<access::Issuer>> issuers;
  issuers.reserve(auth.issuers.size());
  for (const auto& issuer : auth.issuers) issuers.push_back(std::make_shared<access::Issuer>(issuer));
  const access::Identities identities(auth, issuers);
  const auto content = TRY(read_text_file(file));
  auto token = text::trim(content);
  if (text::lower(token).starts_with("bearer ")) token = token.substr(token.find(' ') + 1);
  if (std::ranges::count(token, '.') != 2 || token.find_first_of("\"'{\n") != std::string_view::npos) {
    return invalid("{} must hold only the access token, which has three parts joined by dots", file);
  }
  const http::Request request{.headers = {{"authorization", fmt::format("Bearer {}", token)}}};

  const auto identify = [&] {
    return with_context("the gateway would answer 401", identities.identify(request, now_ms()));
  };
  auto found = TRY(identify());
  if (found.caller) return found.caller;
  TRY(as_refusal(with_context("cannot fetch the issuer's keys", found.lacks_key->load_keys())));
  found = TRY(identify());
  if (found.caller) return found.caller;
  return fail(ErrorKind::unauthenticated, "the gateway would answer 401: {}",
              found.lacks_key->explain_unknown_key().message);
}

Result<access::SharedCaller> caller_from(const config::Auth& auth, const ExplainFlags& flags) {
  if (!flags.token_file.empty()) return holder_of_token(auth, flags.token_file);
  if (flags.user.empty()) return invalid("name the caller with --user or --token-file");
  if (flags.user == config::anonymous_user) {
    if (auth.anonymous) return access::anonymous_caller();
    return fail(ErrorKind::unauthenticated,
                "the gateway would answer 401, because auth.anonymous is not set");
  }
  const auto client = std::ranges::find(auth.clients, flags.user, &config::Client::id);
  if (client != auth.clients.end() && flags.groups.empty()) {
    return access::shared(
        {.user = client->id, .groups = client->groups, .via = "client", .catalogs = client->catalogs});
  }
  auto caller = access::scoped_caller({.user = flags.user, .groups = flags.groups}, {});
  return caller ? caller : invalid("{}", caller.error().message);
}

Result<access::CallerPermissions> permissions_of(const access::SharedCaller& caller,
                                                 const config::Catalog& catalog) {
  if (!catalog.ranger) {
    return access::CallerPermissions(caller, catalog.grants, nullptr, /*is_engine=*/false, now_ms());
  }
  auto settings = *catalog.ranger;
  settings.cache_file.clear();
  access::ranger::Source source(settings, catalog.name);
  TRY(as_refusal(with_context("cannot read Ranger's policies", source.refresh())));
  const bool is_engine = caller->is_among(settings.engines, access::Membership::certain);
  return access::CallerPermissions(caller, catalog.grants, source.policies(), is_engine, now_ms());
}

/// Asks the metastore for the table's owner, and adds a note on what it says.
bool is_owner(const config::Catalog& settings, const catalog::Identifier& id, Explanation& explanation) {
  catalog::Catalog catalog(settings);
  auto owner = catalog::owner_of(catalog, id);
  if (!owner) owner = catalog::owner_of(catalog, {.ns = id.ns, .name = id.name, .kind = catalog::Kind::view});
  explanation.notes.push_back(owner ? fmt::format("Ranger's policies depend on the owner, who is {}.", *owner)
                                    : "Ranger's policies depend on the owner, who cannot be read. These are "
                                      "the privileges of anyone else.");
  return owner == explanation.caller->user;
}

/// Naming the grants for other callers reveals a misspelt user or group.
std::string reason_for(const access::Decision& decision, const config::Catalog& catalog,
                       const access::AccessRequest& request) {
  if (decision.allows() && !decision.match.rule.empty()) return decision.reason() + " allows it";
  auto reason = decision.reason();
  if (decision.allows() || !decision.match.rule.empty()) return reason;
  if (decision.missing != request.privilege && request.privilege != Privilege::see) {
    return "it also needs read";
  }
  for (const auto* grant : access::grants_for_others(catalog.grants, request)) {
    std::vector<std::string> grantees;
    std::ranges::transform(grant->to, std::back_inserter(grantees), &config::Grantee::text);
    reason += fmt::format("; {} is for {}", grant->name, text::join(grantees, ", "));
  }
  return reason;
}

Result<Explanation> work_out(const config::Catalog& catalog, const access::SharedCaller& caller,
                             const catalog::Identifier& id) {
  using enum Privilege;
  constexpr std::array privileges{see, read, write, alter, create, drop, rename};
  const auto permissions = TRY(permissions_of(caller, catalog));
  const auto name = TRY(catalog::stored_name(id));
  const access::Target target{.ns = name.database, .table = name.table};
  Explanation explanation{.caller = caller, .table = name.text()};
  const auto depends_on_owner = [&](Privilege each) {
    return permissions.decide(each, target).depend_on_owner();
  };
  const bool owns = std::ranges::any_of(privileges, depends_on_owner) && is_owner(catalog, id, explanation);

  for (const auto privilege : privileges) {
    const auto decisions = permissions.decide(privilege, target);
    const auto& decision = owns ? decisions.for_owner : decisions.for_others;
    Verdict verdict{.privilege = privilege,
                    .is_allowed = decision.allows(),
                    .rule = std::string(decision.match.rule),
                    .reason = reason_for(decision, catalog, {*caller, privilege, target, owns, now_ms()})};
    if (!caller->may_enter(catalog.name)) {
      verdict = {.privilege = privilege, .reason = "the caller's identity is bound to other catalogs"};
    } else if (catalog.read_only && privilege != see && privilege != read) {
      verdict = {.privilege = privilege, .reason = "the catalog is read_only"};
    }
    explanation.verdicts.push_back(std::move(verdict));
  }
  for (const auto& location : permissions.locations_for(target)) {
    explanation.locations.push_back(location.uri());
  }
  if (!catalog.enforce) {
    explanation.notes.emplace_back(
        catalog.storage.delegates_anywhere()
            ? "The catalog has `enforce: false`, so these rules now decide only credential vending, remote "
              "signing, renames, registers and the choice of a location."
            : "The catalog has `enforce: false`, so these rules are not enforced.");
  }
  return explanation;
}

std::string explanation_as_json(const Explanation& explanation, const config::Catalog& catalog) {
  const auto& caller = *explanation.caller;
  const auto object = json::write_object([&](json::Writer& out) {
    out.member("catalog", catalog.name);
    write_or_null(out, "table", explanation.table);
    out.member("user", caller.user);
    out.member("groups", caller.groups);
    out.member("has_unknown_groups", caller.has_unknown_groups);
    write_or_null(out, "via", caller.via);
    out.member("enforce", catalog.enforce);
    out.key("privileges");
    out.array([&] {
      for (const auto& verdict : explanation.verdicts) {
        out.object([&] {
          out.member("privilege", name_of(verdict.privilege));
          out.member("allowed", verdict.is_allowed);
          write_or_null(out, "rule", verdict.rule);
          write_or_null(out, "reason", verdict.reason);
        });
      }
    });
    out.member("locations", explanation.locations);
    out.member("notes", explanation.notes);
  });
  return object + "\n";
}

std::string explanation_as_text(const Explanation& explanation) {
  const auto& caller = *explanation.caller;
  auto groups = caller.groups.empty() ? "none" : text::join(caller.groups, ", ");
  if (caller.has_unknown_groups) {
    groups = caller.groups.empty() ? "unknown" : groups + ", and others that are unknown";
  }
  std::vector<std::vector<std::string>> about{
      {"User:", caller.user}, {"Groups:", groups}, {"Table:", explanation.table}};
  if (!explanation.locations.empty()) {
    about.push_back({"Locations:", text::join(explanation.locations, ", ")});
  }
  std::vector<std::vector<std::string>> lines{{"PRIVILEGE", "ALLOWED", "REASON"}};
  for (const auto& verdict : explanation.verdicts) {
    lines.push_back(
        {std::string(name_of(verdict.privilege)), verdict.is_allowed ? "yes" : "no", verdict.reason});
  }
  auto report = fmt::format("{}\n{}", format_table(about), format_table(lines));
  for (const auto& note : explanation.notes) report += fmt::format("\n{}\n", printable(note));
  return report;
}

}  // namespace

Result<void> explain(const config::Settings& settings, const ExplainFlags& flags) {
  const auto& catalog = *TRY(only_catalog(settings));
  const auto id = TRY(parse_table_name(flags.table));
  if (!settings.auth) return invalid("the settings have no `auth`, so every caller may do everything");
  const auto explanation = TRY(work_out(catalog, TRY(caller_from(*settings.auth, flags)), id));
  print(flags.json ? explanation_as_json(explanation, catalog) : explanation_as_text(explanation));
  return {};
}

}  // namespace verglas::cli
