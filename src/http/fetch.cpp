#include "http/fetch.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include "http/url.hpp"
#include "util/text.hpp"

namespace glidepath::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::use_awaitable;
using asio::ip::tcp;

asio::awaitable<Result<std::string>> get(asio::io_context& io, Url url) {
  const auto request =
      fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: glidepath\r\nConnection: close\r\n\r\n",
                  url.path.empty() ? "/" : url.path, url.authority);
  tcp::resolver resolver(io);
  tcp::socket socket(io);
  beast::flat_buffer received;
  beast::http::response<beast::http::string_body> response;
  try {
    const auto addresses = co_await resolver.async_resolve(url.host, std::to_string(url.port), use_awaitable);
    co_await asio::async_connect(socket, addresses, use_awaitable);
    co_await asio::async_write(socket, asio::buffer(request), use_awaitable);
    co_await beast::http::async_read(socket, received, response, use_awaitable);
  } catch (const boost::system::system_error& error) {
    co_return std::unexpected(error.code().message());
  }
  if (response.result() == beast::http::status::ok) co_return std::move(response.body());
  co_return fail("the server answered {} {}", response.result_int(), printable(response.reason()));
}

}  // namespace

Result<std::string> fetch(const std::string& url, Seconds timeout) {
  const auto parsed = Url::parse(url);
  if (!parsed) return std::unexpected(parsed.error());
  if (parsed->secure) return fail("cannot fetch {}: only plain http is supported", url);

  Result<std::string> body = fail("no complete answer within {}", format_duration(timeout));
  asio::io_context io(1);
  asio::co_spawn(io, get(io, *parsed), [&](const std::exception_ptr& failure, Result<std::string> outcome) {
    if (failure) std::rethrow_exception(failure);
    body = std::move(outcome);
  });
  io.run_for(timeout);
  if (!body) return fail("cannot fetch {}: {}", url, body.error());
  return body;
}

}  // namespace glidepath::http
