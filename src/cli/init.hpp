#pragma once

#include "cli/commands.hpp"
#include "daemon/host.hpp"

namespace glidepath::cli {

/// The flags of `init`. What is empty is worked out from the rest, or from this host's HTCondor.
struct InitOptions {
  std::string file{daemon::packaged_config_file};
  std::string name;
  std::string vo;
  std::vector<std::string> collectors;
  std::string trust_domain;
  std::string factory;
  std::string factory_identity;
  std::string my_identity;
  std::string stage_url;
  std::string state_dir;
  bool make_key = false;
};

/// Writes a starting configuration, with the folders for its secrets. Replaces no setting and no key.
ExitCode init(InitOptions options);

}  // namespace glidepath::cli
