// simulate [FIRST [COUNT]]: runs COUNT seeds from FIRST. A single seed is replayed with its full log.

#include <fmt/format.h>

#include <iostream>

#include "base/hung_files.hpp"
#include "base/text.hpp"
#include "simulation/run.hpp"
#include "support/temp_dir.hpp"

// A fake with no thread and no deadline, so that real time decides nothing here. It takes the place of the
// product's function when this program is linked.
glidepath::Result<> glidepath::run_unless_hung(const Path& /*path*/, const std::function<void()>& work,
                                               Duration /*patience*/) {
  work();
  return {};
}

int main(int argc, char** argv) try {
  using namespace glidepath;

  const auto first = argc > 1 ? parse_integer(argv[1]) : 1;
  const auto count = argc > 2 ? parse_integer(argv[2]) : 1;
  if (argc > 3 || !(first >= 0) || !(count > 0)) {
    std::cerr << "usage: simulate [FIRST [COUNT]]\n";
    return 2;
  }
  const testing::TempDir folder;

  Count failed = 0;
  Count faults = 0;
  Count removals = 0;
  Count turns = 0;
  Count beside_jobs = 0;
  Count figures = 0;
  Count unserved = 0;
  for (auto seed = *first; seed < *first + *count; ++seed) {
    auto outcome = simulation::run(static_cast<std::uint64_t>(seed), folder.path(), count == 1);
    if (seed % 50 == 1 &&
        simulation::run(static_cast<std::uint64_t>(seed), folder.path(), false).trace != outcome.trace) {
      outcome.violation = "a second run of this seed went differently";
    }
    faults += outcome.faults;
    removals += outcome.removals_sent;
    turns += outcome.turns_judged;
    beside_jobs += outcome.removals_beside_jobs;
    figures += outcome.exact_figures;
    unserved += outcome.unserved_moments;
    if (outcome.violation.empty()) continue;
    ++failed;
    std::cout << fmt::format("FAIL seed {0} {1}\n  replay: ./dev simulate {0}\n", seed, outcome.violation)
              << std::flush;
  }
  std::cout << fmt::format("exact figures judged: {}; headlines judged while jobs went unserved: {}\n",
                           figures, unserved);
  std::cout << fmt::format(
      "faults drawn: {}; removals judged: {}, of which {} began a turn and {} had to spare pilots\n{} "
      "passed, {} failed\n",
      faults, removals, turns, beside_jobs, *count - failed, failed);
  return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
