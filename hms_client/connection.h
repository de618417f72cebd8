#pragma once

#include <functional>
#include <memory>

#include "config/metastore.h"
#include "hms_client/failure.h"

namespace apache::thrift::transport {
class TSocket;
}

namespace verglas::hms {

namespace wire {
class MetastoreClient;
}

using Call = std::function<void(wire::MetastoreClient&)>;

/// One socket to one metastore instance, used by one thread at a time. Thrift's exceptions end here.
class Connection {
 public:
  static Reply<std::unique_ptr<Connection>> open(const config::Address& address,
                                                 const config::Metastore& settings);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  Reply<void> run(const Call& call);

  /// False once the server has closed it, or a call has left it in doubt: a late reply would otherwise reach
  /// the next caller.
  bool usable() const;

  /// Asks the metastore, once, not to compare column types in this connection's alters. False if that has
  /// been asked before or is refused, as it is by Hive 2.3.
  bool lift_column_check();

 private:
  Connection(const config::Address& address, const config::Metastore& settings);

  std::string address_;
  std::shared_ptr<apache::thrift::transport::TSocket> socket_;
  std::unique_ptr<wire::MetastoreClient> client_;
  bool in_doubt_ = false;
  bool asked_to_lift_ = false;
};

}  // namespace verglas::hms
