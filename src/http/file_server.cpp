#include "http/file_server.hpp"

#include <fmt/chrono.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <thread>

#include "http/site.hpp"
#include "http/url.hpp"
#include "util/log.hpp"

namespace glidepath::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::ip::tcp;
using Request = beast::http::request<beast::http::empty_body>;
using Status = beast::http::status;
using Verb = beast::http::verb;

constexpr auto awaited = asio::as_tuple(asio::use_awaitable);

constexpr std::size_t largest_request = 8192;
constexpr std::size_t block_size = 32768;
constexpr Seconds lingering_time{2};

std::string response_head(Status status, std::uint64_t length, std::string_view cache_control,
                          bool keep_alive) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %T} GMT\r\nContent-Type: application/octet-stream\r\n"
      "Content-Length: {}\r\nCache-Control: {}\r\nConnection: {}\r\n{}\r\n",
      static_cast<int>(status), std::string_view(obsolete_reason(status)), fmt::gmtime(std::time(nullptr)),
      length, cache_control, keep_alive ? "keep-alive" : "close",
      status == Status::method_not_allowed ? "Allow: GET, HEAD\r\n" : "");
}

/// Takes the head of a request, up to and with its blank line.
std::expected<Request, Status> parse_request(std::string_view head) {
  beast::http::request_parser<beast::http::empty_body> parser;
  beast::error_code error;
  parser.put(asio::buffer(head), error);
  if (error && error != beast::http::error::body_limit) return std::unexpected(Status::bad_request);
  const auto method = parser.get().method();
  if (method != Verb::get && method != Verb::head) return std::unexpected(Status::method_not_allowed);
  if (!parser.is_done()) return std::unexpected(Status::payload_too_large);
  return parser.release();
}

/// Best effort: the connection works without either.
void tune(tcp::socket& socket) {
  // A head and a small file are two writes, and the second must not wait for an acknowledgement.
  const int on = 1;
  ::setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // Otherwise the kernel queues megabytes for a slow client, and its progress looks like a stall.
  const int queued = 4 * block_size;
  ::setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &queued, sizeof queued);
}

/// One client. It holds at most two descriptors and one block of a file, and every wait has a deadline.
class Connection {
 public:
  Connection(tcp::socket socket, const Site& site, const FileServer::Limits& limits)
      : stream_(std::move(socket)), site_(site), limits_(limits) {}

  /// Returns whether the connection is good for another request.
  awaitable<bool> answer(bool may_keep_alive) {
    // Not Beast's own reading, whose limit counts only what it has yet to parse.
    stream_.expires_after(limits_.request_time);
    const auto [error, size] = co_await asio::async_read_until(
        stream_, asio::dynamic_buffer(received_, largest_request), "\r\n\r\n", awaited);
    if (error == asio::error::not_found) co_return co_await refuse(Status::request_header_fields_too_large);
    if (error) co_return false;
    const auto request = parse_request(std::string_view(received_).substr(0, size));
    received_.erase(0, size);
    if (!request) co_return co_await refuse(request.error());

    const auto file = site_.open(request->target());
    if (!file) {
      co_return co_await refuse(file.error() == Site::Refusal::not_found ? Status::not_found
                                                                         : Status::service_unavailable);
    }
    const bool keep_alive = may_keep_alive && request->keep_alive();
    bool sent = co_await send(response_head(Status::ok, file->size, file->cache_control, keep_alive));
    if (sent && request->method() == Verb::get) sent = co_await send(*file);
    co_return sent&& keep_alive;
  }

  /// Closing with input unread would reset the connection, and the client might lose our last answer.
  awaitable<void> hang_up() {
    beast::error_code error;
    if (stream_.socket().shutdown(tcp::socket::shutdown_send, error)) co_return;
    stream_.expires_after(lingering_time);
    received_.resize(largest_request);
    while (!error) {
      std::tie(error, std::ignore) = co_await stream_.async_read_some(asio::buffer(received_), awaited);
    }
  }

 private:
  /// With no body, since a pilot's curl would save one as the file that it asked for.
  awaitable<bool> refuse(Status status) {
    co_await send(response_head(status, 0, "no-store", false));
    co_return false;
  }

  awaitable<bool> send(std::string_view bytes) {
    while (!bytes.empty()) {
      stream_.expires_after(limits_.stall_time);
      const auto [error, size] = co_await stream_.async_write_some(asio::buffer(bytes), awaited);
      if (error) co_return false;
      bytes.remove_prefix(size);
    }
    co_return true;
  }

  awaitable<bool> send(const Site::File& file) {
    std::string block(std::min<std::uint64_t>(file.size, block_size), '\0');
    for (auto left = file.size; left > 0;) {
      const auto count =
          ::read(file.descriptor.get(), block.data(), std::min<std::uint64_t>(left, block.size()));
      if (count <= 0) co_return false;  // Cut short by an edit. The client sees that bytes are missing.
      if (!co_await send(std::string_view(block).substr(0, count))) co_return false;
      left -= count;
    }
    co_return true;
  }

  beast::tcp_stream stream_;
  std::string received_;
  const Site& site_;
  const FileServer::Limits& limits_;
};

void log_failure(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    log::error("the stage's server dropped a client: {}", error.what());
  }
}

}  // namespace

class FileServer::Loop {
 public:
  /// Throws if it cannot listen.
  Loop(const config::Listen& listen, Site site, const Limits& limits)
      : site_(std::move(site)),
        limits_(limits),
        acceptor_(io_, {asio::ip::make_address(listen.address), listen.port}, /*reuse_addr=*/true),
        port_(acceptor_.local_endpoint().port()) {
    asio::co_spawn(io_, accept(), log_failure);
    thread_ = std::jthread([this] { io_.run(); });
  }
  ~Loop() { io_.stop(); }

  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  awaitable<void> accept() {
    for (;;) {
      if (connections_ >= limits_.connections) {
        warn(fmt::format("all {} connections are in use", limits_.connections));
      } else if (auto [error, socket] = co_await acceptor_.async_accept(awaited); error) {
        warn(error.message());
      } else {
        ++connections_;
        asio::co_spawn(io_, serve(std::move(socket)), [this](const std::exception_ptr& failure) {
          log_failure(failure);
          --connections_;
          pause_.cancel();
        });
        continue;
      }
      pause_.expires_after(Seconds{1});  // Or until a connection ends.
      co_await pause_.async_wait(awaited);
    }
  }

  awaitable<void> serve(tcp::socket socket) {
    tune(socket);
    Connection connection(std::move(socket), site_, limits_);
    // Once half the places are taken, none goes to a client that may have nothing more to ask.
    for (bool open = true; open;) open = co_await connection.answer(2 * connections_ <= limits_.connections);
    co_await connection.hang_up();
  }

  void warn(std::string_view reason) {
    const auto now = Now::from_system().instant;
    if (now < quiet_until_) return;
    quiet_until_ = now + std::chrono::minutes{10};
    log::warning("pilots are waiting for the stage's server: {}", reason);
  }

  // Before io_, whose destruction ends the connections that refer to them.
  Site site_;
  Limits limits_;
  std::size_t connections_ = 0;
  Instant quiet_until_;

  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  std::uint16_t port_;
  asio::steady_timer pause_{io_};
  std::jthread thread_;
};

// Pilots get half of the process's descriptors at most: a socket and a file for each.
std::size_t FileServer::connections_we_can_afford() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<rlim_t>(descriptors.rlim_cur / 4, 1, 8192);
}

Result<std::unique_ptr<FileServer>> FileServer::start(const config::Listen& listen, const Path& folder,
                                                      const std::string& url) {
  return start(listen, folder, url, Limits{});
}

Result<std::unique_ptr<FileServer>> FileServer::start(const config::Listen& listen, const Path& folder,
                                                      const std::string& url, const Limits& limits) {
  const auto parsed = Url::parse(url);
  if (!parsed) return std::unexpected(parsed.error());
  try {
    return std::unique_ptr<FileServer>(
        new FileServer(std::make_unique<Loop>(listen, Site(folder, parsed->path), limits)));
  } catch (const boost::system::system_error& error) {
    return fail("cannot listen on {} port {}: {}", listen.address, listen.port, error.code().message());
  }
}

FileServer::FileServer(std::unique_ptr<Loop> loop) : loop_(std::move(loop)) {}
FileServer::~FileServer() = default;

std::uint16_t FileServer::port() const { return loop_->port(); }

}  // namespace glidepath::http
