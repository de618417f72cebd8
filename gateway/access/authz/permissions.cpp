#include "gateway/access/authz/permissions.h"

#include <algorithm>
#include <array>

#include "gateway/access/authz/grants.h"

namespace verglas::access {
namespace {

using enum Privilege;

constexpr std::array changes{write, alter, create, drop, rename};

/// These privileges also need `read`: a commit's reply contains the table's metadata, and a rename can move a
/// table to a name that the caller may read.
bool needs_read_too(Privilege privilege) {
  return privilege == write || privilege == alter || privilege == rename;
}

}  // namespace

std::string Decision::reason() const {
  if (is_for_unknown_groups) {
    return fmt::format(
        "{} could deny it to one of the caller's groups, and the caller's token or certificate lists no "
        "groups; have its issuer list them. If the issuer leaves the list out only for users in no group, "
        "set `missing_groups: none`",
        match.rule.empty() ? "an exception in a policy" : match.rule);
  }
  if (match.rule.empty()) return allows() ? "" : "no rule allows it";
  if (allows()) return std::string(match.rule);
  if (match.value == Tristate::no) return fmt::format("{} denies it", match.rule);
  return fmt::format("{} has {}, which a catalog cannot enforce; use an engine that enforces Ranger itself",
                     match.rule, match.unenforceable_reason);
}

CallerPermissions::CallerPermissions(SharedCaller caller, const std::vector<config::Grant>& grants,
                                     std::shared_ptr<const ranger::Policies> ranger, bool is_engine,
                                     std::int64_t now_ms)
    : caller_(std::move(caller)),
      grants_(&grants),
      ranger_(std::move(ranger)),
      is_engine_(is_engine),
      now_ms_(now_ms) {}

Decisions CallerPermissions::decide(Privilege privilege, const Target& target) const {
  const auto for_others = decide(privilege, target, /*is_owner=*/false);
  // What does not exist yet has no owner.
  const bool may_differ = ranger_ && ranger_->mention_owner() && privilege != create;
  return {.for_owner = may_differ ? decide(privilege, target, /*is_owner=*/true) : for_others,
          .for_others = for_others};
}

std::string CallerPermissions::explain_denial(const Decision& decision, std::string_view subject) const {
  const auto word = grant_word_for(decision.missing);
  // The name of the rule that hides a table would tell the caller that the table is special.
  const bool is_hidden = decision.outcome == Decision::Outcome::hidden;
  auto reason = is_hidden ? "no rule allows it" : decision.reason();
  if (is_hidden || (decision.match.rule.empty() && !decision.is_for_unknown_groups)) {
    reason += fmt::format(". {} for a grant with `allow: [{}]`",
                          caller_->is_anonymous ? "Log in, or ask" : "Ask", word);
    if (ranger_ && !caller_->is_anonymous) {
      reason += fmt::format(", or a Ranger policy with `{}`", ranger::access_for(decision.missing));
    }
  }
  return fmt::format("{} lacks the {} privilege on {}: {}", caller_->user, word, subject, reason);
}

bool CallerPermissions::might_change(const Target& table) const {
  return std::ranges::any_of(changes, [&](Privilege change) {
    return (ask(change, table, true) | ask(change, table, false)).value == Tristate::yes;
  });
}

bool CallerPermissions::could_change_some_of(const Target& target) const {
  return std::ranges::any_of(changes, [&](Privilege change) {
    return (ask(change, target, true) | ask(change, target, false)).value != Tristate::no;
  });
}

bool CallerPermissions::has_full_access(const Target& target, bool is_owner) const {
  return (ask(write, target, is_owner) & ask(drop, target, is_owner)).value == Tristate::yes;
}

std::vector<Location> CallerPermissions::locations_for(const Target& table) const {
  return granted_locations(*grants_, *caller_, table);
}

Decision CallerPermissions::decide(Privilege privilege, const Target& target, bool is_owner) const {
  auto decision = apply_rules(privilege, target, is_owner);
  if (decision.allows() || !caller_->has_unknown_groups) return decision;
  auto in_no_group = *caller_;
  in_no_group.has_unknown_groups = false;
  auto other = *this;
  other.caller_ = std::make_shared<const Caller>(std::move(in_no_group));
  decision.is_for_unknown_groups = other.apply_rules(privilege, target, is_owner).allows();
  return decision;
}

Decision CallerPermissions::apply_rules(Privilege privilege, const Target& target, bool is_owner) const {
  using enum Decision::Outcome;
  if (privilege == see) {
    const auto seen = sees(target, is_owner);
    return {.outcome = seen.value == Tristate::no ? hidden : allowed, .match = seen, .missing = read};
  }
  const auto found = ask(privilege, target, is_owner);
  if (found.value == Tristate::yes) return {.outcome = allowed, .match = found};
  const bool lacks_only_read = ask_alone(privilege, target, is_owner).value == Tristate::yes;
  return {.outcome = sees(target, is_owner).value == Tristate::no ? hidden : denied,
          .match = found,
          .missing = lacks_only_read ? read : privilege};
}

RuleMatch CallerPermissions::sees(const Target& target, bool is_owner) const {
  auto seen = ask(read, target, is_owner);
  for (const auto change : changes) {
    if (seen.value == Tristate::no) seen = seen | ask(change, target, is_owner && change != create);
  }
  if (seen.value != Tristate::no || target.extent != Extent::namespace_itself) return seen;
  return seen | sees({.extent = Extent::tables_of_namespace, .ns = target.ns}, /*is_owner=*/false);
}

RuleMatch CallerPermissions::ask(Privilege privilege, const Target& target, bool is_owner) const {
  const auto found = ask_alone(privilege, target, is_owner);
  if (found.value == Tristate::no || target.extent == Extent::namespace_itself ||
      !needs_read_too(privilege)) {
    return found;
  }
  return found & ask_alone(read, target, is_owner);
}

RuleMatch CallerPermissions::ask_alone(Privilege privilege, const Target& target, bool is_owner) const {
  const AccessRequest request{
      .caller = *caller_, .privilege = privilege, .target = target, .is_owner = is_owner, .now_ms = now_ms_};
  const auto by_grants = evaluate_grants(*grants_, request);
  auto by_ranger = ranger_ ? ranger_->ask(request) : RuleMatches();
  // Ranger's `public`, `{USER}` and `{OWNER}` mean callers who have logged in.
  if (caller_->is_anonymous) by_ranger.allows = {};
  // An engine that enforces Ranger itself evaluates what the gateway cannot, so `maybe` counts in its favour.
  // For a target of many tables, `maybe` can mean "only some of them", so it stays.
  if (is_engine_ && (target.extent == Extent::table || target.extent == Extent::namespace_itself)) {
    if (by_ranger.allows.value == Tristate::maybe) by_ranger.allows.value = Tristate::yes;
    if (by_ranger.denies.value == Tristate::maybe) by_ranger.denies = {};
  }
  const auto unopposed = !(by_grants.denies | by_ranger.denies);
  const auto allows = by_grants.allows | by_ranger.allows;
  return unopposed.value == Tristate::no ? unopposed : allows & unopposed;
}

}  // namespace verglas::access
