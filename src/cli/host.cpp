#include "cli/host.hpp"

namespace glidepath::cli {

Result<config::ConfigPtr> with_host_defaults(config::ConfigPtr config, condor::Processes& processes) {
  if (!config->pool.pilot_signing_key || !config->pool.trust_domain.empty()) return config;
  const auto exit = processes.run({.arguments = {"condor_config_val", "TRUST_DOMAIN"},
                                   .environment = condor::inherited_environment(),
                                   .timeout = Seconds{3}});
  const auto domains = split(exit.output, ", \t\n");
  if (!exit.succeeded() || domains.empty()) {
    return fail(
        "pool.trust_domain is not set, and `condor_config_val TRUST_DOMAIN` gives none: set it to the "
        "pool's");
  }
  auto completed = std::make_shared<config::Config>(*config);
  completed->pool.trust_domain = domains.front();
  return completed;
}

}  // namespace glidepath::cli
