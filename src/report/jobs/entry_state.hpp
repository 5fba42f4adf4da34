#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "cycle/cycle.hpp"
#include "report/health/problem.hpp"

/// What keeps one group's request at one entry from providing for jobs, whichever they are.
namespace glidepath::report {

/// The new pilots that the tightest limit leaves room for, whoever has set it.
class PilotRoom {
 public:
  explicit PilotRoom(const Headroom& ours) : pilots_(ours.pilots), limit_(ours) {}

  /// The text must outlive this object.
  PilotRoom(Count pilots, std::string_view why_no_more) : pilots_(pilots), limit_(why_no_more) {}

  [[nodiscard]] Count pilots() const { return pilots_; }
  [[nodiscard]] std::string why_no_more() const;

 private:
  Count pilots_;
  std::variant<Headroom, std::string_view> limit_;  // Few of our own are ever put into words.
};

struct EntryState {
  PilotRoom room;
  std::string obstacle{};  // The order, problem or limit by which it provides for no job, if there is one.
  bool is_sick = false;
  bool is_followed = false;  // The request there is another instance's to make, and it is not down.
  bool is_limited_by_tier =
      false;  // Its `room` is what its tier allows, and no order or problem comes first.
};

/// The group's plan must have an outlook.
EntryState entry_state(const cycle::CycleInput& input, const GroupDecision& group, std::size_t entry,
                       const health::Problems& problems);

/// Likewise. A group that was cut back has less than the limits' whole room.
PilotRoom room_over_all_entries(const GroupPlan& plan);

/// Such as "tier cloud takes only jobs that have waited 1h".
std::string only_after(const config::Tier& tier);

/// Such as "tier cloud is asked only for jobs that earlier entries do not serve".
std::string only_for_the_rest(const config::Tier& tier);

}  // namespace glidepath::report
