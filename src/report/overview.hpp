#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cycle/status.hpp"
#include "report/observations.hpp"

/// The status, arranged as an operator reads it. Its JSON and its metrics are both rendered from this.
/// It points into the status and the observations that it was made from.
namespace glidepath::report {

NAMED_ENUM(SourceState, waiting, ok, failing)
enum class Authentication : std::uint8_t { idtokens, ssl };

/// To an operator, reading a Factory collector and publishing to it are one source.
struct SourceView {
  SourceId id;
  const Failure* failure;
  int failures_in_a_row;
  bool has_answered;
  bool ignored;
  std::optional<Duration> took;

  [[nodiscard]] SourceState state() const;
};

struct CredentialView {
  Expiries::Id id;
  Result<Validity> validity;
  UnixTime checked;
  std::vector<SourceId> refused_by;  // The sources that take no token from its folder.
};

struct EntryView {
  const EntryDecision* decision;
  Removal removal;  // What stands at the Factory now.
  std::vector<health::Problem> problems;
  UnixTime as_of;
};

struct GroupView {
  const GroupDecision* decision;
  std::vector<EntryView> entries{};
  std::vector<EntryView> old_entries{};  // As last known, at Factories that are failing.
  std::vector<std::string> failing_factories{};

  RequestTotals sent{};
  RequestTotals old_sent{};
  Count not_sent = 0;
  Count proposed = 0;
  Count permitted = 0;
  std::map<Reason::Kind, Count> reasons{};
  std::optional<PilotCounts> pilots{};  // Summed over the entries where a Factory gives a count.

  [[nodiscard]] const std::string& name() const { return decision->group->name; }

  /// A figure of the plan, which means nothing while the group is blind.
  [[nodiscard]] std::optional<Count> seen(Count figure) const;

  /// Unknown too while a Factory is failing, since its entries may match them.
  [[nodiscard]] std::optional<Count> unmatched_jobs() const;
};

struct Overview {
  Overview(const cycle::Status& of, const Observations& observed);

  const cycle::Status& status;
  const Observations& observations;
  std::vector<SourceView> sources;
  std::vector<CredentialView> credentials;
  std::vector<GroupView> groups;
  health::Problems problems;  // Also those at entries that are no longer selected.

  [[nodiscard]] std::string_view role() const;
};

std::vector<std::string> failing_factories(const config::Group& group, const Snapshot& snapshot);

std::string_view name_of(Authentication method);

}  // namespace glidepath::report
