#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"
#include "simulation/journal.hpp"
#include "simulation/model.hpp"

/// The simulation of two instances under one name.
namespace glidepath::simulation::ha {

/// Spans both Factories. Its pilots have one core, and cost one unit an hour.
struct PaidTier {
  int budget = 0;
  int max_cores = 0;
  Seconds walltime{};
};

struct Settings {
  Seconds interval{10};
  Seconds takeover_after{30};
  Seconds query_timeout{4};
  std::string removal_type = "idle";
  std::optional<PaidTier> tier{};  // Brings the `packing` policy.

  [[nodiscard]] Seconds settle() const { return 5 * interval; }
  [[nodiscard]] Seconds lease() const { return 9 * interval / 2; }
  [[nodiscard]] Seconds tenure() const { return 2 * takeover_after / 3; }

  /// For how long a source that failed may go unasked, and then take to answer.
  [[nodiscard]] Seconds longest_backoff() const { return 6 * interval + query_timeout; }
};

/// What the instances have in common.
struct World {
  World(std::uint64_t seed, Path folder, bool verbose);

  /// Returns the file of one instance. With no name, that of a service without `ha`.
  [[nodiscard]] std::string configuration(const std::string& instance, int max_idle) const;

  [[nodiscard]] Duration now() const { return timeline.now(); }

  /// Any time up to `longest`, to the millisecond.
  Duration some_time(Duration longest);

  /// Keeps the first, since a Violation thrown from a tool would pass for a crash of its actor.
  void require(bool holds, std::string_view otherwise);

  Path folder;
  Timeline timeline;
  Journal journal;
  Settings settings;
  Model model{timeline};
  std::string violation;
};

}  // namespace glidepath::simulation::ha
