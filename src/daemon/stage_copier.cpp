#include "daemon/stage_copier.hpp"

#include <algorithm>
#include <ranges>

#include "base/http/url.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/waiting.hpp"
#include "config/staging.hpp"
#include "publish/stage/peer_server.hpp"

namespace glidepath::daemon {
namespace {

constexpr std::size_t most_troubles_logged = 10;

std::string address_of(const http::Listen& listen) {
  return fmt::format("{}:{}", http::with_brackets(listen.address), listen.port);
}

}  // namespace

StageCopier::StageCopier(const monitor::StatusCache& status, Links links)
    : status_(status), links_(std::move(links)) {
  links_.share(share_);
  thread_ = std::jthread(std::bind_front(&StageCopier::run, this));
}

void StageCopier::run(const std::stop_token& stop) {
  std::optional<stage::Mirror> mirror;
  while (!stop.stop_requested()) {
    const auto setup = links_.setup();
    const auto& ha = setup.config->ha.value();
    if (const auto& folder = setup.config->stage->dir; !mirror || mirror->root() != folder) {
      mirror.emplace(folder, ha.instance);
      share_.copied.clear();
    }
    take_turn(setup, *mirror, stop);
    pause(ha.between_beats() / 2, stop);
  }
}

void StageCopier::take_turn(const cycle::Setup& setup, stage::Mirror& mirror, const std::stop_token& stop) {
  const auto& stage = *setup.config->stage;
  const auto& ha = setup.config->ha.value();
  const auto began = Now::from_system();
  auto [index, troubles] = mirror.offer(*setup.manifest, began.unix_time);
  share_.index = index;
  share_.listen = stage.listen.transform(address_of).value_or("");
  share_.is_served = troubles.empty() && !links_.server_is_down();
  links_.share(share_);

  if (const auto peer = share_of_live_peer()) {
    stage::PeerServer server({.url = stage.url, .instance = ha.peer(), .listen = peer->listen}, stop);
    const auto copied =
        mirror.copy(peer->index, std::bind_front(&stage::PeerServer::fetch, &server), began.unix_time);
    if (stop.stop_requested()) return;
    if (copied.files > 0) log::info("stage: copied {} from {}", counted(copied.files, "file"), ha.peer());
    for (const auto& [subject, why] : copied.troubles)
      troubles[subject] = fmt::format("not all of {}'s files are here: {}", ha.peer(), why);
    share_.copied = copied.troubles.empty() ? peer->index : "";
    links_.share(share_);
  }
  log_lasting(troubles, began.instant, 2 * ha.between_beats());
}

std::optional<StageShare> StageCopier::share_of_live_peer() const {
  const auto status = status_.status(Now::from_system().instant);
  if (!status) return std::nullopt;
  const auto& ha = (*status)->ha;
  if (!ha) return std::nullopt;
  for (const auto& factory : ha->factories | std::views::values) {
    if (const auto* const peer = factory.live_peer()) return peer->stage;
  }
  return std::nullopt;
}

// A download also fails when the other instance restarts, or a file changes under it. That passes by itself.
void StageCopier::log_lasting(const stage::Mirror::Troubles& troubles, Instant began, Duration patience) {
  const auto now = Now::from_system().instant;
  std::erase_if(spells_, [&](const auto& each) { return !troubles.contains(each.first); });
  for (const auto& [subject, why] : troubles | std::views::take(most_troubles_logged)) {
    auto& spell = spells_.try_emplace(subject, began).first->second;
    if (spell.is_logged || now - spell.since < patience) continue;
    log::warning("stage: {}", why);
    spell.is_logged = true;
  }
}

}  // namespace glidepath::daemon
