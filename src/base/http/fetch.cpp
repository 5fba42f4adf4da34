#include "base/http/fetch.hpp"

#include <curl/curl.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstdlib>
#include <memory>
#include <ranges>
#include <set>

#include "base/http/url.hpp"
#include "base/text.hpp"

namespace glidepath::http {
namespace {

/// So that a large download, with its long timeout, does not wait that long for a dead server.
constexpr Seconds longest_silence{120};
constexpr Seconds time_to_connect{8};

struct Transfer {
  const Get& request;
  std::string body{};
  std::array<char, CURL_ERROR_SIZE> error{};
};

/// Taking less than is offered ends the transfer.
std::size_t append(const char* data, std::size_t, std::size_t size, void* to) {
  auto& transfer = *static_cast<Transfer*>(to);
  if (transfer.body.size() + size > transfer.request.largest) return 0;
  transfer.body.append(data, size);
  return size;
}

int is_stopped(void* transfer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<Transfer*>(transfer)->request.stop.stop_requested() ? 1 : 0;
}

template <class T>
T info_of(CURL* curl, CURLINFO what) {
  T value{};
  curl_easy_getinfo(curl, what, &value);
  return value;
}

CURLcode perform(CURL* curl, Transfer& transfer) {
  const auto& request = transfer.request;
  const auto route = fmt::format("::{}:", with_brackets(request.via));
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> routes(
      curl_slist_append(nullptr, route.c_str()), curl_slist_free_all);
  if (!request.via.empty()) curl_easy_setopt(curl, CURLOPT_CONNECT_TO, routes.get());
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (const char* const authorities = ::secure_getenv("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "glidepath");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, static_cast<long>(time_to_connect.count()));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, static_cast<long>(longest_silence.count()));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer.error.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopped);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  return curl_easy_perform(curl);
}

std::string why_failed(CURL* curl, CURLcode outcome, const Transfer& transfer) {
  const auto system_error = info_of<long>(curl, CURLINFO_OS_ERRNO);
  if (outcome == CURLE_OK)
    return fmt::format("the server answered {}", info_of<long>(curl, CURLINFO_RESPONSE_CODE));
  if (outcome == CURLE_OPERATION_TIMEDOUT && info_of<curl_off_t>(curl, CURLINFO_PRETRANSFER_TIME_T) == 0)
    return fmt::format("no connection within {}",
                       format_duration(std::min(time_to_connect, transfer.request.timeout)));
  if (outcome == CURLE_OPERATION_TIMEDOUT)
    return fmt::format("no complete answer within {}", format_duration(transfer.request.timeout));
  // libcurl would name the URL's host.
  if (outcome == CURLE_COULDNT_RESOLVE_HOST && !transfer.request.via.empty())
    return "that name does not resolve";
  if (outcome == CURLE_WRITE_ERROR) return "body limit exceeded";
  if (outcome == CURLE_COULDNT_CONNECT && system_error != 0)
    return std::generic_category().message(static_cast<int>(system_error));
  return printable(transfer.error.data());
}

}  // namespace

std::expected<std::string, GetFailure> get(const Get& request) {
  Transfer transfer{request};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  auto* const curl = handle.get();
  const auto outcome = perform(curl, transfer);
  if (outcome == CURLE_OK && info_of<long>(curl, CURLINFO_RESPONSE_CODE) == 200)
    return std::move(transfer.body);
  return std::unexpected(GetFailure{.why = why_failed(curl, outcome, transfer),
                                    .connected = info_of<long>(curl, CURLINFO_NUM_CONNECTS) > 0});
}

Result<std::string> fetch(const std::string& url, Seconds timeout) {
  return get({.url = url, .timeout = timeout}).transform_error([&](const GetFailure& failure) {
    return fmt::format("cannot fetch {}: {}", url, failure.why);
  });
}

std::vector<std::string> addresses_of(const std::string& host) {
  using Resolver = boost::asio::ip::tcp::resolver;
  boost::asio::io_context io;
  boost::system::error_code unresolved;
  std::set<std::string> addresses;
  for (const auto& each : Resolver(io).resolve(host, "0", Resolver::numeric_service, unresolved))
    addresses.insert(each.endpoint().address().to_string());
  return std::ranges::to<std::vector>(addresses);
}

}  // namespace glidepath::http
