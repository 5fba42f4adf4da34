#pragma once

#include <ranges>

#include "base/json.hpp"
#include "model/decision.hpp"
#include "model/failure.hpp"
#include "model/operator_orders.hpp"
#include "report/ha_report.hpp"
#include "report/health/problem.hpp"
#include "report/jobs/jobs_report.hpp"
#include "report/tier_report.hpp"

/// All that the commands, the page and the metrics say of the service. Each member is a field of the JSON by
/// the same name, and docs/reference/monitoring.md gives its meaning. An empty optional is unknown, or does
/// not apply.
namespace glidepath::report {

NAMED_ENUM(Role, primary, leader, follower)
NAMED_ENUM(RequestsState, starting, asleep, requesting, no_demand, unserved, impaired, stopped)
NAMED_ENUM(ObstacleKind, not_sent, blind, factory_failing, no_entries, schedd_failing, young_collector,
           not_submitted, budget_unknown, second_writer, no_leader, led_by_peer)
NAMED_ENUM(SourceState, waiting, ok, failing)
NAMED_ENUM(Authentication, IDTOKENS, SSL)
NAMED_ENUM(OrderKind, down, drain, drain_all)

struct Obstacle {
  ObstacleKind name;
  Count entry_count;
  std::string detail, remedy;
};

/// Whether the waiting jobs are provided for, and what stands in the way of requests.
struct Headline {
  RequestsState state{};
  std::string summary{};
  Count sent = 0, idle_pilots = 0, obstacle_count = 0;
  std::vector<Obstacle> obstacles{};  // The widest first.
};

struct ReasonReport {
  std::string rule;
  Reason::Kind reason;
  std::string source, detail, remedy;
};

/// The gate's reasons that one remedy mends, as when one wrong token fails a hundred schedds.
struct Cause {
  ReasonReport first;
  Count other_sources;
  bool transient;  // It passes by itself.
};

struct GateReport {
  bool open;
  std::vector<ReasonReport> reasons;
  std::vector<Cause> causes;  // The transient ones last.
};

/// One kind of problem at one site.
struct SickSite {
  std::string site;
  Count entry_count;
  std::string group, entry;  // Where it has lasted longest.
  health::Problem problem;
};

/// To an operator, reading a Factory collector and publishing to it are one source.
struct SourceReport {
  SourceId::Kind kind;
  std::string name;
  SourceState state;
  std::optional<Authentication> authentication;
  std::optional<double> answer_seconds;
  Count failures_in_a_row;
  bool ignored;
  std::optional<Timestamp> ignored_until;
  std::optional<Failure> failure;
  bool hidden;  // A part of our own that is not failing.
};

struct CredentialReport {
  std::string kind, name;
  std::optional<std::string> problem;
  std::vector<std::string> refused_by;  // The sources that take no token from its folder.
  std::optional<Timestamp> issued, expires;
  Timestamp checked;
};

struct OrderReport {
  OrderKind kind;
  std::string scope;
  std::optional<Timestamp> until;
  Omittable<bool> covers_no_entry{};
  Omittable<std::string> reason{};
  Omittable<bool> configured{};
  Omittable<Timestamp> from{};
};

struct EntryRequest {
  Count idle, max;
  Removal removal;  // What stands at the Factory now.
  Count margin;
};

/// Something that shapes a request, in an operator's words.
struct Note {
  std::string name, detail;
};

/// One group at one entry.
struct EntryReport {
  std::string factory, entry, site;
  std::optional<std::string> tier{};
  bool down, draining;
  std::optional<Count> idle_jobs, running_jobs, slots, busy_slots;
  bool idle_jobs_is_lower_bound;
  std::optional<PilotCounts> pilots;
  EntryRequest request;
  PilotsAsked sent;  // Zeros if the request is not sent.
  std::optional<std::string> not_sent;
  std::optional<std::string> not_sent_note{};  // The same, unless one of the problems says it.
  std::vector<health::Problem> problems{};
  std::vector<Note> notes{};
  std::vector<std::string> lacks{}, limits{};
  Removal proposed;
  std::vector<ReasonReport> reasons{};
  Omittable<Timestamp> as_of{};

  [[nodiscard]] bool is_in(const Scope& scope, const std::string& group) const {
    return scope.covers(group, {factory, entry}, site);
  }
};

struct HeldRemovals {
  std::string rule;
  Reason::Kind reason;
  Count count;
  bool routine;
};

struct Removals {
  Count proposed = 0, needed = 0, permitted = 0;
  std::vector<HeldRemovals> held;
};

/// Which of a group's figures count only the part that could be seen.
struct LowerBounds {
  bool jobs, slots;
  bool pilots;  // The sums of the Factories' counts.
  bool requests;
};

/// A count with its field of LowerBounds.
struct Figure {
  std::optional<Count> count;
  bool is_lower_bound = false;
};

struct GroupReport {
  std::string name;
  Visibility view;
  LowerBounds lower_bounds;
  std::optional<Count> idle_jobs, unmatched_jobs, running_jobs, slots;
  std::optional<PilotCounts> pilots{};
  PilotsAsked request{};
  Removals removals{};
  Count entry_count, not_sent_count = 0;
  std::vector<std::string> failing_factories;
  Count old_entry_count = 0;
  PilotsAsked old_request{};
  Omittable<std::vector<EntryReport>> entries{};      // Those it selects, then others with stranded pilots.
  Omittable<std::vector<EntryReport>> old_entries{};  // As last known, at Factories that are failing.

  [[nodiscard]] auto selected_entries() const { return entries.value() | std::views::take(entry_count); }
};

struct Withdrawal {
  std::string factory;
  std::optional<std::string> failure;
};

struct PhaseSeconds {
  std::optional<double> observe, plan, gate, publish;
};

struct SimilarWarnings {
  Count count;
  std::string example;
  Omittable<std::vector<std::size_t>> indexes;
};

struct StatusReport {
  std::string name, version;
  Count pid;
  Role role;
  std::optional<HaReport> ha{};
  std::vector<ReasonReport> second_writers{};
  Timestamp time;
  Count interval_seconds, cycle;
  std::string config_hash;
  std::optional<std::string> reload_error;
  Count dropped_log_lines;
  std::vector<Withdrawal> withdrawing{};
  PhaseSeconds phase_seconds;
  Headline requests{};
  std::optional<JobsSummary> jobs{};
  GateReport gate;
  bool all_sites_seen = false;  // Otherwise a site may have a problem that is not listed.
  Count sick_site_count = 0;
  std::vector<SickSite> sick_sites{};  // The gravest kind of problem first.
  std::vector<SourceReport> sources;
  std::vector<CredentialReport> credentials{};
  std::vector<OrderReport> orders{};
  std::vector<TierReport> tiers{};
  std::vector<GroupReport> groups{};
  Count warning_count;
  std::vector<SimilarWarnings> warning_kinds;  // The rarest first, so that a flood of one hides no other.
  std::vector<std::string> warnings;
};

Json to_json(const StatusReport& status);
Result<StatusReport> status_from_json(const Json& json);

}  // namespace glidepath::report
