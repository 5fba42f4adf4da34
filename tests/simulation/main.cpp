// simulate [ha] [FIRST [COUNT]]: runs COUNT seeds from FIRST, of one instance or of two. A single seed is
// replayed with its full log.

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <vector>

#include "base/hung_files.hpp"
#include "base/text.hpp"
#include "simulation/ha/run.hpp"
#include "simulation/run.hpp"
#include "support/temp_dir.hpp"

// A fake with no thread and no deadline, so that real time decides nothing here. It takes the place of the
// product's function when this program is linked.
glidepath::Result<> glidepath::run_unless_hung(const Path& /*path*/, const std::function<void()>& work,
                                               Duration /*patience*/) {
  work();
  return {};
}

namespace glidepath::simulation {
namespace {

struct Seeds {
  Count first;
  Count count;
  Path folder;
};

/// Returns how many failed. `play` is given a seed, and whether this is the run that counts.
Count play_all(const Seeds& seeds, std::string_view command, const auto& play) {
  Count failed = 0;
  for (auto seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    auto outcome = play(static_cast<std::uint64_t>(seed), true);
    if (seed % 50 == 1 && play(static_cast<std::uint64_t>(seed), false).trace != outcome.trace)
      outcome.violation = "a second run of this seed went differently";
    if (outcome.violation.empty()) continue;
    ++failed;
    std::cout << fmt::format("FAIL seed {0} {1}\n  replay: ./dev {2} {0}\n", seed, outcome.violation, command)
              << std::flush;
  }
  return failed;
}

Count simulate_one_instance(const Seeds& seeds) {
  Outcome sum;
  const auto failed = play_all(seeds, "simulate", [&](std::uint64_t seed, bool counts) {
    auto outcome = run(seed, seeds.folder, counts && seeds.count == 1);
    if (!counts) return outcome;
    sum.faults += outcome.faults;
    sum.removals_sent += outcome.removals_sent;
    sum.turns_judged += outcome.turns_judged;
    sum.removals_beside_jobs += outcome.removals_beside_jobs;
    sum.exact_figures += outcome.exact_figures;
    sum.unserved_moments += outcome.unserved_moments;
    return outcome;
  });
  std::cout << fmt::format(
      "exact figures judged: {}; headlines judged while jobs went unserved: {}\n"
      "faults drawn: {}; removals judged: {}, of which {} began a turn and {} had to spare pilots\n",
      sum.exact_figures, sum.unserved_moments, sum.faults, sum.removals_sent, sum.turns_judged,
      sum.removals_beside_jobs);
  return failed;
}

Count simulate_two_instances(const Seeds& seeds) {
  ha::Counts sum;
  ha::Counts unwanted;
  const auto failed = play_all(seeds, "simulate ha", [&](std::uint64_t seed, bool counts) {
    return ha::run(seed, seeds.folder, counts && seeds.count == 1, counts ? sum : unwanted);
  });
  std::cout << fmt::format(
      "faults drawn: {}; takeovers: {}; removals judged: {}; late writes: {}, of which {} had a removal\n"
      "writes by a third service: {}; budgets: {}, of which {} were spent by over 75% and {} reached "
      "max_cores\n",
      sum.faults, sum.takeovers, sum.removals, sum.late_writes, sum.late_removals, sum.third_writes,
      sum.budgets, sum.budgets_mostly_spent, sum.max_cores_reached);
  const auto common =
      std::min({sum.takeovers, sum.removals, sum.late_writes, sum.third_writes, sum.budgets_mostly_spent});
  const auto rare = std::min(sum.late_removals, sum.max_cores_reached);
  const bool is_vacuous = (seeds.count >= 40 && common == 0) || (seeds.count >= 400 && rare == 0);
  if (is_vacuous) std::cout << "FAIL: a count is 0, so these seeds prove too little\n";
  return std::max<Count>(failed, is_vacuous ? 1 : 0);
}

}  // namespace
}  // namespace glidepath::simulation

int main(int argc, char** argv) try {
  using namespace glidepath;

  std::vector<std::string_view> words(argv + 1, argv + argc);
  const bool is_a_pair = std::erase(words, "ha") > 0;
  const auto first = words.empty() ? 1 : parse_integer(words[0]).value_or(-1);
  const auto count = words.size() < 2 ? 1 : parse_integer(words[1]).value_or(0);
  if (words.size() > 2 || first < 0 || count < 1) {
    std::cerr << "usage: simulate [ha] [FIRST [COUNT]]\n";
    return 2;
  }
  const testing::TempDir folder;
  const simulation::Seeds seeds{first, count, folder.path()};
  const auto failed = is_a_pair ? simulate_two_instances(seeds) : simulate_one_instance(seeds);
  std::cout << fmt::format("{} passed, {} failed\n", count - failed, failed);
  return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
