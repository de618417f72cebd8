#include "hms_client/connection.h"

#include <array>
#include <mutex>

#include <Metastore.h>
#include <poll.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/protocol/TProtocolDecorator.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include "support/log.h"
#include "support/text.h"

namespace verglas::hms {
namespace {

namespace thrift = apache::thrift;

constexpr std::uint32_t buffer_size = 16U << 10U;
constexpr std::int32_t longest_string = 64 << 20;
constexpr std::int32_t longest_container = 4 << 20;
constexpr std::size_t longest_message = 1000;

struct UnknownException : std::exception {};

/// Generated code skips a field of a call's result that it does not know. In a method that returns nothing,
/// an exception added by a newer Hive would then read as success.
class StrictResults final : public thrift::protocol::TProtocolDecorator {
 public:
  using TProtocolDecorator::TProtocolDecorator;

  std::uint32_t readStructBegin_virt(std::string& name) override {
    ++depth_;
    return TProtocolDecorator::readStructBegin_virt(name);
  }
  std::uint32_t readStructEnd_virt() override {
    --depth_;
    return TProtocolDecorator::readStructEnd_virt();
  }
  std::uint32_t skip_virt(thrift::protocol::TType type) override {
    if (depth_ == 1) throw UnknownException();
    return TProtocolDecorator::skip_virt(type);
  }

 private:
  int depth_ = 0;
};

/// The metastore has no exception types for these, so only its wording tells them apart.
Cause refine(Cause cause, std::string_view message) {
  if (text::contains(message, "The table has been modified.")) return Cause::modified;
  if (text::contains(message, "have types incompatible with the existing")) {
    return Cause::incompatible_columns;
  }
  for (const auto* wording : {"IllegalArgumentException: Error: ", "Internal error parsing position"}) {
    if (text::contains(message, wording)) return Cause::unparsable_columns;
  }
  for (const auto* wording :
       {"Put request failed", "Add request failed", "Attempt to store value", "truncation error",
        "too long for", "invalid byte sequence", "Incorrect string value"}) {
    if (text::contains(message, wording)) return Cause::value_refused;
  }
  return text::contains(message, "Can not create a Path") ? Cause::invalid : cause;
}

auto answer(Cause cause, std::string_view message) {
  return fail(
      Failure{.cause = cause,
              .message = fmt::format("The metastore answered: {}", text::shorten(message, longest_message))});
}

}  // namespace

Connection::Connection(const config::Address& address, const config::Metastore& settings)
    : address_(address.text()),
      socket_(std::make_shared<thrift::transport::TSocket>(address.host, address.port)) {
  socket_->setConnTimeout(static_cast<int>(settings.connect_timeout.count()));
  socket_->setSendTimeout(static_cast<int>(settings.timeout.count()));
  socket_->setRecvTimeout(static_cast<int>(settings.timeout.count()));
  socket_->setKeepAlive(true);
  const auto binary = std::make_shared<thrift::protocol::TBinaryProtocol>(
      std::make_shared<thrift::transport::TBufferedTransport>(socket_, buffer_size), longest_string,
      longest_container, /*strict_read=*/true, /*strict_write=*/true);
  client_ = std::make_unique<wire::MetastoreClient>(std::make_shared<StrictResults>(binary));
}

Connection::~Connection() = default;

Reply<std::unique_ptr<Connection>> Connection::open(const config::Address& address,
                                                    const config::Metastore& settings) {
  static std::once_flag redirected;
  std::call_once(redirected, [] {
    thrift::GlobalOutput.setOutputFunction(
        [](const char* line) { log::debug("thrift", {{"detail", line}}); });
  });
  std::unique_ptr<Connection> connection(new Connection(address, settings));
  try {
    connection->socket_->open();
  } catch (const thrift::TException& error) {
    return fail(Failure{
        .cause = Cause::not_sent,
        .message = fmt::format("Cannot reach the metastore at {}: {}", address.text(), error.what())});
  }
  return connection;
}

Reply<void> Connection::run(const Call& call) {
  try {
    call(*client_);
    return {};
  } catch (const wire::NoSuchObject& error) {
    return answer(Cause::no_such_object, error.message);
  } catch (const wire::AlreadyExists& error) {
    return answer(Cause::already_exists, error.message);
  } catch (const wire::Invalid& error) {
    return answer(refine(Cause::invalid, error.message), error.message);
  } catch (const wire::Meta& error) {
    return answer(refine(Cause::failed, error.message), error.message);
  } catch (const thrift::TApplicationException& error) {
    in_doubt_ = true;  // The server closes the connection after some of these.
    return answer(Cause::failed, error.what());
  } catch (const UnknownException&) {
    in_doubt_ = true;
    return answer(Cause::failed, "an exception that this gateway does not know");
  } catch (const std::exception& error) {
    in_doubt_ = true;
    return fail(
        Failure{.cause = Cause::no_reply,
                .message = fmt::format("No reply from the metastore at {}: {}", address_, error.what())});
  }
}

bool Connection::usable() const {
  // Between calls the server has nothing to say, so anything to read is its closing of the socket.
  pollfd socket{.fd = socket_->getSocketFD(), .events = POLLIN};
  return !in_doubt_ && ::poll(&socket, 1, 0) == 0;
}

bool Connection::lift_column_check() {
  if (std::exchange(asked_to_lift_, true)) return false;
  return run([](wire::MetastoreClient& client) {
           client.setMetaConf("hive.metastore.disallow.incompatible.col.type.changes", "false");
         })
      .has_value();
}

}  // namespace verglas::hms
