#include "base/http/fetch.hpp"

#include <curl/curl.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/text.hpp"

namespace glidepath::http {
namespace {

constexpr std::size_t largest_body = std::size_t{8} << 20U;

/// Taking less than is offered ends the transfer.
std::size_t append(const char* data, std::size_t, std::size_t size, void* to) {
  auto& body = *static_cast<std::string*>(to);
  if (body.size() + size > largest_body) return 0;
  body.append(data, size);
  return size;
}

Result<std::string> get(const std::string& url, Seconds timeout) {
  std::string body;
  std::array<char, CURL_ERROR_SIZE> error{};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  auto* const curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (const char* const authorities = ::secure_getenv("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "glidepath");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(timeout.count()));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);

  const auto outcome = curl_easy_perform(curl);
  long status = 0;
  long system_error = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &system_error);
  if (outcome == CURLE_OPERATION_TIMEDOUT)
    return fail("no complete answer within {}", format_duration(timeout));
  if (outcome == CURLE_WRITE_ERROR) return fail("body limit exceeded");
  if (outcome == CURLE_COULDNT_CONNECT && system_error != 0)
    return std::unexpected(std::generic_category().message(static_cast<int>(system_error)));
  if (outcome != CURLE_OK) return std::unexpected(printable(error.data()));
  if (status != 200) return fail("the server answered {}", status);
  return body;
}

}  // namespace

Result<std::string> fetch(const std::string& url, Seconds timeout) {
  return get(url, timeout).transform_error([&](const std::string& why) {
    return fmt::format("cannot fetch {}: {}", url, why);
  });
}

}  // namespace glidepath::http
