#include "demand/outlook_by_size.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "demand/free_slots.hpp"
#include "demand/outlook.hpp"

namespace glidepath::demand {
namespace {

class SizeJudge {
 public:
  explicit SizeJudge(const View& view)
      : view_(view),
        input_(view.input),
        all_free_slots_(free_slots(*input_.snapshot.pool, input_.group.client_name, input_.now)) {
    for (const auto& seen : view.entries) survey(seen);
  }

  JobOutlook run() && {
    for (const auto* list : {&view_.matching.matched, &view_.matching.only_down}) {
      for (const auto& matched : *list) add(matched);
    }
    if (input_.explains) explain_the_job();
    return std::move(outlook_);
  }

 private:
  void explain_the_job() {
    const auto& queue = *input_.snapshot.queues.begin()->second;
    const auto size = size_of(queue, queue.shapes.front());
    for (auto&& [entry, largest] : std::views::zip(outlook_.entries, largest_))
      entry.refusals = refusals_by_size(size.request, largest);
  }

  void survey(const SeenEntry& seen) {
    const auto& [id, ad] = *seen.plan.entry;
    const StatedSize stated(ad, input_.group.pilot);
    names_.add(*seen.plan.entry);
    largest_.push_back(stated.at_most.free);
    memories_.insert(stated.at_most.free.memory);
    const auto slots = all_free_slots_.find(id.name);
    has_free_slots_.push_back(slots != all_free_slots_.end());
    free_slots_.push_back(slots != all_free_slots_.end() ? &slots->second : nullptr);

    const auto checks = limit_checks(seen.slots, view_.slots, input_.group, input_.config.limits);
    outlook_.headroom = headroom_under(over_all_entries(checks));
    outlook_.entries.push_back({stated.assumed, stated.slots * stated.startds,
                                headroom_at_entry(of_one_entry(checks), input_.group.limits),
                                seen.plan.counts->slots.pilots});
  }

  void add(const MatchedJobs& matched) {
    fitting_.clear();
    too_large_.clear();
    for (const auto& part : matched.shapes | std::views::transform(&Shape::parts) | std::views::join) {
      if (part.jobs->counts.idle == 0) continue;
      const auto size = columns_.try_emplace(part.queue, *part.queue).first->second.size_of(*part.jobs);
      const auto chances = chances_of(size.request, matched.with_down);
      Placed placed{place(size, part.counts().idle, outlook_.chances[chances].entries)};
      add_lots(outlook_, {part}, chances, size.request, placed);
    }
  }

  std::uint32_t chances_of(Resources request, const EntrySet& matching) {
    request.disk = 0;  // No entry's ad states its disk.
    // It fits just the same pilots. Thousands of sizes become a few.
    const Resources rounded{request.cpus, *memories_.lower_bound(request.memory), request.gpus};
    const auto [fitting, is_new] = fitting_.try_emplace(rounded);
    if (is_new) {
      auto entries = matching;
      for_each_in(matching, [&](std::size_t i) { entries[i] = Room{largest_[i]}.fits({request}); });
      fitting->second = add_chances(outlook_, {std::move(entries)});
    }
    const auto& entries = outlook_.chances[fitting->second].entries;
    if (entries.any()) return fitting->second;
    const auto [refused, is_unexplained] = too_large_.try_emplace(request);
    if (is_unexplained)
      refused->second =
          add_chances(outlook_, {.entries = entries, .refusal = why_too_large(request, matching)});
    return refused->second;
  }

  std::string why_too_large(const Resources& request, const EntrySet& matching) {
    if (--kinds_to_explain_ < 0) return "their size fits no pilot";
    CauseTally tally(names_);
    tally_too_large(tally, request, largest_, matching);
    return tally.text();
  }

  Count place(const JobSize& size, Count jobs, const EntrySet& entries) {
    Count placed = 0;
    if (!entries.intersects(has_free_slots_)) return placed;
    for_each_in(entries & has_free_slots_, [&](std::size_t i) {
      placed += free_slots_[i]->take(size, jobs - placed);
      has_free_slots_[i] = !free_slots_[i]->open().empty();
    });
    return placed;
  }

  const View& view_;
  const PlanInput& input_;
  std::map<std::string_view, FreeSlots> all_free_slots_;
  std::vector<FreeSlots*> free_slots_;  // These three are by entry.
  EntrySet has_free_slots_;
  std::vector<Resources> largest_;
  std::set<double> memories_{unknown_amount};
  std::map<const Queue*, JobColumns> columns_;
  std::map<Resources, std::uint32_t> fitting_,
      too_large_;  // The chances of the present MatchedJobs, by size.
  EntryNames names_;
  Count kinds_to_explain_ = most_kinds_explained;
  JobOutlook outlook_;
};

}  // namespace

JobOutlook outlook_by_size(const View& view) { return SizeJudge(view).run(); }

}  // namespace glidepath::demand
