#include "report/overview.hpp"

#include <algorithm>
#include <array>

#include "report/health/symptoms.hpp"

namespace glidepath::report {
namespace {

using health::ProblemKind;
using Kind = SourceId::Kind;

std::vector<SourceView> sources_of(const cycle::Status& status) {
  std::vector<SourceView> views;
  for (const auto& [id, source] : status.sources) {
    if (id.kind == Kind::publishing) continue;
    const auto publishing = status.sources.find({Kind::publishing, id.name});
    const bool reads = id.kind == Kind::factory && source.failure() == nullptr;
    const auto& worse = reads && publishing != status.sources.end() ? publishing->second : source;
    const auto took = status.timing.answers.find(id);
    views.push_back(
        {.id = id,
         .failure = worse.failure(),
         .failures_in_a_row = worse.failures_in_a_row,
         .has_answered = source.proof() != nullptr,
         .ignored = source.ignored,
         .took = took == status.timing.answers.end() ? std::nullopt : std::optional(took->second)});
  }
  return views;
}

bool refuses(const SourceView& source, const Path& token_file, const config::Config& config) {
  using enum Failure::Kind;
  if (source.failure == nullptr ||
      (source.failure->kind != authentication && source.failure->kind != authorisation))
    return false;
  const auto factory = std::ranges::find(config.factories, source.id.name, &config::Factory::collector);
  const bool is_factory = source.id.kind == Kind::factory && factory != config.factories.end();
  return (is_factory ? factory->token_dir : config.pool.token_dir) / token_file.filename() == token_file;
}

/// Every publish looks at all of them, so the latest look says it all. It grows old while none succeeds.
std::vector<CredentialView> credentials_of(const cycle::Status& status,
                                           const std::vector<SourceView>& sources) {
  const auto looked_at = [](const auto& each) { return each.second->expiries.time(); };
  const auto latest = std::ranges::max_element(status.publish_results, {}, looked_at);
  if (latest == status.publish_results.end()) return {};
  std::vector<CredentialView> views;
  for (const auto& [id, validity] : latest->second->expiries.all()) {
    auto& view = views.emplace_back(id, validity, looked_at(*latest));
    if (validity && validity->ends_within({}, status.now.unix_time))
      view.validity = fail("it expired at {}", format_time(*validity->expires));
    for (const auto& source : sources) {
      if (refuses(source, id.name, *status.config)) view.refused_by.push_back(source.id);
    }
  }
  return views;
}

/// The status knows that a request cannot be sent a moment before its cycle is observed, and this problem
/// holds at once. So it is taken from the decision.
void update_not_sent(const cycle::Status& status, health::Problems& problems) {
  for (const auto& group : status.decisions->groups) {
    for (const auto& decision : group.entries) {
      const GroupEntry where{group.group->name, decision.id()};
      auto symptom = health::not_sent(decision);
      const bool present = symptom.state == health::Symptom::State::present;
      if (symptom.state == health::Symptom::State::unknown || (!present && !problems.contains(where)))
        continue;
      auto& at_entry = problems[where];
      at_entry.site = site_of(*decision.plan->entry);
      auto since = status.input->now.unix_time;
      if (const auto known =
              std::ranges::find(at_entry.problems, ProblemKind::not_sent, &health::Problem::kind);
          known != at_entry.problems.end()) {
        since = known->since;
        at_entry.problems.erase(known);
      }
      if (present)
        at_entry.problems.push_back(
            {ProblemKind::not_sent, since, std::move(symptom.detail), std::move(symptom.remedy)});
    }
  }
  std::erase_if(problems, [](const auto& each) { return each.second.problems.empty(); });
}

std::vector<health::Problem> problems_at(const health::Problems& problems, const GroupEntry& where) {
  const auto found = problems.find(where);
  return found == problems.end() ? std::vector<health::Problem>{} : found->second.problems;
}

void add_pilots(std::optional<PilotCounts>& sum, const PilotCounts& more) {
  if (!sum) sum.emplace();
  sum->idle += more.idle;
  sum->running += more.running;
  if (more.held) sum->held = sum->held.value_or(0) + *more.held;
}

void add_entry(GroupView& group, const EntryDecision& entry, const Overview& overview) {
  const auto& status = overview.status;
  const bool stands =
      entry.removal_sent() != Removal::no && !status.revoked && entry.permit->expires() > status.now.instant;
  group.entries.push_back({&entry, stands ? entry.permitted() : Removal::no,
                           problems_at(overview.problems, {group.name(), entry.id()}),
                           status.input->now.unix_time});
  group.sent.add(entry);
  group.not_sent += entry.not_sent ? 1 : 0;
  group.proposed += entry.plan->removal.level != Removal::no ? 1 : 0;
  group.permitted += stands ? 1 : 0;
  for (const auto& reason : entry.reasons) ++group.reasons[reason.kind];
  if (entry.plan->pilots) add_pilots(group.pilots, *entry.plan->pilots);
}

void add_old_entries(GroupView& group, const std::string& collector, const Overview& overview) {
  const auto last = overview.observations.last_answers.find(collector);
  const auto at_collector = [&](const EntryDecision& entry) { return entry.id().collector == collector; };
  // A group that failed to plan keeps its entries.
  if (last == overview.observations.last_answers.end() ||
      std::ranges::any_of(group.decision->entries, at_collector))
    return;
  for (const auto& then : last->second.decisions->groups) {
    if (then.group->name != group.name()) continue;
    for (const auto& entry : then.entries | std::views::filter(at_collector)) {
      group.old_entries.push_back({&entry, Removal::no,
                                   problems_at(overview.problems, {group.name(), entry.id()}),
                                   last->second.time});
      group.old_sent.add(entry);
    }
  }
}

}  // namespace

SourceState SourceView::state() const {
  if (failure != nullptr) return SourceState::failing;
  return has_answered ? SourceState::ok : SourceState::waiting;
}

std::optional<Count> GroupView::seen(Count figure) const {
  return decision->plan->visibility == Visibility::blind ? std::nullopt : std::optional(figure);
}

std::optional<Count> GroupView::unmatched_jobs() const {
  return failing_factories.empty() ? seen(decision->plan->jobs.unmatched_idle) : std::nullopt;
}

Overview::Overview(const cycle::Status& of, const Observations& observed)
    : status(of),
      observations(observed),
      sources(sources_of(of)),
      credentials(credentials_of(of, sources)),
      problems(observed.problems) {
  if (!status.decisions) return;
  if (!status.input->asleep) update_not_sent(status, problems);
  for (const auto& decision : status.decisions->groups) {
    GroupView group{.decision = &decision,
                    .failing_factories = failing_factories(*decision.group, status.input->snapshot)};
    for (const auto& entry : decision.entries) add_entry(group, entry, *this);
    for (const auto& collector : group.failing_factories) add_old_entries(group, collector, *this);
    groups.push_back(std::move(group));
  }
}

std::string_view Overview::role() const {
  if (!status.config->standby) return "primary";
  return status.asleep ? "standby_asleep" : "standby_active";
}

std::vector<std::string> failing_factories(const config::Group& group, const Snapshot& snapshot) {
  std::vector<std::string> failing;
  std::ranges::copy_if(group.factories, std::back_inserter(failing),
                       [&](const std::string& collector) { return !snapshot.factories.contains(collector); });
  return failing;
}

std::string_view name_of(Authentication method) { return method == Authentication::ssl ? "SSL" : "IDTOKENS"; }

}  // namespace glidepath::report
