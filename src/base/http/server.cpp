#include "base/http/server.hpp"

#include <fmt/chrono.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <thread>

#include "base/log.hpp"
#include "base/process/allowance.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace glidepath::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using Request = beast::http::request<beast::http::empty_body>;
using Status = beast::http::status;
using Verb = beast::http::verb;

constexpr auto awaited = asio::as_tuple(asio::use_awaitable);

constexpr std::size_t largest_request = 8192;
constexpr std::size_t block_size = 32768;
constexpr Seconds lingering_time{2};

std::uint64_t length_of(const Response& response) {
  if (const auto* text = std::get_if<Response::Text>(&response.body)) return (*text)->size();
  const auto* file = std::get_if<Response::File>(&response.body);
  return file != nullptr ? file->size : 0;
}

std::string head_of(Status status, const Response& response, bool keep_alive) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %T} GMT\r\nContent-Type: {}\r\n"
      "Content-Length: {}\r\nCache-Control: {}\r\nConnection: {}\r\n{}\r\n",
      static_cast<int>(status), std::string_view(obsolete_reason(status)), fmt::gmtime(std::time(nullptr)),
      response.content_type, length_of(response), response.cache_control, keep_alive ? "keep-alive" : "close",
      response.more_headers);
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

/// Whether a Host header holds an address, or a name that no stranger's DNS can claim. Browsers always send
/// one.
bool names_this_host(std::string_view header) {
  auto name = lower(header.starts_with('[') ? header.substr(1, header.find(']') - 1)
                                            : header.substr(0, header.find(':')));
  if (name.ends_with('.')) name.pop_back();
  beast::error_code no_address;
  beast::error_code unnamed;
  std::ignore = asio::ip::make_address(name, no_address);
  return header.empty() || !no_address || name == "localhost" || name.ends_with(".localhost") ||
         name == lower(asio::ip::host_name(unnamed));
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

/// Calls the handler, and keeps its slow work off the thread that serves the sockets.
class Responder {
 public:
  explicit Responder(Server::Handler handler) : handler_(std::move(handler)) {}

  awaitable<Response> respond(std::string_view target) {
    auto answer = handler_(target);
    if (auto* ready = std::get_if<Response>(&answer)) co_return std::move(*ready);
    if (!worker_) worker_.emplace(1);
    co_return co_await asio::co_spawn(*worker_, make(std::get<Server::SlowResponse>(answer)),
                                      asio::use_awaitable);
  }

  /// Waits for the response that is being made, and drops the rest.
  void stop() { worker_.reset(); }

 private:
  static awaitable<Response> make(Server::SlowResponse slow) { co_return slow(); }

  Server::Handler handler_;
  std::optional<asio::thread_pool> worker_;
};

/// One client. It holds at most two descriptors and one block of a file, and every wait has a deadline.
class Connection {
 public:
  Connection(tcp::socket socket, Responder& responder, const Server::Limits& limits)
      : stream_(std::move(socket)), responder_(responder), limits_(limits) {}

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
    if (limits_.private_on_loopback && !names_this_host((*request)[beast::http::field::host]))
      co_return co_await refuse(Status::forbidden, "the Host header must be localhost or an IP address\n");

    const auto response = co_await responder_.respond(request->target());
    const bool keep_alive =
        may_keep_alive && request->keep_alive() && response.status == Response::Status::ok;
    give_up_at_ = Clock::now() + limits_.response_time;
    if (!co_await send(head_of(static_cast<Status>(response.status), response, keep_alive))) co_return false;
    if (request->method() == Verb::get && !co_await send_body(response)) co_return false;
    co_return keep_alive;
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
  awaitable<bool> refuse(Status status, std::string why = {}) {
    give_up_at_ = Clock::now() + limits_.response_time;
    const auto* allowed = status == Status::method_not_allowed ? "Allow: GET, HEAD\r\n" : "";
    const Response response{.body = std::make_shared<const std::string>(std::move(why)),
                            .content_type = "text/plain",
                            .more_headers = allowed};
    if (co_await send(head_of(status, response, false))) co_await send_body(response);
    co_return false;
  }

  awaitable<bool> send_body(const Response& response) {
    if (const auto* text = std::get_if<Response::Text>(&response.body)) co_return co_await send(**text);
    if (const auto* file = std::get_if<Response::File>(&response.body)) co_return co_await send(*file);
    co_return true;
  }

  awaitable<bool> send(std::string_view bytes) {
    while (!bytes.empty()) {
      stream_.expires_at(std::min<Instant>(Clock::now() + limits_.stall_time, give_up_at_));
      const auto [error, size] = co_await stream_.async_write_some(asio::buffer(bytes), awaited);
      if (error) co_return false;
      bytes.remove_prefix(size);
    }
    co_return true;
  }

  awaitable<bool> send(const Response::File& file) {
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
  Instant give_up_at_;
  Responder& responder_;
  const Server::Limits& limits_;
};

}  // namespace

class Server::Loop {
 public:
  /// Throws if it cannot listen.
  Loop(std::string name, const Listen& listen, Handler handler, const Limits& limits)
      : name_(std::move(name)),
        limits_(limits),
        responder_(std::move(handler)),
        acceptor_(io_, {asio::ip::make_address(listen.address), listen.port}, /*reuse_addr=*/true) {
    limits_.private_on_loopback &= acceptor_.local_endpoint().address().is_loopback();
    asio::co_spawn(io_, accept(), [this](const std::exception_ptr& failure) { log_failure(failure); });
    thread_ = std::jthread([this] { io_.run(); });
  }

  ~Loop() {
    io_.stop();
    thread_.join();
    responder_.stop();
    // A child that is just starting holds a copy of the socket, so closing ours would not free the port.
    ::shutdown(acceptor_.native_handle(), SHUT_RDWR);
  }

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
    Connection connection(std::move(socket), responder_, limits_);
    // Once half the places are taken, none goes to a client that may have nothing more to ask.
    for (bool open = true; open;) open = co_await connection.answer(2 * connections_ <= limits_.connections);
    co_await connection.hang_up();
  }

  void warn(std::string_view reason) {
    const auto now = Now::from_system().instant;
    if (now < quiet_until_) return;
    quiet_until_ = now + std::chrono::minutes{10};
    log::warning("clients are waiting for {}: {}", name_, reason);
  }

  void log_failure(const std::exception_ptr& failure) const {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      log::error("{} dropped a client: {}", name_, error.what());
    }
  }

  // Before io_, whose destruction ends the connections that refer to them.
  std::string name_;
  Limits limits_;
  Responder responder_;
  std::size_t connections_ = 0;
  Instant quiet_until_;

  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  std::jthread thread_;
};

// Clients get half of the process's descriptors at most: a socket and a file for each.
std::size_t Server::connections_we_can_afford() {
  return process::Allowance::of_this_process().stage_connections;
}

Result<std::unique_ptr<Server>> Server::start(std::string name, const Listen& listen, Handler handler,
                                              const Limits& limits) {
  try {
    return std::unique_ptr<Server>(
        new Server(std::make_unique<Loop>(std::move(name), listen, std::move(handler), limits)));
  } catch (const boost::system::system_error& error) {
    return fail("cannot listen on {} port {}: {}", listen.address, listen.port, error.code().message());
  }
}

Server::Server(std::unique_ptr<Loop> loop) : loop_(std::move(loop)) {}
Server::~Server() = default;

}  // namespace glidepath::http
