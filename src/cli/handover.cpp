#include <algorithm>
#include <iostream>
#include <thread>

#include "cli/commands.hpp"
#include "cli/status/text.hpp"
#include "daemon/control_protocol.hpp"

namespace glidepath::cli {
namespace {

using report::HaReport;
using report::LeadAtFactory;
using report::Leader;

Result<HaReport> ha_in(const report::StatusReport& status) {
  if (!status.ha) return fail("the running service has no `ha`, so there is no instance to hand over to");
  return *status.ha;
}

/// Both instances fare alike at a Factory that does not accept us, so that is no reason to keep the lead.
bool stops_a_handover(const safety::Obstacle& obstacle) {
  return obstacle.kind != safety::Obstacle::Kind::not_accepted;
}

class Handover {
 public:
  Handover(Path state_dir, HaReport before) : state_dir_(std::move(state_dir)), before_(std::move(before)) {}

  /// An instance that has just died still has a heartbeat, and the next beat that we read may be its last. So
  /// only the one after that proves that it runs.
  [[nodiscard]] Result<> await_sign_of_life() const {
    std::map<std::string, std::set<std::optional<Count>>> beats;
    return await([&](const HaReport& ha, const LeadAtFactory& at) -> Result<bool> {
      const auto& obstacles = ha.takeover.obstacles;
      if (const auto first = std::ranges::find_if(obstacles, stops_a_handover); first != obstacles.end())
        return fail("{}, so nothing is handed over: {}; {}", ha.takeover.summary, first->detail,
                    first->remedy);
      beats[at.factory].insert(at.peer_beat);
      return beats[at.factory].size() > 2;
    });
  }

  [[nodiscard]] Result<> await_takeover() const {
    return await([](const HaReport& ha, const LeadAtFactory& now) -> Result<bool> {
      if (now.leader == Leader::self) {
        return fail("{0} did not take over at Factory {1}, so this instance leads again; see the log on {0}",
                    ha.peer, now.factory);
      }
      return now.leader == Leader::peer;
    });
  }

 private:
  /// Until `is_done` holds at each Factory where this instance led.
  [[nodiscard]] Result<> await(const auto& is_done) const {
    // Our last write must end, and if the other does not claim the lead within takeover_after, we do.
    const Seconds patience{3 * before_.takeover_after_seconds};
    const auto deadline = Now::from_system().instant + patience;
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds{250})) {
      const auto ha = daemon::fetch_status(state_dir_).and_then(ha_in);
      if (!ha) return fail("{}; see `glidepath status` on {}", ha.error(), before_.peer);
      const LeadAtFactory* pending = nullptr;
      for (const auto& now : ha->factories) {
        const auto then = std::ranges::find(before_.factories, now.factory, &LeadAtFactory::factory);
        if (then == before_.factories.end() || then->leader != Leader::self) continue;
        const auto done = is_done(*ha, now);
        if (!done) return std::unexpected(done.error());
        if (!*done) pending = &now;
      }
      if (pending == nullptr) return {};
      if (Now::from_system().instant > deadline)
        return fail("after {}, {}", format_duration(patience), ha->who_leads_at(*pending));
    }
  }

  Path state_dir_;
  HaReport before_;
};

}  // namespace

ExitCode hand_over(const Invocation& invocation) {
  const auto status = daemon::fetch_status(invocation.state_dir);
  const auto ha = status.and_then(ha_in);
  if (!ha) return give_up(ha.error());
  const Handover handover(invocation.state_dir, *ha);
  const auto resigned =
      handover.await_sign_of_life().and_then([&] { return daemon::request_handover(invocation.state_dir); });
  if (!resigned) return give_up(resigned.error());
  std::cout << printable(*resigned) << '\n';
  for (const auto& obstacle : ha->takeover.obstacles) {
    if (!stops_a_handover(obstacle)) warn(obstacle.detail);
  }
  print_lines(unshared_order_list(*status, terminal_width().value_or(default_width)));
  std::cout.flush();
  if (const auto taken = handover.await_takeover(); !taken) return give_up(taken.error());
  std::cout << printable(fmt::format("{} leads, and {} follows", ha->peer, ha->instance)) << '\n';
  return success;
}

}  // namespace glidepath::cli
