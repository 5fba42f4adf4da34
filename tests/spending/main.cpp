// run-spending FIRST_SEED [LAST_SEED] [SCENARIO ...]: judges tiers and budgets by a simulated world's own
// bill. One seed of one scenario is traced.

#include <fmt/ranges.h>

#include <iostream>
#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"
#include "spending/frontend.hpp"
#include "spending/run.hpp"

namespace glidepath::testing::spending {
namespace {

/// One figure of one run, and the range in which it must lie.
struct Figure {
  std::string_view name;
  double value = 0;
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool holds() const { return least <= value && value <= most; }
};

double percentage(auto part, auto whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

template <class T>
T percentile(std::vector<T> values, std::size_t percent) {
  std::ranges::sort(values);
  return values.empty() ? T{} : values[(values.size() - 1) * percent / 100];
}

/// How long a job takes to start once its pilot is asked for, at best: the Factory's cycle, the site's queue,
/// the pilot's boot and the negotiator's cycle.
Count own_queue(const Outcome& outcome) { return 1 + percentile(outcome.paid_delays, 95) + 6 + 2; }

std::vector<Figure> figures_of(Scenario scenario, const Story& story, const Outcome& outcome) {
  const auto& paid = story.paid;
  std::vector<Figure> figures;
  if (paid.amount) {
    const auto highest = std::ranges::max(outcome.bills | std::views::values);
    figures.push_back(
        {.name = "bill, % of the budget", .value = percentage(highest, *paid.amount), .most = 100 + 1e-9});
  }
  if (paid.max_cores) {
    figures.push_back({.name = "cores, % of max_cores",
                       .value = percentage(outcome.most_paid_cores, *paid.max_cores),
                       .most = 100});
  }
  if (scenario == Scenario::steady) {
    figures.push_back({.name = "budget used, %",
                       .value = percentage(outcome.bills.at(0), paid.amount.value()),
                       .least = 90});
  } else if (scenario == Scenario::ample) {
    figures.push_back(
        {.name = paid.after == 0 ? "paid core-hours, %, after 0s" : "paid core-hours, %, after 1h",
         .value =
             percentage(outcome.paid_core_minutes, outcome.paid_core_minutes + outcome.free_core_minutes),
         .most = 1});
  } else if (scenario == Scenario::overflow) {
    // With no `after`, one health.patience shows that a site is full, and the others get a second.
    const auto allowed = 15 + 2 * story.interval + (paid.after == 0 ? hour : 0);
    const auto further = percentile(outcome.job_waits, 95) - paid.after - own_queue(outcome);
    figures.push_back({.name = paid.after == 0 ? "further wait, minutes, after 0s" : "further wait, minutes",
                       .value = static_cast<double>(further),
                       .most = static_cast<double>(allowed)});
  }
  return figures;
}

void print_story(const Story& story) {
  fmt::print("{}", settings_of(story));
  for (const auto& site : story.world.sites) {
    fmt::println("# {} lends {} cores to pilots of {} for {}m, after {}m. {}% fail, in {}m",
                 site.entry.collector, site.cores, site.entry.advertised.cpus, site.entry.walltime,
                 site.queue_delay, 100 * site.failing, site.failed_life);
  }
  fmt::println("# Jobs take up to {}m. The Factory polls every {}m", story.world.time_to_drain,
               story.poll_interval);
}

struct Arguments {
  std::vector<Count> seeds;
  std::vector<Scenario> scenarios;

  explicit Arguments(const std::vector<std::string_view>& words) {
    for (const auto word : words) {
      const auto* const scenario =
          std::ranges::find(all_values<Scenario>, word, [](auto it) { return to_string(it); });
      if (const auto seed = parse_integer(word);
          seed && *seed >= 0 && *seed <= 1'000'000'000 && seeds.size() < 2) {
        seeds.push_back(*seed);
      } else if (scenario != all_values<Scenario>.end()) {
        scenarios.push_back(*scenario);
      } else {
        throw std::invalid_argument(
            fmt::format("'{}' is neither a seed nor one of {}", word, fmt::join(all_values<Scenario>, ", ")));
      }
    }
    if (seeds.empty()) seeds = {1, 50};
    if (seeds.back() < seeds.front()) throw std::invalid_argument("the last seed is before the first");
    if (scenarios.empty()) scenarios.assign(all_values<Scenario>.begin(), all_values<Scenario>.end());
  }
};

/// Returns how many runs fail.
Count judge(Scenario scenario, Count first, Count last, bool traced) {
  Count failed = 0;
  std::map<std::string_view, std::vector<double>> values;
  for (auto seed = first; seed <= last; ++seed) {
    const auto story = story_of(scenario, seed);
    if (traced) print_story(story);
    const auto figures = figures_of(scenario, story, run(story, traced));
    for (const auto& figure : figures) {
      values[figure.name].push_back(figure.value);
      if (!figure.holds())
        fmt::println("FAILED ./dev spending {} {}: {}: {:.2f}", seed, scenario, figure.name, figure.value);
    }
    failed += std::ranges::all_of(figures, &Figure::holds) ? 0 : 1;
  }
  for (const auto& [name, all] : values) {
    fmt::println("{:10}{:33}{:5} runs: least {:7.2f}, median {:7.2f}, most {:7.2f}", scenario, name,
                 all.size(), percentile(all, 0), percentile(all, 50), percentile(all, 100));
  }
  return failed;
}

}  // namespace
}  // namespace glidepath::testing::spending

int main(int argc, char** argv) try {
  using namespace glidepath;
  using namespace testing::spending;
  const auto [seeds, scenarios] = Arguments({argv + 1, argv + argc});
  const bool traced = seeds.size() == 1 && scenarios.size() == 1;
  log::redirect([traced](log::Level level, std::string_view line) {
    if (traced) fmt::println("{}: {}", level, line);
  });
  Count failed = 0;
  for (const auto scenario : scenarios) failed += judge(scenario, seeds.front(), seeds.back(), traced);
  fmt::println("{} passed, {} failed", std::ssize(scenarios) * (seeds.back() - seeds.front() + 1) - failed,
               failed);
  return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "run-spending: " << error.what() << '\n';
  return 2;
}
