#include <ranges>

#include "spending/story.hpp"

namespace glidepath::testing::spending {
namespace {

using enum Spell::Kind;

/// What a scenario draws from.
class Author {
 public:
  Author(Scenario scenario, Count seed)
      : chance_(static_cast<std::uint64_t>(seed) * 10 + std::to_underlying(scenario)),
        story_{{chance_.fork()}} {
    story_.interval = chance_.one_of({1, 2, 4});
    story_.groups = static_cast<std::size_t>(chance_.between(1, 2));
    story_.poll_interval = chance_.between(1, 5);
    story_.free_is_a_tier = chance_.happens(0.5);
    story_.paid.core_price = static_cast<double>(chance_.one_of({4, 100, 100, 250})) / 100;
    world_.time_to_drain = chance_.one_of({30, hour, 3 * hour, 8 * hour});
    world_.ads_linger = chance_.happens(0.5);
  }

  Story troubled() && {
    add_costly_world(chance_.between(0, 2));
    world_.evictions = percent({0, 1, 10, 50});
    world_.black_holes = percent({0, 0, 10});
    for (auto& site : world_.sites) site.failing = percent({0, 3, 3, 30, 100});
    if (chance_.happens(0.5)) add_flow(chance_.between(30, 200) * all_cores() / 100);
    add_bursts(3 * all_cores(), chance_.between(3 * hour, 2 * day));
    story_.paid.after = chance_.one_of({0, 0, 10, hour});
    story_.paid.amount = cost_of_a_day() * static_cast<double>(chance_.around(300, 1)) / 100;
    if (chance_.happens(0.25)) story_.paid.last_day = chance_.between(20, 31);
    add_troubles(chance_.one_of({3, 10, 20}));
    return std::move(*this).finish();
  }

  Story steady() && {
    add_costly_world(chance_.between(0, 1));
    world_.evictions = percent({0, 1, 5});
    add_flow(3 * all_cores() / 2);
    story_.paid.after = chance_.one_of({0, hour});
    // No less than twenty whole pilots, or the last one that does not fit could be a tenth.
    double dearest = 0;
    for (const auto [entry, site] : std::views::enumerate(world_.sites)) {
      dearest = std::max(dearest, story_.price_at(static_cast<std::size_t>(entry)) *
                                      static_cast<double>(site.entry.walltime) / hour);
    }
    const auto least = 20 * dearest;
    while (cost_of_a_day() * 8 < least) widen_paid_tier();
    story_.paid.amount = std::max(least, cost_of_a_day() * static_cast<double>(chance_.between(2, 8)));
    add_troubles(chance_.between(0, 3));
    return std::move(*this).finish();
  }

  Story ample() && {
    story_.minutes = 7 * day;
    const auto peak = chance_.between(16, 100);
    const auto good = chance_.between(1, 4);
    const auto lent = peak * chance_.between(150, 400) / 100;
    for (Count site = 0; site < good; ++site) add_site(lent / good, 15);
    if (chance_.happens(0.5)) add_sick_site();
    add_paid_sites(peak, 1);
    story_.paid.after = chance_.one_of({0, hour});
    add_kinds();
    // A burst has time to end before the next.
    chance_.happens(0.5) ? add_flow(peak * 2 / 3) : add_bursts(peak, world_.time_to_drain + 3 * hour);
    for (const auto kind :
         {pool_fails, schedd_fails, young_collector, disk_fails, clock_step, killed, stopped})
      add_spells(kind, chance_.between(0, 1));
    return std::move(*this).finish();
  }

  Story overflow() && {
    story_.minutes = 7 * day;
    // Each lends nothing, or a pilot or two.
    for (auto left = chance_.one_of({1, 2, 12}); left > 0; --left) {
      auto& site = add_site(0, 15);
      site.cores = site.entry.advertised.cpus * chance_.one_of({0, 0, 0, 1, 2});
    }
    const auto backlog = chance_.one_of({4, 40, 300}) + all_cores();
    add_paid_sites(10 * backlog, chance_.between(1, 2));
    // Nothing but its queue delays a paid pilot.
    world_.evictions = 0;
    for (auto& site : world_.sites | std::views::drop(story_.paid.first_entry)) {
      site.submit_rate = 100;
      site.failing = 0;
    }
    story_.paid.after = chance_.one_of({0, 20, hour, 6 * hour});
    add_kinds();
    chance_.happens(0.3) ? add_flow(std::min<Count>(backlog, 100)) : add_bursts(backlog, 16 * hour);
    return std::move(*this).finish();
  }

 private:
  double percent(const std::vector<Count>& values) {
    return static_cast<double>(chance_.one_of(values)) / 100;
  }

  [[nodiscard]] Count all_cores(std::size_t first_entry = 0) const {
    return std::ranges::fold_left(
        world_.sites | std::views::drop(first_entry) | std::views::transform(&grid::Site::cores), Count{0},
        std::plus{});
  }

  /// If the paid tier ran all that it can.
  [[nodiscard]] double cost_of_a_day() const {
    const auto cores = all_cores(story_.paid.first_entry);
    return 24 * story_.paid.core_price *
           static_cast<double>(std::min(cores, story_.paid.max_cores.value_or(cores)));
  }

  void widen_paid_tier() {
    for (auto& site : world_.sites | std::views::drop(story_.paid.first_entry)) site.cores *= 2;
    if (story_.paid.max_cores) *story_.paid.max_cores *= 2;
    add_flow(3 * all_cores(story_.paid.first_entry) / 4);
  }

  /// It lends at least `cores`, in whole pilots.
  grid::Site& add_site(Count cores, Count longest_delay) {
    const auto cpus = chance_.one_of({2, 4, 8, 8});
    const auto walltime = world_.time_to_drain + chance_.one_of({90, 4 * hour, 16 * hour, 40 * hour});
    return world_.sites.emplace_back(
        grid::Site{.entry = {.advertised = {cpus, 2500 * cpus, 0},
                             .walltime = walltime,
                             .collector = collector_name(chance_.between(0, story_.factories - 1))},
                   .memories = {2500 * cpus},
                   .cores = (cores + cpus - 1) / cpus * cpus,
                   .queue_delay = chance_.between(1, longest_delay),
                   .submit_rate = chance_.one_of({10, 100}),
                   .failing = percent({0, 1, 3})});
  }

  /// For the whole run it starts nothing, refuses every pilot, or runs pilots that never join.
  void add_sick_site() {
    const auto entry = std::ssize(world_.sites);
    auto& site = add_site(all_cores(), 15);
    if (chance_.happens(1.0 / 3)) {
      site.failing = 1;
    } else {
      story_.spells.emplace_back(chance_.happens(0.5) ? standstill : refusal, entry, 0, story_.minutes);
    }
  }

  void add_paid_sites(Count cores, Count count) {
    story_.paid.first_entry = world_.sites.size();
    for (Count site = 0; site < count; ++site) add_site(cores / count, 10);
  }

  /// Three weeks, in which a month ends.
  void add_costly_world(Count free_sites) {
    story_.minutes = 21 * day;
    story_.factories = chance_.between(1, 2);
    for (; free_sites > 0; --free_sites) add_site(chance_.between(0, 16), 30);
    const auto cores = chance_.between(16, 80);
    add_paid_sites(cores, chance_.between(1, 3));
    for (auto& site : world_.sites | std::views::drop(story_.paid.first_entry)) {
      site.queue_delay = chance_.around(5, 1.2);
      site.failed_life = chance_.one_of({3, 20, 20, site.entry.walltime});
    }
    if (chance_.happens(0.6))
      story_.paid.max_cores = std::max<Count>(8, cores * chance_.between(30, 100) / 100);
    story_.paid.monthly = chance_.happens(0.4);
    add_kinds();
  }

  /// Two groups have jobs of their own, and some that both take.
  void add_kinds() {
    const std::string everywhere(world_.sites.size(), '1');
    for (std::size_t group = 0; group < story_.groups; ++group)
      world_.kinds.push_back({.size = {1, 2000, 0}, .matches = everywhere, .group = group});
    world_.kinds.push_back({.size = {2, 4000, 0}, .matches = everywhere, .group = any_group});
  }

  std::size_t some_kind() {
    return static_cast<std::size_t>(chance_.between(0, std::ssize(world_.kinds) - 1));
  }

  /// Returns the job's core-minutes.
  Count add_job(std::size_t kind, Count at) {
    const auto length = std::min(chance_.around(world_.time_to_drain / 2, 0.5), world_.time_to_drain);
    world_.jobs.push_back({kind, at, length});
    return length * world_.kinds[kind].size.cpus;
  }

  /// Jobs that would keep so many cores busy.
  void add_flow(Count cores) {
    for (auto work = cores * story_.minutes; work > 0;)
      work -= add_job(some_kind(), chance_.between(0, story_.minutes - 1));
  }

  /// Each needs up to so many cores at once.
  void add_bursts(Count cores, Count least_gap) {
    for (Count at = chance_.between(0, hour); at < story_.minutes - 12 * hour;
         at += least_gap + chance_.between(0, least_gap)) {
      const auto kind = some_kind();
      for (auto left = chance_.between(cores / 2, cores); left > 0; left -= world_.kinds[kind].size.cpus)
        add_job(kind, at);
    }
  }

  Count subject_of(Spell::Kind kind) {
    if (kind <= refusal) return chance_.between(0, std::ssize(world_.sites) - 1);
    if (kind <= unproven_publish) return chance_.between(0, story_.factories - 1);
    return kind == clock_step ? chance_.one_of({-1, 1}) * std::min(chance_.around(2 * hour, 2), 40 * day) : 0;
  }

  /// Most last from minutes to hours, and a few for a day or two.
  void add_spells(Spell::Kind kind, Count count) {
    for (; count > 0; --count) {
      const auto at = subject_of(kind);
      const auto from = chance_.between(hour, story_.minutes - 1);
      const auto length = std::min(chance_.around(kind == preemption ? 2 : 30, 1.5), 2 * day);
      story_.spells.emplace_back(kind, at, from, from + length);
    }
  }

  void add_troubles(Count most_of_a_kind) {
    for (const auto kind : all_values<Spell::Kind>)
      add_spells(kind, chance_.between(0, kind == ledger_lost ? 1 : most_of_a_kind));
    add_spells(killed, 1);
  }

  Story finish() && {
    std::ranges::stable_sort(world_.jobs, {}, &grid::Job::idle_since);
    return std::move(story_);
  }

  Chance chance_;
  Story story_;
  grid::World& world_ = story_.world;
};

}  // namespace

Story story_of(Scenario scenario, Count seed) {
  switch (scenario) {
    case Scenario::troubled: return Author(scenario, seed).troubled();
    case Scenario::steady: return Author(scenario, seed).steady();
    case Scenario::ample: return Author(scenario, seed).ample();
    case Scenario::overflow: return Author(scenario, seed).overflow();
  }
  std::unreachable();
}

}  // namespace glidepath::testing::spending
