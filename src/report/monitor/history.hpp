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

#include "report/status_report.hpp"

namespace glidepath::monitor {

struct BlockedPeriod {
  UnixTime from;
  std::optional<UnixTime> until{};
  std::set<std::string> reasons{}, sources{};
};

/// What the page's chart shows: the latest cycles, and when removal was blocked.
class ChartHistory {
 public:
  static constexpr Count format = 1;

  /// A day at the default interval. Of cycles, and of blocked periods.
  static constexpr std::size_t capacity = 1440;

  void add_cycle(const report::StatusReport& status);

  /// Publishing ends after a cycle is first seen, and only then is it known which requests were sent.
  void correct_last_cycle(const report::StatusReport& status);

  /// An open gate has no reasons.
  void add_gate(UnixTime time, const std::vector<Reason>& reasons);

  /// The body of /api/v1/history, which is also what is stored.
  [[nodiscard]] Json to_json() const;

  /// Throws at what `to_json` would not have written.
  static ChartHistory from_json(const Json& json);

 private:
  static constexpr std::array series{"idle_jobs", "running_jobs", "slots", "request_idle", "request_max"};

  using FiguresByGroup = std::map<std::string, std::array<report::Figure, series.size()>>;

  struct Cycle {
    UnixTime time;
    FiguresByGroup groups;
  };

  static FiguresByGroup figures_of(const report::StatusReport& status);
  [[nodiscard]] Json group_json(const std::string& name) const;

  // Shared, so that a copy to render from is cheap.
  std::deque<std::shared_ptr<const Cycle>> cycles_;
  std::deque<BlockedPeriod> blocks_;
};

}  // namespace glidepath::monitor
