#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>

#include "cli/plan/changes.hpp"
#include "report/jobs/verdicts.hpp"

namespace glidepath::cli {
namespace {

using Effect = JobChange::Effect;
using report::JobVerdict;

/// The jobs of one lot that one side does not provide for.
struct Unprovided {
  Count nowhere = 0, held = 0, unknown = 0;
  const report::JudgedJobs* judged = nullptr;  // Null if no group reads their schedd.
};

struct LotOnBothSides {
  const report::JudgedJobs* jobs = nullptr;
  Count idle = 0;
  std::optional<Unprovided> running{}, planned{};
};

using LotId = std::pair<const JobShape*, std::uint32_t>;
using LotsOnBothSides = boost::unordered_flat_map<LotId, LotOnBothSides>;

void add_side(const report::Verdicts& verdicts, std::optional<Unprovided> LotOnBothSides::* side,
              LotsOnBothSides& lots) {
  for (const auto& jobs : verdicts.jobs) {
    auto& lot = lots.try_emplace({jobs.shape, jobs.lot}, &jobs, jobs.shape->idle_in(jobs.lot)).first->second;
    auto& own = lot.*side ? *(lot.*side) : (lot.*side).emplace();
    if (is_provided_for(jobs.verdict)) continue;
    (jobs.verdict == JobVerdict::nowhere   ? own.nowhere
     : jobs.verdict == JobVerdict::unknown ? own.unknown
                                           : own.held) += jobs.count;
    own.judged = &jobs;
  }
}

/// For a lot that this side has not judged: its schedd fails, or is none of this side's.
Unprovided unjudged(const LotOnBothSides& lot, const cycle::Cycle& side) {
  const bool fails = side.input->snapshot.queues.contains(*lot.jobs->schedd);
  return fails ? Unprovided{.unknown = lot.idle} : Unprovided{.nowhere = lot.idle};
}

}  // namespace

std::vector<OwnersJobs> most_jobs_first(const JobsByOwner& jobs) {
  std::vector<OwnersJobs> owners;
  owners.reserve(jobs.size());
  for (const auto& [owner, count] : jobs) owners.push_back({owner, count});
  std::ranges::stable_sort(owners, std::greater{}, &OwnersJobs::count);
  return owners;
}

std::vector<JobChange> job_changes(const cycle::Cycle& running, const cycle::Cycle& planned) {
  const auto on_running = report::judge_jobs(*running.input, *running.decisions, {});
  const auto on_planned = report::judge_jobs(*planned.input, *planned.decisions, {});
  LotsOnBothSides lots;
  add_side(on_running, &LotOnBothSides::running, lots);
  add_side(on_planned, &LotOnBothSides::planned, lots);

  std::map<std::pair<Effect, std::string>, JobsByOwner> found;
  for (const auto& lot : lots | std::views::values) {
    const auto before = lot.running ? *lot.running : unjudged(lot, running);
    const auto after = lot.planned ? *lot.planned : unjudged(lot, planned);
    const auto note = [&](Effect effect, Count count) -> Count {
      if (count <= 0) return 0;
      const auto* const judged = (JobChange::improves(effect) ? before : after).judged;
      const auto& config = *(JobChange::improves(effect) ? running : planned).input->setup.config;
      auto why = judged != nullptr ? judged->why_in(config) : "no group reads schedd " + *lot.jobs->schedd;
      found[{effect, std::move(why)}][lot.jobs->owner()] += count;
      return count;
    };
    // Jobs that the file cannot judge have gained nothing, and no job counts twice.
    const auto lost = note(Effect::lose_all_entries, after.nowhere - before.nowhere);
    const auto gained = note(Effect::gain_entries, before.nowhere - after.nowhere - after.unknown);
    note(Effect::held_back, after.held - before.held - gained);
    note(Effect::released, before.held - after.held - after.unknown - lost);
  }

  std::vector<JobChange> changes;
  changes.reserve(found.size());
  for (const auto& [key, by_owner] : found) {
    const auto count = std::ranges::fold_left(by_owner | std::views::values, Count{0}, std::plus{});
    changes.push_back({key.first, count, key.second, most_jobs_first(by_owner)});
  }
  std::ranges::stable_sort(changes, {},
                           [](const JobChange& each) { return std::pair(each.effect, -each.count); });
  return changes;
}

}  // namespace glidepath::cli
