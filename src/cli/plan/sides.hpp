#pragma once

#include <map>

#include "cycle/cycle.hpp"
#include "model/publish_result.hpp"

/// Puts the service's configuration and the file to the same jobs and slots, so that only the file makes a
/// difference.
namespace glidepath::cli {

/// The cycle as `config` would have found it, with no decisions yet. A group keeps the memory of its name.
cycle::Cycle under_config(cycle::Cycle cycle, const config::ConfigPtr& config);

/// Whether one read of the pool, the schedds and the Factories can serve both.
bool reads_alike(const config::Config& a, const config::Config& b);

/// What one configuration would do now.
struct Side {
  cycle::Cycle cycle;
  std::shared_ptr<const KnownIds> known_ids;         // From the service's state.
  std::map<GroupEntry, std::vector<PilotId>> ids{};  // Of the requests that can be made.
  Warnings warnings{};
  std::vector<std::string> failing{};  // The sources that it needs, and that gave no answer.
};

/// Plans and encodes the requests, and sends none.
Side side_of(const cycle::Cycle& read, const config::ConfigPtr& config, const CommandResults& commands);

struct Sides {
  Side running, planned;
};

Result<Sides> read_both_sides(const config::ConfigPtr& running, const config::ConfigPtr& planned);

}  // namespace glidepath::cli
