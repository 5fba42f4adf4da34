#include "safety/takeover.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace glidepath::safety {
namespace {

std::set<std::string> keys_that_differ(const Heartbeat& one, const Heartbeat& other) {
  std::vector<std::pair<std::string, std::string>> unshared;
  std::ranges::set_symmetric_difference(one.configuration, other.configuration, std::back_inserter(unshared));
  return std::ranges::to<std::set>(unshared | std::views::keys);
}

std::optional<std::string> lack_of_sight(const Heartbeat& leader, const Heartbeat& heir) {
  if (!heir.blindness) return "has not ended a cycle lately";
  const auto [groups, factories, schedds] = *heir.blindness;
  const auto usual = leader.blindness.value_or(*heir.blindness);
  if (groups > usual.groups) return "can ask for nothing in " + counted(groups, "group");
  if (factories > usual.factories) return "fails at " + counted(factories, "Factory", "Factories");
  if (schedds > usual.schedds) return "cannot read " + counted(schedds, "schedd");
  return std::nullopt;
}

}  // namespace

Obstacle no_heartbeat(const std::string& instance, const std::string& collector) {
  return {Obstacle::Kind::no_heartbeat,
          fmt::format("{} has no live heartbeat at Factory {}", instance, collector),
          fmt::format("start it, or run `glidepath check` on {} to see why the collector does not take it",
                      instance)};
}

Obstacle namesake(const std::string& instance) {
  return {Obstacle::Kind::namesake, "another service also runs as " + instance,
          "give each host its own name, or its own ha.instance"};
}

std::vector<Obstacle> obstacles_to_takeover(const Heartbeat& leader, const Heartbeat& heir,
                                            const std::string& collector) {
  using enum Obstacle::Kind;
  const auto name = heir.writer.instance();
  std::vector<Obstacle> found;
  const auto add = [&](Obstacle::Kind kind, const std::string& what, std::string remedy) {
    found.push_back({kind, fmt::format("{} {}", name, what), std::move(remedy)});
  };
  if (const auto lack = lack_of_sight(leader, heir)) add(blind, *lack, "see `glidepath status` on " + name);
  if (const auto keys = keys_that_differ(leader, heir); !keys.empty()) {
    add(configuration, fmt::format("runs a configuration that differs in {}", fmt::join(keys, ", ")),
        "give both instances the same file, and reload both");
  }
  if (heir.credential_ids.empty() || leader.credential_ids.empty()) {
    add(credential_ids,
        fmt::format("may have other credential ids at Factory {}: they are not known yet", collector),
        "wait until both instances have read that Factory and ended a cycle");
  } else if (heir.credential_ids != leader.credential_ids) {
    add(credential_ids,
        fmt::format("has other credential ids at Factory {}, which would submit all pilots again", collector),
        "give both instances the same usable credentials, under the same paths");
  }
  if (heir.stage_signature != leader.stage_signature) {
    add(stage, "has built another stage",
        "give both instances the same stage.url and staged files, and reload both");
  } else if (!heir.stage.is_served) {
    add(stage, "does not serve its stage", "see the log on " + name);
  } else if (heir.stage.index != leader.stage.index && heir.stage.copied != leader.stage.index) {
    add(stage, "lacks files of the stage that queued pilots may want",
        fmt::format("wait for it to copy them; the log on {} says what hinders that", name));
  }
  if (heir.lacks_balance && !leader.lacks_balance)
    add(budget, "does not know what a budget has left", "see `glidepath status` on " + name);
  return found;
}

}  // namespace glidepath::safety
