#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <iostream>
#include <string>

#include "base/text.hpp"
#include "simulation/timeline.hpp"

namespace glidepath::simulation {

/// What happens in a run. A replay prints it.
class Journal {
 public:
  Journal(const Timeline& timeline, bool verbose) : timeline_(timeline), verbose_(verbose) {}

  void tell(const std::string& event) {
    trace_ = trace_ * 31 + stable_hash(event) + static_cast<std::uint64_t>(timeline_.now().count());
    if (verbose_)
      std::cout << fmt::format("{:8.3f} {}\n", std::chrono::duration<double>(timeline_.now()).count(), event);
  }

  /// A hash of what happened and when, which a replay must repeat.
  [[nodiscard]] std::uint64_t trace() const { return trace_; }

 private:
  const Timeline& timeline_;
  bool verbose_;
  std::uint64_t trace_ = 0;
};

}  // namespace glidepath::simulation
