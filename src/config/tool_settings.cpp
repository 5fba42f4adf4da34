#include "config/tool_settings.hpp"

#include "base/text.hpp"
#include "config/reader.hpp"

namespace glidepath::config {
namespace {

void read_port_range(Section& section, const std::string& prefix, ToolSettings& settings) {
  const auto read_port = [&](const std::string& name) {
    std::int64_t port = 0;
    if (!section[name].read(port)) return port;
    if (port < 1024 || port > 65535) section[name].error("must be a port from 1024 to 65535");
    settings[name] = std::to_string(port);
    return port;
  };
  const auto low_name = prefix + "LOWPORT";
  const auto high_name = prefix + "HIGHPORT";
  const auto low = read_port(low_name);
  const auto high = read_port(high_name);
  if (low > high) section[low_name].error(fmt::format("needs a {} that is no lower", high_name));
  if (low == 0 && high > 0) section[high_name].error(fmt::format("needs {} too", low_name));
}

}  // namespace

ToolSettings read_tool_settings(const Field& field) {
  ToolSettings settings;
  auto section = field.section();
  for (const auto* name :
       {"NETWORK_INTERFACE", "PRIVATE_NETWORK_INTERFACE", "PRIVATE_NETWORK_NAME", "TCP_FORWARDING_HOST"}) {
    // No `$`, which would make HTCondor expand a macro.
    if (std::string value; section[name].read_name(value, "._-:*[], ")) settings[name] = value;
  }
  for (const auto* name : {"BIND_ALL_INTERFACES", "ENABLE_IPV4", "ENABLE_IPV6", "PREFER_IPV4"}) {
    if (bool value = false; section[name].read(value)) settings[name] = value ? "true" : "false";
  }
  for (const auto* prefix : {"", "IN_", "OUT_"}) read_port_range(section, prefix, settings);
  return settings;
}

std::optional<Ssl> read_ssl(const Field& field) {
  Ssl ssl;
  auto section = field.section();
  section["ca_file"].read(ssl.ca_file);
  section["ca_dir"].read(ssl.ca_dir);
  section["certificate"].read(ssl.certificate);
  section["key"].read(ssl.key);
  if (ssl.certificate.empty() != ssl.key.empty()) field.error("give `certificate` and `key` together");
  return ssl == Ssl{} ? std::nullopt : std::optional(ssl);
}

}  // namespace glidepath::config
