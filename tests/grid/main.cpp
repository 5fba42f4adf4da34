// run-grid [FIRST_SEED LAST_SEED] [SCENARIO|SET ...]: compares the two policies on the same simulated grids.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <future>
#include <iostream>
#include <ranges>
#include <thread>

#include "base/text.hpp"
#include "grid/run.hpp"

namespace glidepath::testing::grid {
namespace {

constexpr Count arrival_time = 72 * hour;
constexpr Count run_time = arrival_time + 24 * hour;
constexpr std::array policies{"classic", "packing"};

struct Seeds {
  Count first = 1;
  Count last = 3;

  [[nodiscard]] Count count() const { return last - first + 1; }
};

/// A scenario's runs, by policy and then by seed.
struct Row {
  const Scenario* scenario;
  std::array<std::vector<Tally>, policies.size()> tallies{};

  [[nodiscard]] double mean(std::size_t policy, Count Tally::* field) const {
    double sum = 0;
    for (const auto& tally : tallies[policy]) sum += static_cast<double>(tally.*field);
    return sum / static_cast<double>(tallies[policy].size());
  }
  /// Both policies get the same jobs, so their total waits compare as their mean waits do.
  [[nodiscard]] double ratio(Count Tally::* field) const { return mean(1, field) / mean(0, field); }
};

Seeds take_seeds(std::vector<std::string_view>& words) {
  if (words.empty() || !parse_integer(words[0])) return {};
  const Seeds seeds{*parse_integer(words[0]), words.size() > 1 ? parse_integer(words[1]).value_or(-1) : -1};
  if (seeds.first < 0 || seeds.last < seeds.first || seeds.last - seeds.first >= 1000)
    throw std::invalid_argument("give a first and a last seed, from 0 up and less than 1000 apart");
  words.erase(words.begin(), words.begin() + 2);
  return seeds;
}

std::vector<Row> rows_named(const std::vector<std::string_view>& words) {
  const auto names = [](std::string_view word, const Scenario& it) {
    return word == it.name || word == it.set;
  };
  for (const auto word : words) {
    if (std::ranges::none_of(scenarios(), std::bind_front(names, word)))
      throw std::invalid_argument(
          fmt::format("'{}' is neither tidy, untidy, light nor one of {}", word,
                      fmt::join(scenarios() | std::views::transform(&Scenario::name), ", ")));
  }
  std::vector<Row> rows;
  for (const auto& scenario : scenarios()) {
    if (words.empty() || std::ranges::any_of(words, [&](auto word) { return names(word, scenario); }))
      rows.push_back({&scenario});
  }
  return rows;
}

void run_all(std::vector<Row>& rows, Seeds seeds) {
  std::vector<std::function<void()>> tasks;
  for (auto& row : rows) {
    for (auto&& [policy, tallies] : std::views::zip(policies, row.tallies)) {
      tallies.resize(static_cast<std::size_t>(seeds.count()));
      for (auto&& [offset, tally] : std::views::enumerate(tallies)) {
        tasks.emplace_back([&row, &tally, policy, seed = seeds.first + offset] {
          tally = run(row.scenario->world(seed, arrival_time), policy, run_time);
        });
      }
    }
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (auto task = next++; task < tasks.size(); task = next++) tasks[task]();
    });
  }
  for (auto& worker : workers) worker.get();
}

void print_scenarios(const std::vector<Row>& rows) {
  fmt::println("{:15}{:>27}{:>27}{:>27}", "", "mean wait, minutes", "wasted core-hours", "pilots submitted");
  fmt::println("{0:15}{1}{1}{1}", "scenario",
               fmt::format("{:>11}{:>9}{:>7}", policies[0], policies[1], "ratio"));
  for (const auto& row : rows) {
    const auto cells = [&](Count Tally::* field, double unit, int decimals) {
      return fmt::format("{0:11.{3}f}{1:9.{3}f}{2:7.2f}", row.mean(0, field) / unit,
                         row.mean(1, field) / unit, row.ratio(field), decimals);
    };
    const auto jobs = row.mean(0, &Tally::finished) + row.mean(0, &Tally::unfinished);
    fmt::println("{:15}{}{}{}", row.scenario->name, cells(&Tally::waited, jobs, 1),
                 cells(&Tally::wasted, hour, 0), cells(&Tally::submitted, 1, 0));
  }
}

void print_sets(const std::vector<Row>& rows) {
  fmt::println("\n{:15}{:>7}{:>7}{:>8}   worst wait", "geometric mean", "wait", "waste", "pilots");
  const auto same_set = [](const Row& a, const Row& b) { return a.scenario->set == b.scenario->set; };
  for (const auto set : rows | std::views::chunk_by(same_set)) {
    const auto mean = [&](Count Tally::* field) {
      double logs = 0;
      for (const auto& row : set) logs += std::log(row.ratio(field));
      return std::exp(logs / static_cast<double>(set.size()));
    };
    const auto& worst =
        *std::ranges::max_element(set, {}, [](const Row& row) { return row.ratio(&Tally::waited); });
    fmt::println("{:15}{:7.2f}{:7.2f}{:8.2f}   {:.2f} in {}", worst.scenario->set, mean(&Tally::waited),
                 mean(&Tally::wasted), mean(&Tally::submitted), worst.ratio(&Tally::waited),
                 worst.scenario->name);
  }
}

/// The end of a run cuts these jobs' waits short, which flatters the policy that leaves them.
void print_unfinished(const std::vector<Row>& rows) {
  for (const auto& row : rows) {
    const auto left = std::array{row.mean(0, &Tally::unfinished), row.mean(1, &Tally::unfinished)};
    if (left[0] + left[1] > 0)
      fmt::println("Jobs left unfinished in {}: {:.1f} by {} and {:.1f} by {}", row.scenario->name, left[0],
                   policies[0], left[1], policies[1]);
  }
}

}  // namespace
}  // namespace glidepath::testing::grid

int main(int argc, char** argv) try {
  using namespace glidepath::testing::grid;
  std::vector<std::string_view> words(argv + 1, argv + argc);
  const auto seeds = take_seeds(words);
  auto rows = rows_named(words);
  run_all(rows, seeds);
  fmt::println("Simulated: {} hours of jobs, as means over seeds {} to {}\n", arrival_time / hour,
               seeds.first, seeds.last);
  print_scenarios(rows);
  print_sets(rows);
  print_unfinished(rows);
} catch (const std::exception& error) {
  std::cerr << "run-grid: " << error.what() << '\n';
  return 2;
}
