#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/count.hpp"

/// What a simulated grid shows a frontend in one cycle. Times are minutes, and memory is MB.
namespace glidepath::testing {

struct GridSize {
  Count cpus = 0;
  Count memory = 0;
  Count gpus = 0;
};

struct GridEntry {
  GridSize advertised;  // A memory of 0 is not advertised.
  Count walltime = 0;
  Count max_idle = 100;  // The Factory's limits, as it advertises them.
  Count max_pilots = 5000;
  std::string collector = "f";
};

/// As the group of some jobs: the pilots of each would run them.
constexpr std::size_t any_group = 1000;

struct GridJobs {
  GridSize size;
  Count lifetime = 0;   // That a pilot must have left.
  std::string matches;  // A 0 or 1 for each entry.
  std::size_t group = 0;
  Count idle = 0;
  Count idle_10m = 0;
  Count running = 0;
  std::vector<Count> idle_for_waits{};  // For each of the view's `waits`.
};

struct GridPilot {
  Count id = 0;
  std::size_t entry = 0;
  GridSize total;
  GridSize free;
  Count jobs = 0;
  Count retires_at = 0;
  Count dies_at = 0;
  std::size_t group = 0;
  Count silent_for = 0;  // Since the collector heard from it.
  Count takes = -1;  // Bit k is set if it and the jobs of kind k accept each other, size and lifetime aside.
};

struct GridCounts {
  std::size_t entry = 0;
  std::size_t group = 0;
  Count idle = 0;
  Count running = 0;
  std::optional<Count> held{};
};

struct GridView {
  std::vector<GridEntry> entries;
  std::vector<GridJobs> jobs;
  std::vector<GridPilot> pilots;
  std::vector<GridCounts> factory;
  std::vector<Count> waits{};  // The tiers' `after`, in rising order.
  Count minute = 0;
  bool may_remove = true;
};

}  // namespace glidepath::testing
