#include "report/explain/lots.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "cycle/decide.hpp"
#include "report/jobs/verdicts.hpp"

namespace glidepath::explain {
namespace {

/// What two readings of the same jobs agree on.
struct Likeness {
  std::string cells;
  std::optional<std::uint64_t> ad;

  auto operator<=>(const Likeness&) const = default;
};

Likeness likeness_of(const std::string& schedd, const Queue& queue, const JobShape& shape,
                     std::uint32_t lot) {
  Likeness likeness{schedd, lot < shape.ads.size() ? std::optional(shape.ads[lot].ad->hash()) : std::nullopt};
  for (const auto& [name, cell] : std::views::zip(queue.attributes, shape.cells)) {
    // The schedd changes these while a job waits.
    if (name == "AutoClusterId" || name == "JobMaterializeNextProcId") continue;
    // The tools write a real number differently.
    const bool is_real = !cell.starts_with('"') && cell.contains('.');
    likeness.cells.append(1, '\0').append(is_real ? Value::from_literal(cell).literal() : cell);
  }
  return likeness;
}

Outcome outcome_of(const report::JudgedJobs& jobs, const cycle::Cycle& cycle) {
  return {jobs.verdict, jobs.why_in(*cycle.input->setup.config), jobs.count};
}

using FoundLots = std::map<Likeness, Lot>;
using OutcomesByLikeness = std::map<Likeness, std::vector<Outcome>>;

/// Of the cycle's lots that have the cells of one that was found.
OutcomesByLikeness outcomes_in(const cycle::Cycle& cycle, const health::Problems& problems,
                               const FoundLots& found) {
  OutcomesByLikeness outcomes;
  for (const auto verdicts = report::judge_jobs(*cycle.input, *cycle.decisions, problems);
       const auto& jobs : verdicts.jobs) {
    auto likeness = likeness_of(*jobs.schedd, *jobs.queue, *jobs.shape, jobs.lot);
    const auto like = found.lower_bound({likeness.cells, std::nullopt});
    if (like != found.end() && like->first.cells == likeness.cells)
      add_outcome(outcomes[std::move(likeness)], outcome_of(jobs, cycle));
  }
  return outcomes;
}

std::vector<Outcome> like_jobs_in(const OutcomesByLikeness& outcomes, const Likeness& likeness, Count jobs) {
  if (const auto same = outcomes.find(likeness); same != outcomes.end()) return same->second;
  const auto near = outcomes.lower_bound({likeness.cells, std::nullopt});
  if (near == outcomes.end() || near->first.cells != likeness.cells) return {};
  if (!likeness.ad)
    return {{report::JobVerdict::unknown, "their Requirements could not be read just now", jobs}};
  return near->first.ad ? std::vector<Outcome>{} : near->second;  // The cycle could not read theirs.
}

/// How many of the lot's jobs the cycle cannot have seen.
Count newer_than(const cycle::CycleInput& input, const Lot& lot) {
  const auto read_at = input.snapshot.queues.at(*lot.schedd)->read_at;
  if (lot.shape->idle_since.time > (read_at != 0 ? read_at : input.now.unix_time)) return lot.count;
  const auto seen =
      std::ranges::fold_left(lot.like_jobs | std::views::transform(&Outcome::count), Count{0}, std::plus{});
  return std::max<Count>(lot.count - seen, 0);
}

cycle::Cycle planned_with(const cycle::Cycle& cycle,
                          const std::map<std::string, std::vector<JobShape>>& newer) {
  const auto input = std::make_shared<cycle::CycleInput>(*cycle.input);
  input->adds_history = false;
  for (const auto& [schedd, shapes] : newer) {
    const auto queue = std::make_shared<Queue>(*input->snapshot.queues.at(schedd));
    queue->shapes.insert(queue->shapes.end(), shapes.begin(), shapes.end());
    input->snapshot.queues[schedd] = queue;
  }
  std::vector<std::optional<GroupMemory>> memories;
  for (const auto& group : cycle.decisions->groups)
    memories.push_back(group.plan->outlook ? std::optional(group.plan->memory) : std::nullopt);
  auto plans = cycle::plan_all(*input, std::move(memories));
  SkippedEntries not_sent;
  for (auto&& [decided, again] : std::views::zip(cycle.decisions->groups, plans)) {
    const auto& [group, plan, entries] = decided;
    if (!plan->outlook) again = plan;  // It was blind, or failed.
    for (const auto& entry : entries) {
      if (entry.not_sent) not_sent[{group->name, entry.id()}] = *entry.not_sent;
    }
  }
  auto gate = cycle.gate;
  const auto decisions =
      std::make_shared<Decisions>(cycle::decide(*input, std::move(plans), gate, cycle.ruled_at));
  decisions->mark_not_sent(not_sent);
  return {cycle.number, input, {}, cycle.gate, cycle.ruled_at, decisions};
}

bool has_read_alike(const Snapshot& snapshot, const std::string& schedd, const Queue& queue) {
  const auto seen = snapshot.queues.find(schedd);
  return seen != snapshot.queues.end() && seen->second && seen->second->attributes == queue.attributes;
}

FoundLots lots_in(const FoundJobs& found) {
  FoundLots lots;
  for (const auto& [schedd, jobs] : found.by_schedd) {
    for (const auto& shape : jobs.live->shapes) {
      for_each_lot(shape, [&](std::uint32_t lot, Count idle) {
        auto& like = lots.try_emplace(likeness_of(schedd, *jobs.live, shape, lot),
                                      Lot{&schedd, jobs.live.get(), &shape, lot, 0})
                         .first->second;
        like.count += idle;
        if (shape.idle_since.time >= like.shape->idle_since.time) return;
        like.shape = &shape;
        like.lot = lot;
      });
    }
  }
  return lots;
}

}  // namespace

std::optional<std::string> Lot::example() const {
  return shape->idle_in(lot) == shape->counts.idle ? std::optional(shape->example) : std::nullopt;
}

JobShape Lot::shape_of(Count jobs) const {
  JobShape some{shape->cells, shape->unreadable, shape->example, JobCounts(shape->counts).take(jobs), {}};
  some.counts.idle = jobs;
  some.counts.running = 0;
  some.idle_since = shape->idle_since;
  if (lot < shape->ads.size()) some.ads.emplace_back(shape->ads[lot].ad, jobs);
  return some;
}

void add_outcome(std::vector<Outcome>& outcomes, const Outcome& more) {
  const auto same = std::ranges::find_if(
      outcomes, [&](const Outcome& each) { return each.verdict == more.verdict && each.why == more.why; });
  if (same == outcomes.end()) return outcomes.push_back(more);
  same->count += more.count;
}

JudgedLots lots_of_owner(const cycle::Cycle& cycle, const health::Problems& problems,
                         const Question& question) {
  std::vector<Lot> lots;
  for (const auto verdicts = report::judge_jobs(*cycle.input, *cycle.decisions, problems, question.owner);
       const auto& jobs : verdicts.jobs) {
    if (!question.covers_schedd(*jobs.schedd)) continue;
    if (lots.empty() || lots.back().shape != jobs.shape || lots.back().lot != jobs.lot)
      lots.push_back({jobs.schedd, jobs.queue, jobs.shape, jobs.lot, 0});
    lots.back().count += jobs.count;
    add_outcome(lots.back().like_jobs, outcome_of(jobs, cycle));
  }
  return {std::move(lots)};
}

JudgedLots lots_among(const cycle::Cycle& cycle, const health::Problems& problems, const FoundJobs& found) {
  auto lots = lots_in(found);
  if (lots.empty()) return {};
  std::map<std::string, std::vector<JobShape>> newer;
  for (const auto outcomes = outcomes_in(cycle, problems, lots); auto& [likeness, lot] : lots) {
    if (!has_read_alike(cycle.input->snapshot, *lot.schedd, *lot.queue)) {
      lot.like_jobs = {{report::JobVerdict::unknown,
                        fmt::format("schedd {} could not be read in that cycle", *lot.schedd), lot.count}};
      continue;
    }
    lot.like_jobs = like_jobs_in(outcomes, likeness, lot.count);
    const auto unseen = newer_than(*cycle.input, lot);
    lot.is_preview = unseen > 0;
    if (lot.is_preview) newer[*lot.schedd].push_back(lot.shape_of(unseen));
  }

  JudgedLots judged;
  if (!newer.empty()) {
    const auto outcomes = outcomes_in(judged.preview.emplace(planned_with(cycle, newer)), problems, lots);
    for (auto& [likeness, lot] : lots) {
      if (lot.is_preview) lot.like_jobs = like_jobs_in(outcomes, likeness, lot.count);
    }
  }
  judged.lots = std::ranges::to<std::vector>(lots | std::views::values | std::views::as_rvalue);
  return judged;
}

}  // namespace glidepath::explain
