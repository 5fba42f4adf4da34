#include "daemon/deployment.hpp"

#include <fmt/ranges.h>

#include "base/log.hpp"
#include "config/staging.hpp"
#include "daemon/host.hpp"
#include "publish/stage/file_server.hpp"
#include "publish/stage/stage.hpp"

namespace glidepath::daemon {
namespace {

bool log_error(const std::string& error) {
  log::error("stage: {}", error);
  return false;
}

}  // namespace

Result<cycle::Setup> Deployment::switch_to(const config::ConfigPtr& loaded) {
  if (current_.config) {
    const auto keys = config::keys_needing_restart(*current_.config, *loaded);
    if (!keys.empty()) return fail("changing {} needs a restart", fmt::join(keys, " or "));
  }
  const auto config = with_host_defaults(loaded, processes_);
  if (!config) return std::unexpected(config.error());
  auto manifest = stage::build(**config);
  if (!manifest) return std::unexpected(manifest.error());
  const auto site = [](const config::Stage& stage) { return std::tie(stage.listen, stage.dir, stage.url); };
  if (!current_.config || site(*current_.config->stage) != site(*(*config)->stage)) {
    if (const auto served = serve(*(*config)->stage); !served) {
      if (current_.config) std::ignore = serve(*current_.config->stage).transform_error(log_error);
      return std::unexpected(served.error());
    }
  }
  return current_ = {*config, std::make_shared<Manifest>(*std::move(manifest))};
}

void Deployment::keep_stage_alive() const {
  std::ignore = stage::keep_alive(*current_.config, *current_.manifest).transform_error(log_error);
}

Result<> Deployment::serve(const config::Stage& stage) {
  server_.reset();
  server_is_down_ = stage.listen.has_value();
  if (!stage.listen) return {};
  return stage::serve_files(*stage.listen, stage.dir, stage.url).transform([&](auto server) {
    server_ = std::move(server);
    server_is_down_ = false;
  });
}

}  // namespace glidepath::daemon
