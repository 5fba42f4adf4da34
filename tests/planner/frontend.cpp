#include "planner/frontend.hpp"

#include <ranges>

namespace glidepath::testing {
namespace {

config::ConfigPtr config_for(const std::string& policy, std::size_t groups) {
  auto text =
      fmt::format(R"(factories: {{collector: f, identity: gfactory@f, my_identity: vo@f, token_dir: tokens}}
policy: {}
groups:
)",
                  policy);
  for (std::size_t group = 0; group < groups; ++group)
    text += fmt::format("  g{0}: {{jobs: Team == {0}}}\n", group);
  return grid_config(text);
}

}  // namespace

GridFrontend::GridFrontend(const GridView& view, const std::string& policy, std::size_t groups)
    : config_(config_for(policy, groups)), snapshots_(config_, view), memories_(groups), caches_(groups) {}

FactoryAdsPtr GridFrontend::factory_of(const GridView& view) const {
  const auto factory = std::make_shared<FactoryAds>();
  factory->entries = snapshots_.entries();
  for (const auto& counts : view.factory) {
    factory
        ->clients[{config_->groups.at(counts.group).client_name, factory->entries.at(counts.entry)->id.name}]
        .pilots = PilotCounts{counts.idle, counts.running, counts.held};
  }
  return factory;
}

Decisions GridFrontend::cycle(const GridView& view) {
  cycle::CycleInput input;
  input.setup.config = config_;
  input.snapshot.pool = snapshots_.pool_of(view);
  input.snapshot.queues["s"] = snapshots_.queue_of(view);
  input.snapshot.factories["f"] = factory_of(view);
  input.now = {Instant{} + std::chrono::minutes{view.minute}, time_at(view.minute)};
  input.oldest_answer = input.now.instant;

  auto plans = cycle::plan_all(
      input, {std::move_iterator(memories_.begin()), std::move_iterator(memories_.end())}, caches_);
  for (auto&& [group, memory, plan] : std::views::zip(config_->groups, memories_, plans))
    memory = cycle::memory_after(*plan, group, input.snapshot);
  auto closed =
      safety::Gate::settled({{Reason::Kind::settling, "the grid", "it lets nothing be removed", "wait"}});
  return cycle::decide(input, std::move(plans), view.may_remove ? gate_ : closed, input.now.instant);
}

}  // namespace glidepath::testing
