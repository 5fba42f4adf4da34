#include "publish/stage/peer_server.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/http/fetch.hpp"
#include "base/http/url.hpp"
#include "publish/stage/folder.hpp"

namespace glidepath::stage {
namespace {

constexpr std::size_t most_addresses = 8;

Seconds time_to_fetch(std::size_t size) {
  constexpr std::size_t slowest_bytes_per_second = 1U << 19U;
  return Seconds{10 + (size / slowest_bytes_per_second)};
}

}  // namespace

Result<std::string> PeerServer::fetch(const std::string& path, const Fingerprint& wanted) {
  if (routes_.empty()) routes_ = find_routes();
  std::vector<std::string> failures;
  for (auto route = routes_.begin(); route != routes_.end() && !stop_.stop_requested(); ++route) {
    auto body = http::get({.url = fmt::format("{}/{}", route->url, path),
                           .timeout = time_to_fetch(wanted.size),
                           .via = route->via,
                           .largest = wanted.size,
                           .stop = stop_});
    if (body && sha1_of(*body) == wanted.sha1) {
      std::rotate(routes_.begin(), route, std::next(route));
      return *std::move(body);
    }
    failures.push_back(fmt::format("{}{}{} ({})", route->url, route->via.empty() ? "" : " at ", route->via,
                                   body ? "other content" : body.error().why));
  }
  return fail("cannot fetch {} from {}; let this host reach one of these", path,
              fmt::join(failures, ", nor "));
}

std::vector<PeerServer::Route> PeerServer::find_routes() const {
  const auto url = http::Url::parse(peer_.url).value();
  std::vector<Route> routes;
  if (const auto [host, port] = http::split_host_and_port(peer_.listen);
      http::is_host(host) && port && http::parse_port(*port)) {
    const bool is_wildcard = host == "0.0.0.0" || host == "[::]";
    routes.push_back({fmt::format("http://{}:{}{}", is_wildcard ? peer_.instance : host, *port, url.path)});
  }
  const auto addresses = http::addresses_of(url.host);
  for (const auto& address : addresses | std::views::take(most_addresses))
    routes.push_back({peer_.url, address});
  // Its own web server, where the name leads to a balancer or to an address that moves.
  if (peer_.listen.empty() || routes.empty()) routes.push_back({peer_.url, peer_.instance});
  return routes;
}

}  // namespace glidepath::stage
