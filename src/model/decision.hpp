#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "model/permit.hpp"
#include "model/pilot_ids.hpp"
#include "model/plan.hpp"
#include "model/reason.hpp"
#include "model/source.hpp"
#include "model/tier_standing.hpp"

namespace glidepath {

struct Ledger;

/// The `Web*` values of a group's requests.
struct WebAddress {
  std::string url, group_url, descript_file, descript_sign, group_descript_file, group_descript_sign;

  bool operator==(const WebAddress&) const = default;
};

/// By group name.
using Manifest = std::map<std::string, WebAddress>;

using ManifestPtr = std::shared_ptr<const Manifest>;

/// The pilots to keep queued, and to allow in all.
struct PilotsAsked {
  Count idle = 0;
  Count max = 0;

  PilotsAsked& operator+=(const PilotsAsked& more) { return *this = {idle + more.idle, max + more.max}; }
};

/// What one group asks of one entry: what was proposed, what the gate permitted, and whether it was sent.
struct EntryDecision {
  explicit EntryDecision(const EntryPlan& planned);

  const EntryPlan* plan;  // Held by the group's decision.
  Count idle;             // Never more than `max`.
  Count max;
  std::optional<Permit> permit;
  Count margin;
  std::optional<Permit> purge;          // Of the queued pilots that carry the submit token, needed or not.
  std::vector<Reason> reasons;          // Beyond those that close the whole gate.
  std::optional<std::string> not_sent;  // Why no request goes out, if none does.
  bool is_capped = false;               // By a tier, so the shares of all credentials must stay within `max`.
  bool awaits_ledger = false;  // It asks for less than was planned, until the ledger has stored that.

  [[nodiscard]] const EntryId& id() const { return plan->entry->id; }
  [[nodiscard]] Removal permitted() const { return permit ? permit->level() : Removal::no; }
  [[nodiscard]] bool asks_under_a_cap() const { return is_capped && idle > 0; }

  // What reaches the Factory.
  [[nodiscard]] PilotsAsked sent() const { return not_sent ? PilotsAsked{} : PilotsAsked{idle, max}; }
  [[nodiscard]] Removal removal_sent() const { return not_sent ? Removal::no : permitted(); }
};

/// What the requests that are sent add up to.
struct RequestTotals {
  Count idle = 0;
  Count max = 0;
  Count removing = 0;
};

struct GroupDecision {
  GroupDecision(const config::Group& of, GroupPlanPtr planned);

  const config::Group* group;  // Held by the configuration in Decisions.
  GroupPlanPtr plan;
  std::vector<EntryDecision> entries;  // One for each of the plan's.
};

/// All that one cycle decided.
struct Decisions {
  config::ConfigPtr config;
  ManifestPtr manifest{};
  std::vector<GroupDecision> groups{};
  std::shared_ptr<const KnownIds> ids = std::make_shared<KnownIds>();  // For publishing alone.
  Warnings warnings{};                     // About several groups. Each plan has its own.
  std::vector<TierStanding> tiers{};       // One for each of the configuration's.
  std::shared_ptr<const Ledger> ledger{};  // With these requests. Null if there never was a tier.

  [[nodiscard]] RequestTotals totals() const;

  /// Notes the requests that could not be made, which only publishing finds out.
  void mark_not_sent(const SkippedEntries& skipped);
};
using DecisionsPtr = std::shared_ptr<const Decisions>;

}  // namespace glidepath
