#include "daemon/host.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.hpp"

namespace glidepath::daemon {

std::vector<std::string> host_setting(const std::string& name, process::Processes& processes) {
  const auto exit = processes.run({.arguments = {"condor_config_val", name},
                                   .environment = process::inherited_environment(),
                                   .timeout = Seconds{3}});
  if (!exit.succeeded()) return {};
  const auto items = split(exit.output, ", \t\n");
  return {items.begin(), items.end()};
}

Result<config::ConfigPtr> with_host_defaults(config::ConfigPtr config, process::Processes& processes) {
  if (!config->pool.pilot_signing_key || !config->pool.trust_domain.empty()) return config;
  const auto domains = host_setting("TRUST_DOMAIN", processes);
  if (domains.empty()) {
    return fail(
        "pool.trust_domain is not set, and `condor_config_val TRUST_DOMAIN` gives none: set it to the "
        "pool's");
  }
  auto completed = std::make_shared<config::Config>(*config);
  completed->pool.trust_domain = domains.front();
  return completed;
}

std::optional<ServiceUser> service_user(const Path& state_dir) {
  if (::geteuid() != 0) return std::nullopt;
  std::array<char, 4096> strings{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwnam_r("glidepath", &entry, strings.data(), strings.size(), &found);
  struct stat status{};
  if (found == nullptr || ::stat(state_dir.c_str(), &status) != 0 || status.st_uid != entry.pw_uid)
    return std::nullopt;
  return ServiceUser{entry.pw_name, entry.pw_uid, entry.pw_gid};
}

std::string shell_word(std::string_view text) {
  if (is_name(text, "._-/@:+=")) return std::string(text);
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? R"('\'')" : std::string(1, each);
  return word + "'";
}

}  // namespace glidepath::daemon
