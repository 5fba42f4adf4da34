#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "cycle/status.hpp"

namespace glidepath::monitor {

/// What the page's chart shows: the latest cycles, and when removal was blocked.
class ChartHistory {
 public:
  static constexpr Count format = 1;

  /// A day at the default interval. Of cycles, and of blocked periods.
  static constexpr std::size_t capacity = 1440;

  /// The status must have decisions.
  void add_cycle(const cycle::Status& status);

  /// An open gate has no reasons.
  void add_gate(UnixTime time, const std::vector<Reason>& reasons);

  /// The body of /api/v1/history, which is also what is stored.
  [[nodiscard]] Json to_json() const;

  /// Throws at what `to_json` would not have written.
  static ChartHistory from_json(const Json& json);

 private:
  static constexpr std::array series{"idle_jobs", "running_jobs", "slots", "request_idle", "request_max"};

  struct Figure {
    std::optional<Count> count;
    bool whole = true;  // Or else the count is of the part that could be seen.
  };

  struct Cycle {
    UnixTime time;
    std::map<std::string, std::array<Figure, series.size()>> groups;
  };

  struct Block {
    UnixTime from;
    std::optional<UnixTime> until{};
    std::set<std::string> reasons{};
    std::set<std::string> sources{};
  };

  [[nodiscard]] Json group_json(const std::string& name) const;

  // Shared, so that a copy to render from is cheap.
  std::deque<std::shared_ptr<const Cycle>> cycles_;
  std::deque<Block> blocks_;
};

}  // namespace glidepath::monitor
