#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "grid/world.hpp"

namespace glidepath::testing::grid {
namespace {

constexpr Count usual_sites = 20;
constexpr Count usual_cores = 2400;  // Of them all, on average. A load is a percentage of this.
constexpr GridSize small_job{1, 2000, 0};

/// In no order of size or speed, so any run of them is a fair sample.
auto some_sites(World& world, Count first, Count count) {
  return world.sites | std::views::drop(first) | std::views::take(count);
}

Site& add_site(World& world, GridSize pilot, Count cores, Count queue_delay) {
  const GridEntry entry{.advertised = pilot, .walltime = world.chance.one_of({24, 48, 48}) * hour};
  return world.sites.emplace_back(Site{.entry = entry,
                                       .memories = {pilot.memory},
                                       .cores = std::max(cores, 2 * pilot.cpus),
                                       .queue_delay = queue_delay,
                                       .submit_rate = world.chance.one_of({10, 10, 10, 100})});
}

void add_usual_sites(World& world) {
  std::vector<Count> weights(usual_sites);
  for (auto& weight : weights) weight = world.chance.around(100, 0.8);
  const auto total = std::ranges::fold_left(weights, Count{0}, std::plus{});
  for (const auto weight : weights) {
    const auto cpus = world.chance.one_of({1, 4, 4, 8, 8, 8, 8, 8, 16, 16, 32});
    const auto memory = cpus * world.chance.one_of({2000, 2500, 2500, 4000});
    add_site(world, {cpus, memory, 0}, usual_cores * weight / total, world.chance.around(7, 0.9));
  }
}

/// It matches as an operator's expression would: by what the entries advertise, and GPUs only for GPU jobs.
std::size_t add_kind(World& world, GridSize size, Count lifetime = 0) {
  auto& kind = world.kinds.emplace_back(size, lifetime);
  for (const auto& site : world.sites) {
    const auto& pilot = site.entry.advertised;
    const bool fits = pilot.cpus >= size.cpus && (pilot.memory == 0 || pilot.memory >= size.memory);
    kind.matches += fits && (pilot.gpus > 0) == (size.gpus > 0) ? '1' : '0';
  }
  return world.kinds.size() - 1;
}

/// Jobs come in batches of about `batch`, at random times, and in all keep `load` percent of the cores busy.
void submit(World& world, std::size_t kind, double load, Count batch = 15) {
  auto chance = world.chance.fork();
  auto work = load / 100 * usual_cores * static_cast<double>(world.arrivals_end);
  while (work > 0) {
    const auto at = chance.between(0, world.arrivals_end - 1);
    const auto typical = chance.around(hour, 0.6);
    for (auto left = chance.around(batch, 0.7); left > 0 && work > 0; --left) {
      world.jobs.push_back({kind, at, std::min(chance.around(typical, 0.5), 10 * hour)});
      work -= static_cast<double>(world.jobs.back().length * world.kinds[kind].size.cpus);
    }
  }
}

/// Mostly a flow of small jobs, with a few of four cores and a few large batches.
void usual_jobs(World& world, double load = 35) {
  submit(world, add_kind(world, small_job), 0.45 * load);
  submit(world, add_kind(world, {4, 8000, 0}), 0.15 * load, 5);
  const auto light = add_kind(world, {1, 1000, 0});
  submit(world, light, 0.25 * load);
  submit(world, light, 0.15 * load, 500);
}

void steady(World& world) {
  submit(world, add_kind(world, small_job), 42);
  submit(world, add_kind(world, {4, 8000, 0}), 8, 5);
}

void bursts(World& world) { submit(world, add_kind(world, small_job), 18, 1500); }
void saturated(World& world) { usual_jobs(world, 100); }
void trickle(World& world) { submit(world, add_kind(world, small_job), 1, 4); }

void dead(World& world) {
  for (auto& site : some_sites(world, 0, 4)) site.down_until = std::numeric_limits<Count>::max();
  for (auto& site : some_sites(world, 4, 5)) {
    site.down_from = world.chance.between(0, world.arrivals_end);
    site.down_until = site.down_from + world.chance.between(8 * hour, 24 * hour);
  }
  usual_jobs(world, 30);
}

void failing(World& world) {
  for (auto& site : some_sites(world, 0, 3)) site.failing = 1;
  for (auto& site : some_sites(world, 3, 3)) site.failing = 0.5;
  usual_jobs(world, 30);
}

void high_memory(World& world) {
  submit(world, add_kind(world, small_job), 7);
  submit(world, add_kind(world, {1, 5500, 0}), 11);
  submit(world, add_kind(world, {1, 4000, 0}, 18 * hour), 5);
}

void gpus(World& world) {
  for (int added = 0; added < 4; ++added)
    add_site(world, {4, 16000, 1}, 4 * world.chance.between(6, 18), world.chance.around(7, 0.9));
  submit(world, add_kind(world, {1, 4000, 1}), 0.6, 5);
  usual_jobs(world, 20);
}

void pinned(World& world) {
  for (int added = 0; added < 10; ++added) {
    const auto kind = add_kind(world, small_job);
    auto& matches = world.kinds[kind].matches;
    std::ranges::fill(matches, '0');
    for (auto left = world.chance.between(2, 3); left > 0; --left)
      matches[static_cast<std::size_t>(world.chance.between(0, usual_sites - 1))] = '1';
    submit(world, kind, 0.7);
  }
  usual_jobs(world, 23);
}

void ghosts(World& world) {
  world.evictions = 0.04;
  world.ads_linger = true;
  world.black_holes = 0.03;
  usual_jobs(world);
}

/// The jobs match every entry, and only their `Requirements` tell the nodes apart.
void requirements(World& world) {
  for (const Count accepting : {10, 6, 4, 3}) {
    const auto kind = add_kind(world, small_job);
    const auto first = world.chance.between(0, usual_sites - accepting);
    for (auto&& [number, site] : std::views::enumerate(world.sites)) {
      site.lesser_takes &= ~(Count{1} << kind);
      if (number < first || number >= first + accepting) site.takes &= ~(Count{1} << kind);
    }
    submit(world, kind, 0.5 * static_cast<double>(accepting));
  }
  for (auto& site : world.sites) site.lesser_nodes = world.chance.happens(0.4) ? 0.6 : 0;
  usual_jobs(world, 20);
}

void unlike_nodes(World& world) {
  for (auto& site : world.sites) {
    const auto cpus = site.entry.advertised.cpus;
    site.entry.advertised.memory = 0;
    site.memories = {2000 * cpus, 2000 * cpus, 3000 * cpus, 4000 * cpus, 8000 * cpus};
  }
  submit(world, add_kind(world, {1, 12000, 0}), 2);
  submit(world, add_kind(world, {4, 30000, 0}), 2, 5);
  usual_jobs(world, 25);
}

void factory_limits(World& world) {
  for (auto& site : some_sites(world, 0, 3)) site.submit_rate = 0;
  for (auto& site : world.sites) {
    // Pilots of few cores are the ones that a frugal policy asks for first.
    if (site.entry.advertised.cpus > 4 && !world.chance.happens(0.25)) continue;
    site.entry.max_pilots = world.chance.between(3, 10);
    site.entry.max_idle = world.chance.between(2, site.entry.max_pilots);
  }
  usual_jobs(world, 25);
}

void slow_queues(World& world) {
  for (int added = 0; added < 3; ++added)
    add_site(world, {32, 80000, 0}, 320, world.chance.between(3 * hour, 10 * hour));
  const auto kind = add_kind(world, small_job);
  std::fill_n(world.kinds[kind].matches.begin(), usual_sites, '0');
  submit(world, kind, 7);
  usual_jobs(world, 28);
}

constexpr std::array all{
    Scenario{"tidy", "steady", steady},
    Scenario{"tidy", "bursts", bursts},
    Scenario{"tidy", "dead", dead},
    Scenario{"tidy", "failing", failing},
    Scenario{"tidy", "high-memory", high_memory},
    Scenario{"tidy", "gpus", gpus},
    Scenario{"tidy", "pinned", pinned},
    Scenario{"tidy", "saturated", saturated},
    Scenario{"untidy", "ghosts", ghosts},
    Scenario{"untidy", "requirements", requirements},
    Scenario{"untidy", "unlike-nodes", unlike_nodes},
    Scenario{"untidy", "factory-limits", factory_limits},
    Scenario{"untidy", "slow-queues", slow_queues},
    Scenario{"light", "trickle", trickle},
};

}  // namespace

World Scenario::world(Count seed, Count arrivals_end) const {
  World world{Chance(static_cast<std::uint64_t>(seed)), arrivals_end};
  add_usual_sites(world);
  fill(world);
  std::ranges::stable_sort(world.jobs, {}, &Job::idle_since);
  return world;
}

std::span<const Scenario> scenarios() { return all; }

}  // namespace glidepath::testing::grid
