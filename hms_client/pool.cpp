#include "hms_client/pool.h"

#include <algorithm>

namespace verglas::hms {
namespace {

metrics::Gauge& connections(const std::string& catalog, const std::string& state) {
  return metrics::gauge("verglas_hms_connections", "Connections to the metastore.",
                        {{"catalog", catalog}, {"state", state}});
}

}  // namespace

/// The right to use one connection, which goes back to the pool with it.
class Pool::Slot {
 public:
  Slot(Pool& pool, Share share) : pool_(pool), limited_(share == Share::limited ? 1 : 0) {
    const auto most = pool.settings_.max_connections;
    const auto most_limited = std::max<std::size_t>(1, most * 3 / 4);
    std::unique_lock lock(pool.mutex_);
    granted_ = pool.slot_freed_.wait_for(lock, pool.settings_.timeout, [&] {
      return pool.busy_ < most && pool.busy_limited_ + limited_ <= most_limited;
    });
    if (!granted_) return;
    ++pool.busy_;
    pool.busy_limited_ += limited_;
  }

  ~Slot() {
    if (!granted_) return;
    if (connection && !connection->usable()) connection.reset();
    const std::scoped_lock lock(pool_.mutex_);
    if (connection) pool_.idle_.push_back(std::move(connection));
    --pool_.busy_;
    pool_.busy_limited_ -= limited_;
    pool_.publish_counts();
    pool_.slot_freed_.notify_all();  // Not every waiter may take it.
  }

  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  bool granted() const { return granted_; }

  std::unique_ptr<Connection> connection;

 private:
  Pool& pool_;
  std::size_t limited_;
  bool granted_;
};

Pool::Pool(config::Metastore settings, const std::string& catalog)
    : settings_(std::move(settings)),
      busy_gauge_(connections(catalog, "busy")),
      idle_gauge_(connections(catalog, "idle")) {}

Reply<void> Pool::borrow(Share share, const std::function<Reply<void>(Connection&)>& use) {
  Slot slot(*this, share);
  if (!slot.granted()) {
    return fail(Failure{.cause = Cause::not_sent,
                        .message = fmt::format("No connection to the metastore came free in time "
                                               "(metastore.max_connections is {})",
                                               settings_.max_connections)});
  }
  slot.connection = take_idle();
  if (!slot.connection) slot.connection = TRY(connect());
  return use(*slot.connection);
}

void Pool::close_idle() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
  publish_counts();
}

std::unique_ptr<Connection> Pool::take_idle() {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Connection> connection;
  while (!connection && !idle_.empty()) {
    if (idle_.back()->usable()) connection = std::move(idle_.back());
    idle_.pop_back();
  }
  publish_counts();
  return connection;
}

Reply<std::unique_ptr<Connection>> Pool::connect() {
  const auto& uris = settings_.uris;
  const auto first = next_uri_++;
  for (std::size_t tried = 1;; ++tried) {
    auto connection = Connection::open(uris[(first + tried - 1) % uris.size()], settings_);
    if (connection || tried == uris.size()) return connection;
  }
}

void Pool::publish_counts() {
  busy_gauge_.Set(static_cast<double>(busy_));
  idle_gauge_.Set(static_cast<double>(idle_.size()));
}

}  // namespace verglas::hms
