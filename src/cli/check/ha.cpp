#include "cli/check/ha.hpp"

#include <algorithm>
#include <ranges>

#include "cli/running_service.hpp"
#include "condor/blocking_runner.hpp"
#include "daemon/control_protocol.hpp"
#include "publish/heartbeats.hpp"
#include "safety/second_writers.hpp"

namespace glidepath::cli {
namespace {

using safety::Obstacle;

/// Of the runs that go on, by collector. One that fails is left out.
using LiveHeartbeats = std::map<std::string, std::vector<Heartbeat>>;

LiveHeartbeats read_live_heartbeats(const cycle::Status& report, Findings& findings) {
  const auto& config = *report.config;
  LiveHeartbeats found;
  if (!config.ha) return found;
  condor::BlockingRunner runner;
  for (const auto& factory : config.factories) {
    auto heartbeats =
        report.input->snapshot.factories.contains(factory.collector)
            ? runner.run(publish::live_heartbeats(
                  {runner.context(), factory.token_dir, config.safety.query_timeout, config.tool_settings},
                  report.config, factory))
            : source_failure(Failure::Kind::connectivity, "it is failing", "");
    if (!heartbeats) {
      findings.warn("ha", fmt::format("heartbeats not read at Factory {}: {}", factory.collector,
                                      heartbeats.error().detail));
      continue;
    }
    std::erase_if(*heartbeats, [](const Heartbeat& each) { return each.role == Heartbeat::Role::stopped; });
    found[factory.collector] = *std::move(heartbeats);
  }
  return found;
}

/// A dry run builds no stage, and keeps no ledger up.
Heartbeat but_for_what_is_untried(Heartbeat ours, const Heartbeat& peer) {
  ours.stage_signature = peer.stage_signature;
  ours.stage = {.index = peer.stage.index};
  ours.lacks_balance = peer.lacks_balance;
  return ours;
}

std::vector<Obstacle> obstacles_with_this_file(const Heartbeat& ours, const std::vector<Heartbeat>& live,
                                               const config::Ha& ha, const std::string& collector) {
  std::vector<Obstacle> found;
  bool has_peer = false;
  for (const auto& other : live) {
    if (other.writer.instance() == ha.peer()) {
      has_peer = true;
      const auto own = but_for_what_is_untried(ours, other);
      std::ranges::move(other.leads > 0 ? safety::obstacles_to_takeover(other, own, collector)
                                        : safety::obstacles_to_takeover(own, other, collector),
                        std::back_inserter(found));
    } else if (other.writer.instance() == ha.instance && other.writer.home() != ours.writer.home()) {
      found.push_back(safety::namesake(ha.instance));
    }
  }
  if (!has_peer) found.push_back(safety::no_heartbeat(ha.peer(), collector));
  return found;
}

/// The first host of a pair has no peer yet, and a Factory takes minutes to acknowledge a request.
bool is_usual_at_first(const Obstacle& obstacle) {
  return obstacle.kind == Obstacle::Kind::no_heartbeat || obstacle.kind == Obstacle::Kind::not_accepted;
}

void tell(std::string_view lead_in, const std::vector<Obstacle>& obstacles, bool may_fail,
          Findings& findings) {
  std::set<std::string> told;
  for (const auto& each : obstacles) {
    const auto text = fmt::format("{}: {}: {}", lead_in, each.kind, each.detail);
    if (!told.insert(text).second) continue;
    if (may_fail && !is_usual_at_first(each)) {
      findings.fail("ha", text, each.remedy);
    } else {
      findings.warn("ha", text, each.remedy);
    }
  }
}

/// A changed file must reach one host first, so it cannot be wrong for differing from the other's.
void check_fit(const cycle::Status& report, const LiveHeartbeats& live, bool is_a_change,
               Findings& findings) {
  if (!report.ha || !report.config->ha || live.empty()) return;
  const auto& ha = *report.config->ha;
  std::vector<Obstacle> obstacles;
  for (const auto& [collector, heartbeats] : live) {
    std::ranges::move(
        obstacles_with_this_file(report.ha->factories.at(collector).own, heartbeats, ha, collector),
        std::back_inserter(obstacles));
  }
  if (obstacles.empty()) {
    findings.ok("ha",
                fmt::format("{} runs, with this file and these credential ids; comparing the stages takes a "
                            "service that runs it here",
                            ha.peer()));
  }
  tell("with this file there could be no takeover", obstacles, !is_a_change, findings);
}

/// Marks on requests prove less than the service's word: their writer may have stopped.
void check_marks(const cycle::Status& report, const LiveHeartbeats& live, Findings& findings) {
  const auto home = Writer::of(*report.config, 0).home();
  const auto now = report.now.instant;
  safety::SecondWriters writers;
  for (const auto& [collector, ads] : report.input->snapshot.factories) {
    auto others = std::ranges::to<std::set>(ads->writers | std::views::keys);
    std::erase_if(others, [&](const Writer& each) {
      const auto home_of = [](const Heartbeat& run) { return run.writer.home(); };
      return each.home() == home ||
             (live.contains(collector) && std::ranges::contains(live.at(collector), each.home(), home_of));
    });
    writers.published(collector, now);
    writers.saw(collector, others, now, now);
  }
  for (const auto& each : writers.reasons())
    findings.warn(each.source, each.detail + ", or did so until lately", each.remedy);
}

}  // namespace

void check_other_instances(const cycle::Status& report, Findings& findings) {
  const auto service = daemon::status_if_running(report.config->state_dir).value_or(std::nullopt);
  const auto live = read_live_heartbeats(report, findings);
  const bool runs_this_file = service && runs_with(*service, *report.config);
  if (service && service->ha) {
    const auto& takeover = service->ha->takeover;
    if (takeover.possible) findings.ok("ha", takeover.summary);
    tell(takeover.summary, takeover.obstacles, runs_this_file, findings);
  }
  if (!runs_this_file) check_fit(report, live, service.has_value(), findings);
  if (!service || service->second_writers.empty()) return check_marks(report, live, findings);
  for (const auto& each : service->second_writers) findings.fail(each.source, each.detail, each.remedy);
}

}  // namespace glidepath::cli
