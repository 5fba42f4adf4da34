#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "safety/source.hpp"
#include "util/time.hpp"

namespace glidepath::monitor {

/// What the page's chart shows: the latest cycles, and when removal was blocked. Lost at a restart.
class History {
 public:
  /// A day at the default interval. Of cycles, and of blocked periods.
  static constexpr std::size_t capacity = 1440;

  /// Takes the groups' figures from a status in JSON.
  void add_cycle(UnixTime time, std::string_view status);

  /// An open gate has no reasons.
  void add_gate(UnixTime time, const std::vector<safety::Reason>& reasons);

  /// The body of /api/v1/history.
  [[nodiscard]] std::string to_json() const;

 private:
  using Figures = std::vector<std::optional<std::int64_t>>;  // One for each series.

  struct Cycle {
    UnixTime time;
    std::map<std::string, Figures> groups;
  };

  struct Block {
    UnixTime from;
    std::optional<UnixTime> until{};
    std::set<std::string> reasons{};
  };

  // Shared, so that a copy to render from is cheap.
  std::deque<std::shared_ptr<const Cycle>> cycles_;
  std::deque<Block> blocks_;
};

}  // namespace glidepath::monitor
