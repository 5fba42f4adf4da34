#include "simulation/ha/world.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "simulation/fake_host.hpp"

namespace glidepath::simulation::ha {
namespace {

using std::chrono::minutes;

// A run has about the same number of cycles at any interval. A budget needs hours, so it gets long cycles.
Settings draw_settings(Timeline& timeline) {
  if (timeline.one_in(4)) {
    return {.interval = minutes{4},
            .takeover_after = minutes{timeline.draw(8, 12)},
            .query_timeout = Seconds{45},
            .tier = PaidTier{timeline.draw(3, 12), timeline.draw(3, 10), minutes{timeline.draw(30, 90)}}};
  }
  // The defaults, which have twelve beats in each cycle.
  if (timeline.one_in(24)) return {.interval = minutes{1}, .query_timeout = Seconds{45}};
  return {.takeover_after = Seconds{timeline.one_in(4) ? 18 : 30},
          .query_timeout = Seconds{timeline.one_in(4) ? 14 : 4},
          .removal_type = timeline.one_in(4) ? "no" : "idle"};
}

}  // namespace

World::World(std::uint64_t seed, Path folder, bool verbose)
    : folder(std::move(folder)),
      timeline(seed),
      journal(timeline, verbose),
      settings(draw_settings(timeline)) {
  for (const auto& factory : model.factories) put_token(this->folder, factory.name);

  // The first site starts no pilot and removes none. So whenever no job waits, a leader has cause to remove.
  model.sites.front().capacity = 0;
  model.sites.front().ignores_removals = true;
  if (!settings.tier) return;
  model.sites.front().most_pilots = 2;  // So the jobs pass on at once.
  for (auto& site : model.sites | std::views::drop(1)) {
    site.capacity = timeline.one_in(6) ? 2 : 20;
    site.busy = true;
    site.walltime = settings.tier->walltime;
  }
}

std::string World::configuration(const std::string& instance, int max_idle) const {
  const auto factory = [](const Collector& each) {
    return fmt::format("{{collector: {}, identity: {}, my_identity: {}, token_dir: none}}", each.name,
                       Model::factory_identity, Model::my_identity);
  };
  auto text = fmt::format(
      R"(name: vo
state_dir: /var/lib/glidepath-{}
interval: {}s
pool: {{collectors: [{}], schedds: all, token_dir: none}}
factories: [{}]
policy: {}
health: {{patience: {}s}}
credentials: [{{type: scitoken, file: f1, trust_domain: f1}}, {{type: scitoken, file: f2, trust_domain: f2}}]
stage: {{url: 'http://stage/'}}
safety: {{query_timeout: {}s, settle: {}s, lease: {}s, collector_warmup: {}s, removal_budget: 100%}}
monitor: {{ads: false}}
groups: {{main: {{idle_glideins_per_entry: {{max: {}}}, removal: {{type: '{}', track_requests: true}}}}}}
)",
      instance, settings.interval.count(),
      fmt::join(model.pool | std::views::transform(&Collector::name), ","),
      fmt::join(model.factories | std::views::transform(factory), ","), settings.tier ? "packing" : "classic",
      6 * settings.interval.count(), settings.query_timeout.count(), settings.settle().count(),
      settings.lease().count(), 4 * settings.interval.count(), max_idle, settings.removal_type);
  if (!instance.empty()) {
    text += fmt::format("ha: {{instances: [a, b], instance: {}, takeover_after: {}s}}\n", instance,
                        settings.takeover_after.count());
  }
  if (const auto& tier = settings.tier) {
    text +=
        fmt::format("tiers: {{paid: {{entries: Paid, price: 1, max_cores: {}, budget: {{amount: {}}}}}}}\n",
                    tier->max_cores, tier->budget);
  }
  return text;
}

Duration World::some_time(Duration longest) {
  return milliseconds{timeline.draw(1, static_cast<int>(longest / milliseconds{1}))};
}

void World::require(bool holds, std::string_view otherwise) {
  if (holds || !violation.empty()) return;
  violation = fmt::format("at {:.3f}: {}", std::chrono::duration<double>(now()).count(), otherwise);
  journal.tell("VIOLATION " + violation);
}

}  // namespace glidepath::simulation::ha
