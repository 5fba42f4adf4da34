#include "safety/needed_pilots.hpp"

#include <algorithm>
#include <cmath>

#include "model/stated_size.hpp"
#include "safety/surplus.hpp"

namespace glidepath::safety {
namespace {

/// The pilots that one entry's waiting jobs would fill.
class Need {
 public:
  Need(const StatedSize& size, Count limit) : size_(size), limit_(limit) {}

  void add(const JobSize& size, Count jobs) {
    if (!size_.at_most.fits(size)) return;
    // A job that fits only if the pilot turns out larger than assumed is taken to fill a slot.
    const auto per_pilot = std::max<Count>(size_.assumed.holds(size), 1) * size_.slots * size_.startds;
    pilots_ += static_cast<double>(jobs) / static_cast<double>(per_pilot);
  }

  [[nodiscard]] bool is_at_limit() const { return pilots_ >= static_cast<double>(limit_); }

  [[nodiscard]] Count pilots() const {
    constexpr double rounding_error = 1e-12;
    return is_at_limit() ? limit_ : static_cast<Count>(std::ceil(pilots_ * (1 - rounding_error)));
  }

 private:
  StatedSize size_;
  Count limit_;
  double pilots_ = 0;
};

/// The longest queue that the operator allows at the entry.
Count limit_at(const EntryPlan& plan, const config::Group& group, const Snapshot& snapshot) {
  const auto copies = copies_of_request(group, plan.entry->id, snapshot);
  const auto room = copies * group.limits.max_running_per_entry - (plan.pilots ? plan.pilots->running : 0);
  return std::clamp<Count>(room, 0, copies * group.limits.max_idle_per_entry);
}

}  // namespace

bool is_operators_word(const Proposal& proposal, const config::Group& group) {
  if (proposal.cause == Proposal::Cause::drain) return true;
  return proposal.cause == Proposal::Cause::configured && group.sizing.traits().follows_removal_type &&
         proposal.level <= group.removal.type;
}

std::vector<Count> needed_pilots(const GroupDecision& decision, const Snapshot& snapshot) {
  const auto& entries = decision.plan->entries;
  std::map<std::size_t, Need> needs;
  EntrySet open(entries.size());  // Those whose need can still grow.
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& plan = entries[i];
    open[i] = plan.removal.level != Removal::no && !is_operators_word(plan.removal, *decision.group);
    if (open[i])
      needs.try_emplace(i, StatedSize(plan.entry->ad, decision.group->pilot),
                        limit_at(plan, *decision.group, snapshot));
  }
  for (const auto& [matching, by_size] : decision.plan->waiting) {
    if (!matching.intersects(open)) continue;
    for_each_in(matching & open, [&](std::size_t i) {
      auto& need = needs.at(i);
      for (const auto& [size, jobs] : by_size) need.add(size, jobs);
      open[i] = !need.is_at_limit();
    });
  }
  std::vector<Count> pilots(entries.size());
  for (const auto& [i, need] : needs) pilots[i] = need.pilots();
  return pilots;
}

}  // namespace glidepath::safety
