#include "gateway/rest/request/authorizer.h"

#include <algorithm>

#include "gateway/http/clients.h"
#include "support/encoding/digest.h"
#include "support/text/text.h"
#include "translation/catalog/operations/keys.h"
#include "translation/catalog/operations/listing.h"
#include "translation/catalog/operations/namespaces.h"

namespace verglas::rest {
namespace {

using access::Extent;
using access::Privilege;
using access::Target;
using catalog::Identifier;
using catalog::Namespace;
using Outcome = access::Decision::Outcome;

/// Uses the name as the metastore stores it, so that every spelling gets the same decision.
Result<Target> target_of(Privilege privilege, const Namespace& ns) {
  auto name = TRY(privilege == Privilege::create ? catalog::new_name(ns) : catalog::stored_name(ns));
  return Target{.extent = Extent::namespace_itself, .ns = std::move(name)};
}

Result<Target> target_of(Privilege privilege, const Identifier& id) {
  auto name = TRY(privilege == Privilege::create ? catalog::new_name(id) : catalog::stored_name(id));
  return Target{.ns = std::move(name.database), .table = std::move(name.table)};
}

std::string text_of(const Target& target) {
  return target.extent == Extent::table ? fmt::format("{}.{}", target.ns, target.table) : target.ns;
}

std::string_view name_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::allowed: return "allowed";
    case Outcome::denied: return "denied";
    case Outcome::hidden: break;
  }
  return "hidden";
}

}  // namespace

void RequestAuthorizer::admit() {
  privilege_ = Privilege::see;
  if (permissions_) record_decision("", name_of(Outcome::allowed), "");
}

template <class Subject>
Result<void> RequestAuthorizer::check_without_owner(Privilege privilege, const Subject& subject) {
  if (context_.token_expiry) return fail(*context_.token_expiry);
  privilege_ = privilege;
  const auto target = target_of(privilege, subject);
  subjects_.push_back(target ? text_of(*target) : subject.text());
  if (!permissions_ || (!target && !is_enforced())) return {};
  if (!target) return fail(target.error());
  const auto decisions = permissions_->decide(privilege, *target);
  const bool turns_on_existence = std::is_same_v<Subject, Identifier> && !context_.hides_denied &&
                                  privilege != Privilege::create &&
                                  decisions.for_others.outcome == Outcome::hidden;
  if (!decisions.depend_on_owner() && !turns_on_existence) return conclude(subject, decisions.for_others);
  awaiting_owner_ = decisions;
  return {};
}

template <class Subject>
Result<void> RequestAuthorizer::check_with_owner(const Subject& subject, const FindOwner& find_owner) {
  const auto decisions = std::exchange(awaiting_owner_, std::nullopt);
  if (!decisions) return {};
  const auto owner = find_owner ? find_owner() : catalog::owner_of(context_.catalog, subject);
  if (!owner) {
    const bool is_missing = owner.error().kind == catalog::no_such(subject).kind;
    if (!is_enforced()) {
      // A request for a missing table would get 404 under enforcement too.
      record_decision(subjects_.back(), "undecided", owner.error().message);
      return {};
    }
    const bool is_hidden = !decisions->depend_on_owner() && is_missing;
    record_decision(subjects_.back(), is_hidden ? name_of(Outcome::hidden) : "undecided",
                    is_hidden ? decisions->for_others.reason() : owner.error().message);
    // The lookup's own message can say that a Hive table has the name, which this caller may not learn.
    return fail(is_missing ? catalog::no_such(subject) : owner.error());
  }
  if (is_enforced()) owner_ = *owner;
  return conclude(subject, is_caller(*owner) ? decisions->for_owner : decisions->for_others);
}

template <class Subject>
Result<void> RequestAuthorizer::require(Privilege privilege, const Subject& subject) {
  TRY(check_without_owner(privilege, subject));
  return check_with_owner(subject, nullptr);
}

template Result<void> RequestAuthorizer::check_without_owner(Privilege, const Namespace&);
template Result<void> RequestAuthorizer::check_without_owner(Privilege, const Identifier&);
template Result<void> RequestAuthorizer::check_with_owner(const Namespace&, const FindOwner&);
template Result<void> RequestAuthorizer::check_with_owner(const Identifier&, const FindOwner&);
template Result<void> RequestAuthorizer::require(Privilege, const Namespace&);
template Result<void> RequestAuthorizer::require(Privilege, const Identifier&);

template <class Subject>
Result<void> RequestAuthorizer::conclude(const Subject& subject, access::Decision decision) {
  if (std::is_same_v<Subject, Identifier> && decision.outcome == Outcome::hidden && !context_.hides_denied) {
    decision.outcome = Outcome::denied;
  }
  if (!decision.allows() && !is_enforced()) {
    record_waiver(decision.reason());
    return {};
  }
  record_decision(subjects_.back(), name_of(decision.outcome), decision.reason());
  if (decision.allows()) return {};
  return fail(refusal(subject, decision));
}

template <class Subject>
Error RequestAuthorizer::refusal(const Subject& subject, const access::Decision& decision) const {
  const bool is_hidden = decision.outcome == Outcome::hidden;
  if (is_hidden && privilege_ != Privilege::create) return catalog::no_such(subject);
  // The refusal of a create does not reveal whether the name is taken.
  if constexpr (std::is_same_v<Subject, Identifier>) {
    if (is_hidden && !sees(subject.ns).value_or(false)) return catalog::no_such(subject.ns);
  }
  return {.kind = ErrorKind::forbidden, .message = permissions_->explain_denial(decision, subject.text())};
}

void RequestAuthorizer::record_decision(std::string_view subject, std::string_view outcome,
                                        std::string_view reason) {
  context_.audit.add("decision", context_.request, permissions_ ? &permissions_->caller() : nullptr,
                     {{"catalog", context_.catalog.settings().name},
                      {"action", context_.action},
                      {"privilege", name_of(privilege_)},
                      {"subject", subject},
                      {"outcome", outcome},
                      {"reason", reason}});
}

void RequestAuthorizer::record_waiver(std::string_view reason) {
  if (context_.enforcement == Enforcement::off_without_policies) {
    return record_decision(subjects_.back(), "undecided", "Ranger's policies have not been fetched yet");
  }
  record_decision(subjects_.back(), "would_deny", reason);
  if (std::exchange(has_waiver_, true)) return;
  context_.rollout.count(access::RolloutTally::Cause::would_deny, context_.catalog.settings().name,
                         context_.action, permissions_->caller(), context_.request);
}

bool RequestAuthorizer::could_allow_write(const Identifier& path) const {
  if (!is_enforced()) return true;
  if (path.ns.levels.empty()) {
    return permissions_->could_change_some_of({.extent = Extent::tables_of_catalog});
  }
  auto target = path.name.empty() ? target_of(Privilege::see, path.ns) : target_of(Privilege::see, path);
  if (!target) return false;
  if (permissions_->could_change_some_of(*target)) return true;
  return path.name.empty() &&
         permissions_->could_change_some_of({.extent = Extent::tables_of_namespace, .ns = target->ns});
}

Error RequestAuthorizer::refuse_unparsed(Privilege privilege, const Identifier& path) {
  constexpr std::string_view reason = "no rule allows it";
  privilege_ = privilege;
  const auto subject = path.name.empty() ? path.ns.text() : path.text();
  record_decision(text::lower(subject), name_of(Outcome::denied), reason);
  return {.kind = ErrorKind::forbidden,
          .message = fmt::format("{} may change nothing in {}: {}", permissions_->caller().user,
                                 subject.empty() ? "this catalog" : subject, reason)};
}

Result<void> RequestAuthorizer::require_to_register(const Identifier& id) {
  TRY(require(Privilege::create, id));
  if (!permissions_) return {};
  privilege_ = Privilege::read;
  return conclude(id, permissions_->decide(privilege_, TRY(target_of(privilege_, id))).for_others);
}

Result<void> RequestAuthorizer::require_no_privilege_gain(const Identifier& from, const Identifier& to) {
  if (!permissions_) return {};
  const auto source = TRY(target_of(Privilege::rename, from));
  const auto destination = TRY(target_of(Privilege::create, to));
  for (const auto privilege : {Privilege::write, Privilege::alter, Privilege::drop}) {
    const auto before = permissions_->decide(privilege, source);
    const auto after = permissions_->decide(privilege, destination);
    const bool gains = (after.for_owner.allows() && !before.for_owner.allows()) ||
                       (after.for_others.allows() && !before.for_others.allows());
    if (!gains) continue;
    const auto subjects = subjects_;
    TRY(require(privilege, from));
    subjects_ = subjects;
  }
  return {};
}

bool RequestAuthorizer::allows(Privilege privilege, const Identifier& id, std::string_view owner) const {
  if (privilege == Privilege::write && context_.is_read_only) return false;
  if (!permissions_) return true;
  const auto target = target_of(privilege, id);
  if (!target) return false;
  const auto decisions = permissions_->decide(privilege, *target);
  return (is_caller(owner) ? decisions.for_owner : decisions.for_others).allows();
}

catalog::Staleness RequestAuthorizer::staleness_for(const Identifier& id) const {
  const auto& bounds = context_.catalog.settings().cache;
  if (std::max(bounds.max_staleness, bounds.outage_staleness) == Duration()) return catalog::Staleness::none;
  const auto target = target_of(Privilege::read, id);
  const bool only_reads =
      context_.is_read_only || (is_enforced() && target && !permissions_->might_change(*target));
  return only_reads ? catalog::Staleness::bounded : catalog::Staleness::none;
}

Result<bool> RequestAuthorizer::sees(const Namespace& ns) const {
  const auto target = target_of(Privilege::see, ns);
  if (!target) return false;
  const auto decisions = permissions_->decide(Privilege::see, *target);
  if (!decisions.depend_on_owner()) return decisions.for_others.allows();
  const auto owner = catalog::owner_of(context_.catalog, ns);
  if (!owner && owner.error().kind != ErrorKind::no_such_namespace) return fail(owner.error());
  return owner && (is_caller(*owner) ? decisions.for_owner : decisions.for_others).allows();
}

Result<void> RequestAuthorizer::keep_visible(std::vector<std::string>& namespaces) const {
  if (!is_enforced()) return {};
  for (auto& name : std::exchange(namespaces, {})) {
    if (TRY(sees({.levels = {name}}))) namespaces.push_back(std::move(name));
  }
  return {};
}

Result<void> RequestAuthorizer::keep_visible(const Namespace& ns, std::vector<std::string>& names) const {
  if (!is_enforced()) return {};
  Target target{.extent = Extent::tables_of_namespace, .ns = TRY(catalog::stored_name(ns))};
  const auto of_all = permissions_->decide(Privilege::read, target);
  if (of_all.for_owner.allows() && of_all.for_others.allows()) return {};

  target.extent = Extent::table;
  bool has_asked = false;
  std::optional<std::vector<std::string>> owned;
  for (auto& name : std::exchange(names, {})) {
    target.table = name;
    const auto decisions = permissions_->decide(Privilege::see, target);
    if (decisions.depend_on_owner() && !std::exchange(has_asked, true)) {
      owned = TRY(catalog::list_owned_by(context_.catalog, ns, permissions_->caller().user));
    }
    if (decisions.depend_on_owner() && !owned) continue;  // The metastore cannot be asked about this user.
    const bool is_owner = decisions.depend_on_owner() && std::ranges::binary_search(*owned, name);
    if ((is_owner ? decisions.for_owner : decisions.for_others).allows()) names.push_back(std::move(name));
  }
  return {};
}

bool RequestAuthorizer::has_full_catalog_access() const {
  return !is_enforced() ||
         permissions_->has_full_access({.extent = Extent::tables_of_catalog}, /*is_owner=*/false);
}

std::vector<Location> RequestAuthorizer::locations_for(const Identifier& id) const {
  const auto target = target_of(Privilege::create, id);
  return permissions_ && target ? permissions_->locations_for(*target) : std::vector<Location>();
}

std::optional<catalog::IdempotencyKey> RequestAuthorizer::idempotency_key() const {
  constexpr std::size_t request_digest_length = 12;
  const auto& request = context_.request;
  const auto key = text::lower(request.header("idempotency-key"));
  if (key.empty()) return std::nullopt;
  const auto content = fmt::format("{} {} {}", request.method, request.target, sha256_hex(request.body));
  const auto callers_key = fmt::format("{}\n{}", config::login_of(user()), key);
  return {{.id = sha256_hex(callers_key).substr(0, catalog::IdempotencyKey::id_length),
           .request = sha256_hex(content).substr(0, request_digest_length)}};
}

Result<catalog::WriteContext> RequestAuthorizer::write_context(const Deadline& deadline) {
  if (subjects_.empty()) throw std::logic_error("a write was not checked");
  if (!permissions_) record_decision(subjects_.front(), name_of(Outcome::allowed), "auth is not set");
  // The decision must be written before the change, so that even a crash leaves no change without an audit
  // line.
  TRY(context_.audit.confirm_since(before_decisions_));
  is_writing_ = true;
  catalog::WriteContext write_context{
      .deadline = deadline,
      .is_read_only = context_.is_read_only,
      .client = http::client_of(context_.request),
      .key = idempotency_key(),
      .on_repeat = [this] { is_repeat_ = true; },
      .expected_owner = owner_,
      .on_pointer_change = [this](catalog::PointerChange change) { change_ = std::move(change); }};
  if (write_context.key && !context_.is_read_only) {
    TRY(catalog::admit_key(context_.catalog, *write_context.key));
  }
  if (!permissions_) return write_context;
  write_context.user = permissions_->caller().user;
  write_context.granted_locations = [this](const hms::TableName& name) {
    return permissions_->locations_for({.ns = name.database, .table = name.table});
  };
  // A table's location decides what its vended credentials reach, so the rules on locations then always
  // apply.
  if (!is_enforced() && !context_.catalog.settings().storage.delegates_anywhere()) {
    write_context.on_waiver = [this](const Error& refusal) { record_waiver(refusal.message); };
  }
  if (!permissions_->has_full_access({.extent = Extent::tables_of_catalog}, /*is_owner=*/false)) {
    write_context.has_full_access = [this](const hms::TableName& name, bool is_owner) {
      return permissions_->has_full_access({.ns = name.database, .table = name.table}, is_owner);
    };
  }
  return write_context;
}

void RequestAuthorizer::record_change(const Error* failure) {
  if (!std::exchange(is_writing_, false)) return;
  const bool is_rename = subjects_.back() != subjects_.front();
  context_.audit.add_change(context_.request, permissions_ ? &permissions_->caller() : nullptr,
                            {.catalog = context_.catalog.settings().name,
                             .action = context_.action,
                             .subject = subjects_.front(),
                             .renamed_to = is_rename ? std::string_view(subjects_.back()) : "",
                             .failure = failure,
                             .is_repeat = is_repeat_},
                            change_);
}

void RequestAuthorizer::record_delegation(const Identifier& id, Privilege privilege,
                                          std::string_view location, std::string_view outcome,
                                          std::string_view detail) const {
  context_.audit.add("delegation", context_.request, permissions_ ? &permissions_->caller() : nullptr,
                     {{"catalog", context_.catalog.settings().name},
                      {"action", context_.action},
                      {"privilege", name_of(privilege)},
                      {"subject", text::lower(id.text())},
                      {"location", location},
                      {"outcome", outcome},
                      {"detail", detail}});
}

}  // namespace verglas::rest
