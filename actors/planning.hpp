#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "actors/supervision.hpp"

namespace glidepath::actors {

/// Has each group draft one cycle, a few at a time, and then one of them finish the plans of all.
///
/// A group whose plan came too late is left out of later cycles, so that it cannot slow them. It is asked on
/// the side until it answers in time again.
class Planning {
 public:
  using Plans = std::vector<SourceResult<GroupPlanPtr>>;  // One for each group.

  Planning(Supervision& supervision,
           std::function<void(const cycle::CycleInputPtr&, const Plans&)> on_planned)
      : supervision_(supervision), on_planned_(std::move(on_planned)) {}

  void start();

  /// Returns whether there was anything to cancel.
  bool cancel() { return std::exchange(round_, nullptr) != nullptr; }

  [[nodiscard]] bool busy() const { return round_ != nullptr; }

 private:
  struct Round {
    cycle::CycleInputPtr input;
    Plans plans;  // Only the failures, until the drafts are finished.
    std::vector<demand::DraftPtr> drafts;
    std::size_t missing;
    std::size_t begun = 0;
    std::optional<std::size_t> last_to_answer{};
  };
  using RoundPtr = std::shared_ptr<Round>;

  void plan_next_group(const RoundPtr& round);
  void take(const RoundPtr& round, std::size_t group, SourceResult<demand::DraftPtr> draft);
  void finish(const RoundPtr& round);
  void fail(Round& round, std::size_t group, const Failure& failure);
  void ask(const SourceId& group, const cycle::CycleInputPtr& input,
           std::function<void(SourceResult<demand::DraftPtr>)> on_draft);
  [[nodiscard]] SourceId source_of(std::size_t group) const;
  [[nodiscard]] Duration time_to_plan() const;

  Supervision& supervision_;
  std::function<void(const cycle::CycleInputPtr&, const Plans&)> on_planned_;
  RoundPtr round_;
  std::map<SourceId, Failure> late_;
  std::set<SourceId> asked_on_the_side_;
};

}  // namespace glidepath::actors
