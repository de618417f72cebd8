#include "gateway/access/authn/claims.h"

#include <algorithm>
#include <array>

#include "support/text/text.h"

namespace verglas::access {
namespace {

bool claim_is(const jwt::Token& token, std::string_view name, std::string_view word) {
  const auto claim = token.claim(name);
  return claim && text::equal_ignoring_case(claim->text(), word);
}

/// Returns whether the claim is `wanted`, is a list that contains it, or is a space-separated scope that
/// contains it.
bool claim_holds(const jwt::Token& token, std::string_view name, std::string_view wanted) {
  const auto claim = token.claim(name);
  if (!claim) return false;
  const auto is_wanted = [&](json::Value value) {
    return value.kind() != json::Kind::array && value.kind() != json::Kind::object && value.text() == wanted;
  };
  if (claim->kind() == json::Kind::array) return std::ranges::any_of(claim->elements(), is_wanted);
  if (name != "scope" && name != "scp") return is_wanted(*claim);
  return is_wanted(*claim) || std::ranges::count(text::split(claim->text(), ' '), wanted) > 0;
}

/// Keycloak marks an ID token with `typ` and Cognito with `token_use`. OpenID Connect defines the other
/// claims for ID tokens, but some providers copy the nonce into an access token, which has a scope.
bool is_id_token(const jwt::Token& token) {
  if (claim_is(token, "typ", "id") || claim_is(token, "token_use", "id")) return true;
  if (token.claim("at_hash") || token.claim("c_hash")) return true;
  return token.claim("nonce") && !token.claim("scope") && !token.claim("scp");
}

/// An unverified email identifies nobody, because anyone can type an address into their profile. Entra ID
/// reports its verification in `xms_edov`.
bool shows_unverified_email(const jwt::Token& token) {
  return std::ranges::any_of(std::array{"email_verified", "xms_edov"}, [&](const char* name) {
    return token.claim(name) && !claim_is(token, name, "true") && !claim_is(token, name, "1");
  });
}

/// Entra ID leaves out a long list of groups, and marks the token in one of two ways.
bool has_unknown_groups(const jwt::Token& token, const config::Issuer& issuer) {
  const auto is_left_out = [&](const std::string& name) {
    return token.claim("_claim_names." + name) ||
           (name == "groups" && !token.claim(name) && claim_is(token, "hasgroups", "true"));
  };
  const auto is_present = [&](const std::string& name) { return token.claim(name).has_value(); };
  return std::ranges::any_of(issuer.groups_claims, is_left_out) ||
         (!issuer.scope.missing_groups_mean_none && !std::ranges::all_of(issuer.groups_claims, is_present));
}

/// These claims name the application in a person's token too.
bool names_application(std::string_view claim) {
  return claim == "azp" || claim == "appid" || claim == "client_id" || claim == "cid";
}

/// Returns whether the application `id` got the token for itself, and not for a person. Its subject is then
/// the application: by its id at Cognito and Okta, with `@clients` at Auth0, and by its object id at Entra
/// ID.
bool is_for_application_itself(const jwt::Token& token, std::string_view id) {
  if (token.claim("idtyp")) return claim_is(token, "idtyp", "app");
  const auto subject = token.claim("sub");
  if (!subject) return false;
  return subject->text() == id || subject->text() == fmt::format("{}@clients", id) ||
         (claim_is(token, "oid", subject->text()) && !token.claim("scp"));
}

Result<std::string> user_named_by(const jwt::Token& token, const config::Issuer& issuer) {
  for (const auto& name : issuer.user_claims) {
    const auto user = token.claim(name);
    if (!user) continue;
    if (user->kind() != json::Kind::string) break;
    // A person who lacks the earlier claims must not become the application that they logged in with.
    const bool is_fallback = name != issuer.user_claims.front();
    if (is_fallback && names_application(name) && !is_for_application_itself(token, user->text())) continue;
    if (name == "email" && shows_unverified_email(token)) {
      return unauthenticated("The token's email is not verified");
    }
    return std::string(user->text());
  }
  return unauthenticated("The token does not name the caller: user_claim expects a string in {}{}",
                         text::join(issuer.user_claims, " or "),
                         issuer.user_claims.size() > 1
                             ? ", and an application's id counts only in the application's own token"
                             : "");
}

}  // namespace

Result<SharedCaller> caller_named_by(const jwt::Token& token, const config::Issuer& issuer) {
  const auto audiences = TRY(token.strings(issuer.audience_claim));
  if (std::ranges::find_first_of(audiences, issuer.audiences) == audiences.end()) {
    return unauthenticated(
        "The token's audience is not {}{}", text::join(issuer.audiences, " or "),
        audiences.empty() ? fmt::format("; the gateway reads it from the claim {}, which the token lacks",
                                        issuer.audience_claim)
                          : "");
  }
  if (!issuer.accepts_id_tokens && is_id_token(token)) {
    return unauthenticated(
        "The token is an ID token; send an access token, or set accept_id_tokens for its issuer");
  }
  for (const auto& [name, wanted] : issuer.required_claims) {
    if (!claim_holds(token, name, wanted)) {
      return unauthenticated("The token's claim {} lacks the value in its issuer's required_claims", name);
    }
  }
  auto user = TRY(user_named_by(token, issuer));
  std::vector<std::string> groups;
  for (const auto& name : issuer.groups_claims) {
    for (auto values = TRY(token.strings(name)); auto& group : values) groups.push_back(std::move(group));
  }
  return scoped_caller({.user = std::move(user),
                        .groups = std::move(groups),
                        .via = issuer.url,
                        .has_unknown_groups = has_unknown_groups(token, issuer)},
                       issuer.scope);
}

}  // namespace verglas::access
