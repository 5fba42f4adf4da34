#include "simulation/status_oracle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

namespace glidepath::simulation {
namespace {

const std::array<std::string, 2> clients{"vo.main", "vo.other"};

std::string at(std::string_view what, const Site& site, const std::string& client) {
  return fmt::format("{} {}@{}", what, site.entry, client);
}

Pilots pilots_of(const Site& site, const std::string& client) {
  const auto found = site.pilots.find(client);
  return found == site.pilots.end() ? Pilots{} : found->second;
}

/// Nobody can tell a dead pilot's ad from a live one's.
Count slots_of(const Site& site, const Pilots& pilots) {
  return site.pilots_hidden ? 0 : pilots.running + pilots.dead;
}

Count jobs_of(const Schedd& schedd) { return schedd.jobs + (schedd.has_odd_job ? 1 : 0); }

bool answers(const Daemon& daemon) { return daemon.fault == Fault::none || daemon.fault == Fault::slow; }

}  // namespace

// A slow source's previous answer stands until its deadline, and a daemon's ad is a turn old.
Duration StatusOracle::oldest_answer() const {
  return settings_.interval + 2 * settings_.query_timeout + Model::report_interval;
}

// The next cycle must read it, and its publish may wait for another.
Duration StatusOracle::notice() const {
  return oldest_answer() + settings_.interval + settings_.query_timeout;
}

// ---- What is true

bool StatusOracle::is_used(const Site& site) const {
  return site.collector == 0 || service_.uses_second_factory;
}

Count StatusOracle::asked_of(const Site& site, const std::string& client) const {
  Count asked = 0;
  for (const auto* request : model_.requests_at(model_.factories[site.collector])) {
    if (request->text("ReqGlidein") == site.entry && request->text("ClientName") == client)
      asked += (*request)["ReqIdleGlideins"].integer().value();
  }
  return asked;
}

void StatusOracle::note_useless(const Site& site, const std::string& client) {
  const auto pilots = pilots_of(site, client);
  const bool never_starts = pilots.waiting + pilots.queued > 0 && pilots.running == 0;
  const bool is_watched = service_.running && !service_.disturbed;
  if (is_watched && (never_starts || model_.factories_refuse_us)) {
    useless_since_.try_emplace(at("", site, client), now());
  } else {
    useless_since_.erase(at("", site, client));
  }
}

bool StatusOracle::delivers(const Site& site, const std::string& client) const {
  const auto useless = useless_since_.find(at("", site, client));
  return useless == useless_since_.end() || now() - useless->second <= settings_.patience;
}

void StatusOracle::look() {
  auto& counts = moments_.emplace_back(now()).counts;
  for (const auto& schedd : model_.schedds) {
    counts["jobs " + schedd.name] = jobs_of(schedd);
    for (const auto& site : model_.sites)
      counts[site.entry + " " + schedd.name] = schedd.curbed || site.memory_is_text ? 0 : jobs_of(schedd);
  }
  for (const auto& site : model_.sites) {
    for (const auto& client : clients) note_useless(site, client);
    for (const auto& [client, pilots] : site.pilots) {
      counts[at("slots", site, client)] = slots_of(site, pilots);
      if (!is_used(site)) continue;
      counts[at("queued", site, client)] = pilots.waiting + pilots.queued;
      counts[at("running", site, client)] = pilots.running + (site.fails_pilots ? 1 : 0);
      counts[at("held", site, client)] = pilots.held;
    }
  }
}

/// Every job of the model could run at every site.
std::optional<std::string> StatusOracle::why_unserved() const {
  Count free_slots = 0;
  bool pilots_come = false;
  for (const auto& site : model_.sites) {
    for (const auto& client : clients) {
      const auto pilots = pilots_of(site, client);
      if (!site.busy) free_slots += slots_of(site, pilots);
      pilots_come |= delivers(site, client) && asked_of(site, client) + pilots.waiting + pilots.queued > 0;
    }
  }
  Count jobs = 0;
  for (const auto& schedd : model_.schedds) {
    jobs += schedd.jobs;
    if (schedd.jobs > free_slots && (!answers(schedd) || !schedd.listed || schedd.curbed))
      return fmt::format("no pilot can be asked for the {} jobs of {}", schedd.jobs, schedd.name);
  }
  if (jobs <= free_slots || pilots_come) return std::nullopt;
  return fmt::format("{} jobs have {} free slots, and no pilot is coming", jobs, free_slots);
}

StatusOracle::Range StatusOracle::range_of(const std::string& name) const {
  Range range{std::numeric_limits<Count>::max(), 0};
  for (const auto& [time, counts] : moments_) {
    const auto found = counts.find(name);
    const auto count = found == counts.end() ? 0 : found->second;
    range = {std::min(range.least, count), std::max(range.most, count)};
  }
  return range;
}

StatusOracle::Range StatusOracle::sum_over_schedds(const std::string& what) const {
  Range sum;
  for (const auto& schedd : model_.schedds) sum += range_of(what + " " + schedd.name);
  return sum;
}

StatusOracle::Range StatusOracle::sum_over_sites(const std::string& what, const std::string& client) const {
  Range sum;
  for (const auto& site : model_.sites) sum += range_of(at(what, site, client));
  return sum;
}

// ---- What is shown

void StatusOracle::expect(const std::string& figure, std::optional<Count> shown, bool is_lower_bound,
                          Range truth) {
  if (!shown) return;
  if (!is_lower_bound && truth.least == truth.most) ++exact_figures_judged_;
  if (*shown <= truth.most && (is_lower_bound || *shown >= truth.least)) return;
  throw Violation(fmt::format("the status shows {} {} {}, and there were {} to {}",
                              is_lower_bound ? "at least" : "exactly", *shown, figure, truth.least,
                              truth.most));
}

void StatusOracle::expect_only_briefly(const std::string& falsehood, bool is_shown,
                                       const std::string& detail) {
  if (!is_shown) return;
  const auto since = shown_since_.try_emplace(falsehood, now()).first->second;
  still_shown_[falsehood] = since;
  if (now() - since > notice())
    throw Violation(fmt::format("for {} the status has shown {}, though {}", format_duration(now() - since),
                                falsehood, detail));
}

void StatusOracle::judge_row(const report::GroupReport& group, const report::EntryReport& row) {
  const auto client = "vo." + group.name;
  const auto& site = *std::ranges::find(model_.sites, row.entry, &Site::entry);
  const auto expect_here = [&](std::string_view what, std::optional<Count> shown, bool is_lower_bound) {
    expect(at(what, site, client), shown, is_lower_bound, range_of(at(what, site, client)));
  };
  expect(at("jobs", site, client), row.idle_jobs, row.idle_jobs_is_lower_bound, sum_over_schedds(site.entry));
  expect_here("slots", row.slots, group.lower_bounds.slots);
  if (row.pilots) {
    expect_here("queued", row.pilots->idle, false);
    expect_here("running", row.pilots->running, false);
    expect_here("held", row.pilots->held, false);
  }
  const auto standing = asked_of(site, client);
  expect_only_briefly(at("as sent the request to", site, client),
                      row.sent.idle > 0 && row.sent.idle != standing,
                      fmt::format("it asks for {} and the collector has {}", row.sent.idle, standing));
}

void StatusOracle::judge_group(const report::GroupReport& group) {
  const auto client = "vo." + group.name;
  const auto& bounds = group.lower_bounds;
  const auto expect_sum = [&](const std::string& what, std::optional<Count> shown, bool is_lower_bound) {
    expect(fmt::format("{} of {}", what, client), shown, is_lower_bound, sum_over_sites(what, client));
  };
  const auto jobs = sum_over_schedds("jobs");
  expect("jobs of " + client, group.idle_jobs, bounds.jobs, jobs);
  expect("running jobs of " + client, group.running_jobs, bounds.jobs, {});
  expect_sum("slots", group.slots, bounds.slots);
  if (group.pilots) {
    expect_sum("queued", group.pilots->idle, bounds.pilots);
    expect_sum("running", group.pilots->running, bounds.pilots);
    expect_sum("held", group.pilots->held, bounds.pilots);
  }
  // Only an entry that breaks the match leaves any job unmatched, and A and B are always offered.
  const auto matched =
      std::max(sum_over_schedds(model_.sites[0].entry).least, sum_over_schedds(model_.sites[1].entry).least);
  expect("unmatched jobs of " + client, group.unmatched_jobs, bounds.jobs, {0, jobs.most - matched});
  for (const auto& row : group.selected_entries()) judge_row(group, row);
}

void StatusOracle::judge_verdicts(const report::JobsSummary& jobs) {
  Count judged = 0;
  for (const auto& each : jobs.verdicts) judged += each.count;
  if (judged != jobs.count)
    throw Violation(fmt::format("{} jobs wait, and {} have a verdict", jobs.count, judged));
  expect("jobs with a verdict", judged, !jobs.complete, sum_over_schedds("jobs"));
}

void StatusOracle::judge(const report::StatusReport& status) {
  if (std::exchange(cycle_, status.cycle) != status.cycle) {
    while (moments_.size() > 1 && moments_.front().time < last_judged_ - oldest_answer())
      moments_.pop_front();
  }
  last_judged_ = now();
  for (const auto& group : status.groups) judge_group(group);
  if (status.jobs) judge_verdicts(*status.jobs);

  using enum report::RequestsState;
  const bool is_green = status.requests.state == requesting || status.requests.state == no_demand;
  const auto why = why_unserved();
  if (why) ++unserved_moments_judged_;
  expect_only_briefly("a green headline", is_green && why, why.value_or(""));
  shown_since_ = std::exchange(still_shown_, {});
}

}  // namespace glidepath::simulation
