#pragma once

#include <set>

#include "cycle/cycle.hpp"

namespace glidepath::cli {

/// A file, as far as one record can answer for it.
struct Answerable {
  /// A group whose expressions read what the record lacks is as it was then, or absent if it was not there.
  /// Null if that goes for all.
  config::ConfigPtr config;
  std::set<std::string> unrecorded;  // What the file would have read, and the service then did not.
};

Answerable answerable_from(const cycle::CycleInput& recorded, const config::ConfigPtr& planned);

}  // namespace glidepath::cli
