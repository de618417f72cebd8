#pragma once

#include <stop_token>
#include <vector>

#include "gateway/access/authz/access_request.h"
#include "gateway/access/rollout_tally.h"
#include "gateway/http/clients.h"
#include "gateway/rest/dispatch/catalog_workers.h"
#include "gateway/rest/dispatch/token_endpoint.h"
#include "gateway/rest/request/runtime_settings.h"
#include "support/concurrency/swappable.h"

namespace verglas::rest {

struct Match;
struct Route;

/// Serves the Iceberg REST protocol. It finds a request's route, caller and catalog, and hands the request to
/// that catalog's workers.
class Service final : public http::Service {
 public:
  /// The catalogs and `audit` must outlive the service. `set_settings` must come before the first request.
  Service(const std::vector<catalog::Catalog*>& catalogs, access::Audit& audit);
  ~Service() override;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  void set_settings(RuntimeSettings settings);

  void serve(const std::shared_ptr<http::Exchange>& exchange) override;
  void refuse(const std::shared_ptr<http::Exchange>& exchange, unsigned status,
              std::string_view reason) override;

  /// Fails while the catalog at that index is waiting for Ranger's policies.
  Result<void> check_policies(std::size_t catalog) const;

  /// Returns whether the catalog at an index can have callers that may read a table and not write it.
  bool can_have_readers(std::size_t catalog) const;

  /// Returns a test of whether the caller of `request` has `privilege` on a name in the catalog at that
  /// index. An empty table name stands for the namespace. Returns null if `auth` is not set. Does not block.
  std::function<bool(const hms::TableName&)> names_visible_to(const http::Request& request,
                                                              std::size_t catalog,
                                                              access::Privilege privilege) const;

  const http::ClientTally& clients() const { return clients_; }
  const access::RolloutTally& rollout() const { return rollout_; }
  std::shared_ptr<const RuntimeSettings> settings() const { return settings_.get(); }

  /// Returns whether no handler is running. A write can still be running after its request has been answered.
  bool idle() const;

  /// Makes every handler stop waiting, release what it holds, and answer.
  void interrupt() { stop_.request_stop(); }

 private:
  struct Arrival;
  enum class KeyFetch : std::uint8_t { allowed, done };

  void receive(const std::shared_ptr<http::Exchange>& exchange, KeyFetch key_fetch);
  bool identify(Arrival& arrival, KeyFetch key_fetch);
  void refuse_route(const Arrival& arrival);
  Result<void> dispatch(Arrival& arrival);

  Match find_route(std::string_view method, std::vector<std::string> segments) const;
  std::optional<std::size_t> catalog_named(std::string_view name) const;
  Result<std::size_t> find_catalog(const Arrival& arrival);
  void record_refusal(const Arrival& arrival, const CatalogWorkers& workers, std::string_view outcome,
                      std::string_view reason);
  RequestLog& request_log_of(const Route* route);

  access::Audit& audit_;
  Swappable<RuntimeSettings> settings_;
  http::ClientTally clients_;
  access::RolloutTally rollout_;
  std::stop_source stop_;
  /// One log for each route, and a last one for requests that match no route.
  std::vector<std::unique_ptr<RequestLog>> records_;
  TokenEndpoint tokens_;
  std::vector<std::unique_ptr<CatalogWorkers>> catalogs_;
};

}  // namespace verglas::rest
