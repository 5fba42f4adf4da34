#pragma once

#include <span>
#include <vector>

#include "demand/packing/group_demand.hpp"

namespace glidepath::demand::packing {

/// Jobs, or places for them. Less is counted on for those that are overdue, so they are kept apart: one old
/// job must not send a thousand young ones to a later tier.
struct ByAge {
  double overdue = 0;
  double young = 0;
};

/// The waiting jobs of all groups, each once, and how many of them are served so far. Those that have waited
/// longest are taken to be served first.
///
/// A group is known by its place among the demands. Each answer has a value for each of its needs.
class Backlog {
 public:
  /// The jobs that have a free slot in any group, or are about to get one, are served from the start.
  Backlog(std::span<GroupDemand* const> demands, std::optional<Seconds> overdue_after);

  /// The jobs that have been idle for `after`, and are not served.
  [[nodiscard]] std::vector<ByAge> unserved(std::size_t group, Seconds after) const;

  /// Serves those jobs, as far as these places for them go.
  void serve(std::size_t group, Seconds after, std::span<const ByAge> places);

  /// The jobs to come, less those that an earlier group provides for.
  [[nodiscard]] const std::vector<double>& expected(std::size_t group) const {
    return groups_[group].expected;
  }

  /// Whether a later group takes some of the jobs too.
  [[nodiscard]] const std::vector<bool>& shared(std::size_t group) const { return groups_[group].shared; }

  /// To take back what has been served since.
  using Mark = std::vector<ByAge>;
  [[nodiscard]] Mark mark() const { return served_; }
  void rewind_to(Mark mark) { served_ = std::move(mark); }

 private:
  struct Group {
    const GroupDemand* demand;
    std::vector<std::uint32_t> lots{};  // For each claim, its place in `served_`.
    std::vector<double> expected{};
    std::vector<bool> shared{};
  };

  void index_lots();
  void share_out_forecasts();
  [[nodiscard]] ByAge unserved_of(const GroupDemand::Claim& claim, std::uint32_t lot, Seconds after) const;

  std::vector<Group> groups_;
  std::optional<Seconds> overdue_after_;
  std::vector<ByAge> served_;  // What `overdue` has beyond such jobs goes to young ones.
};

}  // namespace glidepath::demand::packing
