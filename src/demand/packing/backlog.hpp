#pragma once

#include <span>
#include <vector>

#include "demand/packing/group_demand.hpp"

namespace glidepath::demand::packing {

/// The waiting jobs of all groups, each once, and how many of them are served so far. Those that have waited
/// longest are taken to be served first.
///
/// A group is known by its place among the demands. Each answer has a value for each of its needs.
class Backlog {
 public:
  /// The jobs that have a free slot in any group, or are about to get one, are served from the start.
  explicit Backlog(std::span<GroupDemand* const> demands);

  /// The jobs that have been idle for `after`, and are not served.
  [[nodiscard]] std::vector<double> unserved(std::size_t group, Seconds after) const;

  /// Serves those jobs, as far as these places for them go.
  void serve(std::size_t group, Seconds after, std::span<const double> places);

  /// The jobs to come, less those that an earlier group provides for.
  [[nodiscard]] const std::vector<double>& expected(std::size_t group) const {
    return groups_[group].expected;
  }

  /// Whether a later group takes some of the jobs too.
  [[nodiscard]] const std::vector<bool>& shared(std::size_t group) const { return groups_[group].shared; }

  /// To take back what has been served since.
  using Mark = std::vector<double>;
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
  [[nodiscard]] double unserved_of(const GroupDemand::Claim& claim, std::uint32_t lot, Seconds after) const;

  std::vector<Group> groups_;
  std::vector<double> served_;
};

}  // namespace glidepath::demand::packing
