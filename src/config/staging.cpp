#include "config/staging.hpp"

#include <arpa/inet.h>

#include "base/http/url.hpp"
#include "base/text.hpp"
#include "config/reader.hpp"
#include "config/staged_attrs.hpp"
#include "config/staged_files.hpp"

namespace glidepath::config {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_ip_address(const std::string& text) {
  in6_addr ignored{};
  return ::inet_pton(text.contains(':') ? AF_INET6 : AF_INET, text.c_str(), &ignored) == 1;
}

/// `port` or `low-high`
bool is_port_range(std::string_view text) {
  const auto dash = text.find('-');
  if (dash == npos) return http::parse_port(text).has_value();
  const auto low = http::parse_port(text.substr(0, dash));
  const auto high = http::parse_port(text.substr(dash + 1));
  return low && high && *low < *high;
}

/// The bounds in a socket name such as `collector1-40`, which a pilot reads as a range.
std::optional<std::pair<std::int64_t, std::int64_t>> socket_range(std::string_view name) {
  const auto dash = name.rfind('-');
  if (dash == npos) return std::nullopt;
  const auto first = name.substr(0, dash);
  const auto low = parse_integer(first.substr(first.find_last_not_of("0123456789") + 1));
  const auto high = parse_integer(name.substr(dash + 1));
  if (!low || !high) return std::nullopt;
  return std::pair(*low, *high);
}

/// host[:port][?sock=name], with a range in either the port or the name.
bool is_node(std::string_view text) {
  constexpr std::string_view socket_key = "?sock=";
  const auto [host, ports] = http::split_host_and_port(text.substr(0, text.find(socket_key)));
  if (!http::is_host(host) || (ports && !is_port_range(*ports))) return false;
  const bool many_ports = ports && ports->contains('-');
  if (many_ports && host.starts_with('[')) return false;  // A pilot would not expand the range.
  if (!text.contains(socket_key)) return true;
  const auto socket = text.substr(text.find(socket_key) + socket_key.size());
  const auto range = socket_range(socket);
  return is_name(socket, "._-") && (!range || (range->first < range->second && !many_ports));
}

NodeSets read_node_sets(const Field& field) {
  NodeSets sets;
  for (const auto& set : field.items()) {
    if (set.items().empty()) set.error("needs at least one address");
    auto& nodes = sets.emplace_back();
    for (const auto& item : set.items()) {
      if (auto& node = nodes.emplace_back(); item.read(node) && !is_node(node)) {
        item.error(fmt::format(
            "'{}' is not an address with at most one rising range: write host, host:9618, host:9620-9660 "
            "or host:9618?sock=collector1-40",
            node));
      }
    }
  }
  return sets;
}

void read_url(const Field& field, std::string& url) {
  if (!field.read(url)) return;
  if (const auto parsed = http::Url::parse(url); !parsed) field.error(parsed.error());
  while (url.ends_with('/')) url.pop_back();
}

}  // namespace

std::optional<http::Listen> read_listen(const Field& field) {
  std::string text;
  if (!field.read(text)) return std::nullopt;
  const auto [host, port_text] = http::split_host_and_port(text);
  const std::string address(host == "localhost" ? "127.0.0.1" : http::without_brackets(host));
  const auto port = http::parse_port(port_text.value_or(""));
  if (port && is_ip_address(address)) return http::Listen{address, *port};
  field.error(
      fmt::format("'{}' is not an IP address and a port, such as 0.0.0.0:8319 or \"[::]:8319\"", text));
  return std::nullopt;
}

Stage read_stage(const Field& field, const Path& state_dir) {
  Stage stage;
  stage.dir = state_dir / "stage";
  auto section = field.section();
  section["dir"].read(stage.dir);
  read_url(section["url"].required(), stage.url);
  stage.listen = read_listen(section["listen"]);
  stage.collectors = read_node_sets(section["collectors"]);
  stage.ccbs = read_node_sets(section["ccbs"]);
  return stage;
}

Staging read_staging(Section& section, Level level) {
  Staging staging;
  read_start(section["start"], staging.start);
  read_attrs(section["attrs"], staging);
  staging.files = read_staged_files(section["files"], level);
  return staging;
}

}  // namespace glidepath::config
