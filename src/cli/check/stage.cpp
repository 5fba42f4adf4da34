#include "cli/check/stage.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/http/fetch.hpp"
#include "base/http/url.hpp"
#include "base/text.hpp"
#include "config/staging.hpp"

namespace glidepath::cli {
namespace {

constexpr auto make_it_reach = "make stage.url reach stage.dir, or no pilot will start";

/// The one that new requests name.
std::optional<Path> newest_description(const Path& folder) {
  std::optional<std::filesystem::directory_entry> newest;
  std::error_code error;
  for (const auto& file : readable_entries(folder)) {
    if (!file.path().filename().string().starts_with("description.")) continue;
    if (!newest || file.last_write_time(error) > newest->last_write_time(error)) newest = file;
  }
  return newest;
}

std::optional<http::GetFailure> failure_to_serve(const std::string& url, const Path& file,
                                                 const std::string& via) {
  const auto full_url = fmt::format("{}/{}", url, file.filename().string());
  const auto served = http::get({.url = full_url, .timeout = Seconds{10}, .via = via});
  if (!served)
    return {{fmt::format("cannot fetch {}: {}", full_url, served.error().why), served.error().connected}};
  if (read_file(file, 1U << 20U) != *served) return {{"serves other content than stage.dir holds", true}};
  return std::nullopt;
}

/// A pilot passes over an address that takes no connection, but not over one that gives a wrong answer.
void check_addresses(const std::string& url, const Path& file, const std::vector<std::string>& addresses,
                     Findings& findings) {
  std::vector<std::string> serving;
  std::map<std::string, http::GetFailure> failing;
  for (const auto& address : addresses) {
    if (const auto failure = failure_to_serve(url, file, address)) {
      failing.emplace(address, *failure);
    } else {
      serving.push_back(address);
    }
  }
  if (!serving.empty())
    findings.ok("stage " + url, fmt::format("serves stage.dir at {}", fmt::join(serving, ", ")));
  for (const auto& [address, failure] : failing) {
    const auto subject = fmt::format("stage {} at {}", url, address);
    if (serving.empty()) {
      findings.fail(subject, failure.why, make_it_reach);
    } else if (failure.connected) {
      findings.fail(subject, failure.why,
                    "mend it or take it out of the name: pilots that pick it will fail");
    } else {
      findings.warn(subject, failure.why,
                    "pilots go on to another address, but slowly if this one is silent");
    }
  }
}

}  // namespace

void check_stage(const config::Config& config, bool running, Findings& findings) {
  const auto& stage = *config.stage;
  const auto subject = "stage " + stage.url;
  const auto host = http::Url::parse(stage.url).value().host;
  if (config.ha && std::ranges::contains(config.ha->instances, lower(host), lower)) {
    findings.warn(subject,
                  fmt::format("names the instance {}, so queued pilots fail if that host is lost", host),
                  "set stage.url to a name with the addresses of both hosts");
  }
  if (stage.listen && !running)
    return findings.warn(subject, "not tried: the service serves it, and is not running");
  const auto file = newest_description(stage.dir);
  if (!file) return findings.warn(subject, "not tried: nothing is staged yet; run `glidepath stage`");

  // The two addresses of localhost are one server.
  if (const auto addresses = http::addresses_of(host); addresses.size() > 1 && host != "localhost")
    return check_addresses(stage.url, *file, addresses, findings);
  if (const auto failure = failure_to_serve(stage.url, *file, ""))
    return findings.fail(subject, failure->why, make_it_reach);
  findings.ok(subject, "serves stage.dir");
}

}  // namespace glidepath::cli
