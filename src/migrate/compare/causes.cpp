#include "migrate/compare/causes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cycle/decide.hpp"
#include "publish/statistics.hpp"

namespace glidepath::compare {
namespace {

constexpr auto on_purpose = "Glidepath differs here on purpose";

std::optional<Count> counted(const Request& request, const std::string& attribute) {
  const auto found = request.counted.find(attribute);
  return found == request.counted.end() ? std::nullopt : std::optional(found->second);
}

bool shares_jobs(const Matches& jobs) { return jobs.idle.jobs_only_here() < jobs.idle.jobs(); }

/// Whether a share that is one pilot higher gives exactly the Python Frontend's numbers.
bool is_rounded_up(const Case& at) {
  const auto& jobs = at.plan.counts->jobs;
  const auto gives_theirs = [&](Count more, Count more_for_old) {
    const auto size =
        demand::size_request({.pilots_for_idle_jobs = jobs.idle.pilots(jobs.cpus_per_pilot) + more,
                              .pilots_for_old_jobs = jobs.old.pilots(jobs.cpus_per_pilot) + more_for_old,
                              .pilots_running_jobs = jobs.pilots_running_jobs,
                              .slots = at.plan.counts->slots},
                             at.group_plan.slots, at.group, at.config.limits);
    return at.python.has_numbers_of({.idle = size.idle_within_max(), .max = size.max});
  };
  return shares_jobs(jobs) &&
         (gives_theirs(1, 0) || (jobs.old.jobs() > 0 && (gives_theirs(1, 1) || gives_theirs(0, 1))));
}

/// What makes the same counts, under the same limits, give other numbers.
std::optional<Cause> quirk(const Case& at) {
  const auto& [python, ours] = std::tie(at.python, at.glidepath);
  const auto credentials = std::ssize(ours.credentials);
  if (python.max == 0 && ours.max > 0) {
    return Cause{"downtime", "the Python Frontend counts the same and asks for nothing",
                 "if it is down, carry that over with `glidepath down --from FILE`"};
  }
  if (credentials > 1 && (python.max == credentials * ours.max || ours.max == credentials * python.max)) {
    return Cause{"credential_sharing",
                 fmt::format("one side splits the request among {} credentials", credentials),
                 "set credential_sharing as proxy_selection_plugin was"};
  }
  if (python.max == ours.max) {
    if (at.group.limits.max_idle_per_entry == 0 && python.idle == 1)
      return Cause{"quirk_max_idle", "it asks for one pilot although idle_glideins_per_entry.max is 0",
                   on_purpose};
    if (const auto value = at.config.limits.ramp_up_attenuation;
        value != config::FrontendLimits{}.ramp_up_attenuation) {
      return Cause{"quirk_attenuation",
                   fmt::format("it ignores the top level's ramp_up_attenuation of {}", value),
                   "remove that key to ramp up as before"};
    }
    if (credentials > 1 && python.idle < ours.idle && ours.idle - python.idle < credentials)
      return Cause{"quirk_split", "it loses a queued pilot that it deals to a credential at its maximum",
                   on_purpose};
  }
  if (at.rivals_differ && shares_jobs(at.plan.counts->jobs)) {
    return Cause{"other_entries", "its jobs are shared with entries, some of which the two see differently",
                 "look at the group's other entries first"};
  }
  if (is_rounded_up(at)) return Cause{"quirk_rounding", "it rounds this share up by one pilot", on_purpose};
  return std::nullopt;
}

Cause cause_of_counts(const Case& at, const std::string& counts) {
  if (counted(at.python, "IdleAll") == counted(at.glidepath, "IdleAll") &&
      counted(at.python, "Idle") > counted(at.glidepath, "Idle")) {
    return {
        "quirk_curbed_schedd", counts,
        "expected if the schedd is curbed: the Python Frontend misses that when its ad lacks an attribute"};
  }
  return {"other_counts", counts,
          "its ads are older than our reads, so see whether this passes under --watch; if it lasts, check "
          "`jobs`, "
          "`match` and the schedds, and its log for a failed query, which it takes for an empty answer"};
}

std::optional<Cause> cause_of_policy(const config::Sizing& sizing) {
  const auto difference = sizing.traits().unlike_glideinwms;
  if (difference.empty()) return std::nullopt;
  return Cause{
      "policy", fmt::format("ours is sized by `policy: {}`, which {}", sizing.policy, difference),
      "expected; leave out --policy to check the translation, or set `policy: classic` to ask as before"};
}

Cause cause_from(const Reason& reason) {
  return {fmt::format("{} {}", reason.rule(), reason.name()),
          fmt::format("{}: {}", reason.source, reason.detail), reason.remedy};
}

/// Where each streak that has begun would lead.
IdleStreaks in_the_end(IdleStreaks history) {
  for (auto* streak : {&history.no_idle_jobs, &history.no_slot_in_use, &history.no_slots}) {
    if (*streak > 0) *streak = std::numeric_limits<Count>::max();
  }
  return history;
}

}  // namespace

std::string differing_limits(const Ad& python, const config::Config& config, const config::Group& group) {
  std::vector<std::string> found;
  for (const auto& [name, ours] : publish::configured_limits(config, group)) {
    if (python[name].integer() && python[name] != ours)
      found.push_back(
          fmt::format("{} is {} there and {} here", name, python[name].literal(), ours.literal()));
  }
  return fmt::format("{}", fmt::join(found, ", "));
}

std::string differing_counts(const Request& python, const Request& glidepath) {
  std::vector<std::string> found;
  std::optional<std::pair<Count, Count>> previous;
  for (const auto& figure : figures) {
    const auto theirs = counted(python, figure.attribute);
    const auto ours = counted(glidepath, figure.attribute);
    if (!theirs || !ours || theirs == ours) continue;
    // Each side counts only the slots under its own ids.
    if (figure.per_credential && !std::ranges::includes(glidepath.credentials, python.credentials)) continue;
    // A narrower figure that repeats the wider one tells nothing more.
    if (const std::pair both{*theirs, *ours}; std::exchange(previous, both) != both)
      found.push_back(fmt::format("{} {} there and {} here", *theirs, figure.words, *ours));
  }
  return fmt::format("{}", fmt::join(found, ", "));
}

std::vector<Cause> causes_of_numbers(const Case& at) {
  if (at.plan.removal.cause == Proposal::Cause::drain)
    return {{"drain", "a drain is ordered in Glidepath's state", "`glidepath drain --cancel` ends it"}};
  if (at.plan.down) {
    return {
        {"downtime", "the entry or the group is down for Glidepath",
         "`glidepath plan` lists our own downtimes; one that the Factory has just begun reaches both soon"}};
  }
  std::vector<Cause> causes;
  if (at.group_plan.visibility == Visibility::partial)
    causes.push_back(
        {"R3 partial_view", "a schedd did not answer, so our maximum does not fall", "mend that source"});
  if (const auto counts = differing_counts(at.python, at.glidepath); !counts.empty())
    causes.push_back(cause_of_counts(at, counts));
  if (!at.other_limits.empty())
    causes.push_back({"other_limits", at.other_limits, "make the two configurations agree"});
  if (const auto policy = cause_of_policy(at.group.sizing)) causes.push_back(*policy);
  if (const auto found = causes.empty() ? quirk(at) : std::nullopt) causes.push_back(*found);
  return causes;
}

// R4, R9 and R11 only delay a removal. They hold back none when one entry meets a settled gate.
GatedRemoval removal_after(const IdleStreaks& history, const cycle::Status& report,
                           const config::Group& group, const EntryPlan& plan) {
  const auto alone = std::make_shared<GroupPlan>();
  alone->visibility = Visibility::full;
  auto& proposal = alone->entries.emplace_back(plan).removal;
  if (proposal.cause != Proposal::Cause::drain && group.sizing.traits().follows_removal_type)
    proposal = demand::propose_removal(history, group.removal);
  if (proposal.level == Removal::no) return {proposal.level, proposal.margin};

  auto reasons = report.gate_reasons;
  std::erase_if(reasons, [](const Reason& reason) { return reason.kind == Reason::Kind::settling; });
  auto gate = safety::Gate::settled(reasons, std::ranges::any_of(report.sources, [](const auto& each) {
                                      return each.first.kind == SourceId::Kind::schedd && each.second.ignored;
                                    }));
  const auto& input = *report.input;
  const auto& groups = input.setup.config->groups;
  const auto index =
      static_cast<std::size_t>(std::ranges::find(groups, group.name, &config::Group::name) - groups.begin());
  std::vector<GroupPlanPtr> plans(groups.size(), std::make_shared<GroupPlan>());
  plans.at(index) = alone;
  const auto decisions = cycle::decide(input, std::move(plans), gate, input.now.instant);
  const auto& decision = decisions.groups[index].entries.front();

  GatedRemoval gated{decision.permitted(), decision.margin};
  reasons.insert(reasons.end(), decision.reasons.begin(), decision.reasons.end());
  std::ranges::transform(reasons, std::back_inserter(gated.causes), cause_from);
  return gated;
}

std::vector<Cause> causes_of_removal(const Case& at, const IdleStreaks& history,
                                     const cycle::Status& report) {
  const auto& policy = at.group.removal;
  const auto theirs = at.python.removal;
  const auto level_after = [&](const IdleStreaks& cycles) {
    return demand::propose_removal(cycles, policy).level;
  };
  if (at.plan.removal.cause == Proposal::Cause::drain) return causes_of_numbers(at);
  if (const auto cause = cause_of_policy(at.group.sizing)) return {*cause};
  if (theirs == level_after(history)) {
    if (auto lowered = removal_after(history, report, at.group, at.plan).causes; !lowered.empty())
      return lowered;
  }

  std::vector<Cause> causes;
  const bool is_configured = theirs == policy.type && !policy.disabled && !policy.track_requests;
  if (is_configured && (level_after(in_the_end(history)) < theirs || at.python.margin > 0)) {
    causes.push_back({"quirk_tracking", "it takes requests_tracking=\"False\" for true",
                      "set removal.track_requests to remove as before"});
  } else if (theirs != level_after(history) && level_after({}) <= theirs &&
             theirs <= level_after(in_the_end(history))) {
    causes.push_back(
        {"history", fmt::format("cycles that we have counted without an idle job: {}", history.no_idle_jobs),
         "expected: removal grows with that count, which each side keeps from its own start"});
    if (theirs == level_after(in_the_end(history)))
      std::ranges::move(removal_after(in_the_end(history), report, at.group, at.plan).causes,
                        std::back_inserter(causes));
  } else if (const auto counts = differing_counts(at.python, at.glidepath); !counts.empty()) {
    causes.push_back(cause_of_counts(at, counts));
  }
  return causes;
}

Cause cause_of_other_ids(const Request& python, const Request& glidepath, bool python_is_3_11,
                         config::CredentialIds scheme) {
  std::string remedy =
      python_is_3_11 ? "give the credential the same subject or content, trust_domain and security_class"
                     : "set the credential's `name` to its absfname or generator in frontend.xml";
  if (python_is_3_11 != (scheme == config::CredentialIds::v3_11))
    remedy = fmt::format("set `credential_ids: {}`", python_is_3_11 ? "3.11" : "3.10");
  return {"other_ids",
          fmt::format("{} there and {} here", fmt::join(python.credentials, " "),
                      fmt::join(glidepath.credentials, " ")),
          remedy +
              ", or the Factory will not count the existing pilots after the switch, and will submit as many "
              "again"};
}

}  // namespace glidepath::compare
