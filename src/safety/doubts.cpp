#include "safety/doubts.hpp"

namespace glidepath::safety {
namespace {

constexpr Count many_unseen_pilots = 5;

std::string label(const demand::EntryPlan& plan) { return "entry " + plan.entry->id.name; }

}  // namespace

std::vector<Reason> doubts_about(const demand::EntryPlan& plan) {
  const auto& seen = plan.evidence.value();
  std::vector<Reason> reasons;
  const auto doubt = [&](std::string_view name, std::string detail, std::string remedy) {
    reasons.push_back({"R10", name, label(plan), std::move(detail), std::move(remedy)});
  };
  if (plan.pilots && plan.pilots->running >= many_unseen_pilots && seen.slots.total == 0) {
    doubt("pilots_unseen",
          fmt::format("the Factory runs {} pilots, and the pool shows none", plan.pilots->running),
          "find out why they do not join the pool, or which collector they report to");
  }
  if (seen.jobs.idle_on_curbed_schedds > 0) {
    doubt("curbed_schedd",
          fmt::format("{} idle jobs that fit it wait on a curbed schedd", seen.jobs.idle_on_curbed_schedds),
          "look at that schedd's MaxJobsRunning, transfer queue and CurbMatchmaking");
  }
  if (!seen.jobs.skipped_job.empty()) {
    doubt("skipped_ad", fmt::format("job {} was skipped, and may need it", seen.jobs.skipped_job),
          "mend, hold or remove that job");
  }
  if (!seen.skipped_ad.empty()) {
    doubt("skipped_ad", fmt::format("{} was skipped, and may concern it", seen.skipped_ad),
          "mend that ad, or stop its sender");
  }
  if (seen.match_broke) {
    doubt("match_error", "`match` now ends in error for jobs that used to match it",
          "compare the types of the job's and the entry's attributes with the expression");
  }
  return reasons;
}

std::optional<Reason> objection_to_all(const demand::EntryPlan& plan, bool a_schedd_is_ignored) {
  const auto& slots = plan.evidence.value().slots;
  const auto object = [&](std::string_view name, std::string_view why) {
    return Reason{"R6", name, label(plan), fmt::format("ALL is lowered to IDLE: {}", why),
                  "to stop running pilots on purpose, use `glidepath drain --all`"};
  };
  if (plan.removal.cause == demand::Proposal::Cause::automatic)
    return object("all_automatic", "it is never automatic");
  if (slots.in_use > 0) return object("all_busy", fmt::format("{} slots are in use", slots.in_use));
  if (!plan.pilots) return object("all_unseen", "the Factory gives no count of running pilots");
  if (plan.pilots->running > slots.pilots) {
    return object("all_unseen", fmt::format("the Factory runs {} pilots, and the pool shows {}",
                                            plan.pilots->running, slots.pilots));
  }
  if (a_schedd_is_ignored) return object("all_ignored", "a schedd is ignored");
  return std::nullopt;
}

}  // namespace glidepath::safety
