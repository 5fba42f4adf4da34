#include "safety/entry_rules.hpp"

#include "model/stated_size.hpp"
#include "safety/needed_pilots.hpp"

namespace glidepath::safety {
namespace {

constexpr Count many_unseen_pilots = 5;

std::string label(const EntryPlan& plan) { return "entry " + plan.entry->id.name; }

}  // namespace

std::vector<Reason> entry_blockers(const EntryPlan& plan) {
  const auto& seen = plan.counts.value();
  std::vector<Reason> reasons;
  const auto doubt = [&](Reason::Kind kind, std::string detail, std::string remedy) {
    reasons.push_back({kind, label(plan), std::move(detail), std::move(remedy)});
  };
  if (plan.pilots && plan.pilots->running >= many_unseen_pilots && seen.slots.total == 0) {
    doubt(Reason::Kind::pilots_unseen,
          fmt::format("the Factory runs {} pilots, and the pool shows none", plan.pilots->running),
          "find out why they do not join the pool, or which collector they report to");
  }
  if (seen.jobs.idle_on_curbed_schedds > 0) {
    doubt(Reason::Kind::curbed_schedd,
          fmt::format("{} idle jobs that fit it wait on a curbed schedd", seen.jobs.idle_on_curbed_schedds),
          "look at that schedd's MaxJobsRunning, transfer queue and CurbMatchmaking");
  }
  if (!seen.jobs.skipped_job.empty()) {
    doubt(Reason::Kind::skipped_ad,
          fmt::format("job {} cannot be read, and may need it", seen.jobs.skipped_job),
          "mend, hold or remove that job");
  }
  if (!seen.skipped_ad.empty()) {
    doubt(Reason::Kind::skipped_ad, fmt::format("{} was skipped, and may concern it", seen.skipped_ad),
          "mend that ad, or stop its sender");
  }
  if (seen.match_broke) {
    doubt(Reason::Kind::match_error, "`match` now ends in error for jobs that used to match it",
          "compare the types of the job's and the entry's attributes with the expression");
  }
  return reasons;
}

std::optional<Reason> why_not_all(const EntryPlan& plan, const config::Group& group,
                                  bool a_schedd_is_ignored) {
  const auto& slots = plan.counts.value().slots;
  const auto object = [&](Reason::Kind kind, std::string_view why) {
    return Reason{kind, label(plan), fmt::format("ALL is lowered to IDLE: {}", why),
                  "nothing needs doing: running pilots end by themselves when they have no work"};
  };
  if (!is_operators_word(plan.removal, group))
    return object(Reason::Kind::all_automatic, "it is never automatic");
  if (slots.in_use > 0)
    return object(Reason::Kind::all_busy, fmt::format("{} slots are in use", slots.in_use));
  if (!plan.pilots) return object(Reason::Kind::all_unseen, "the Factory gives no count of running pilots");
  const auto shown =
      slots.pilots - slots.unnumbered_startds + slots.unnumbered_startds / nodes_of(plan.entry->ad);
  if (plan.pilots->running > shown) {
    return object(Reason::Kind::all_unseen, fmt::format("the Factory runs {} pilots, and the pool shows {}",
                                                        plan.pilots->running, shown));
  }
  if (a_schedd_is_ignored) return object(Reason::Kind::all_ignored, "a schedd is ignored");
  return std::nullopt;
}

}  // namespace glidepath::safety
