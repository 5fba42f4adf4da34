#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "demand/matchmaking/stated_slots.hpp"
#include "demand/packing/entry_supply.hpp"

namespace glidepath::demand::packing {

/// Whether a new pilot at one entry would run a kind of job.
struct Prospect {
  /// Each is more hopeful than the one before. Where the entry's ad says no too, there is no prospect at all.
  enum class Outlook : std::uint8_t {
    refused,   // None of several recent pilots would have.
    doubtful,  // None of its pilots would have, but they were few, long ago, or smaller than its ad states.
    untried,   // None has been seen, and other entries are likelier.
    expected,
  };

  std::uint32_t entry = 0;
  Outlook outlook = Outlook::expected;
  std::uint8_t variant = 0;  // The most common one that would.
  float chance = 1;

  [[nodiscard]] bool is_expected() const { return outlook == Outlook::expected; }
  auto operator<=>(const Prospect&) const = default;
};
using Prospects = std::vector<Prospect>;

/// Judges new pilots by the entries' templates, and by their ads where they have none.
class PilotJudge {
 public:
  PilotJudge(std::span<const EntrySupply> entries, StatedSlots& stated, UnixTime now);

  /// Kinds with equal prospects get the same object, which lasts as long as this one.
  const Prospects& prospects_at(const EntrySet& entries, const JobKind& kind);
  const Prospects& prospects_of(const JobKind& kind) { return prospects_at(*kind.entries, kind); }
  const Prospects& keep(Prospects prospects) { return *distinct_.insert(std::move(prospects)).first; }

  /// Lets those objects outlast this one.
  std::set<Prospects> release() && { return std::move(distinct_); }

  /// The clause by which the entry's usual pilot and the job do not accept each other, if there is one.
  std::optional<std::string_view> failing_clause(const JobKind& kind, std::size_t entry);

  /// For each entry that the job matches, all that keeps it off the pilots that come nearest to running it.
  /// Empty where they may.
  std::vector<std::vector<Hindrance>> refusals_of(const JobKind& kind);

 private:
  struct Verdicts {
    const EntrySet* entries;
    const StatedSlots::Answers* of_ads;
    const Matchmaker::Answers* of_templates;

    auto operator<=>(const Verdicts&) const = default;
  };

  std::vector<Hindrance> refusals_by(const JobKind& kind, std::size_t entry, std::size_t variant);
  [[nodiscard]] JobSize rounded_to_a_pilots(JobSize size) const;
  [[nodiscard]] std::optional<Prospect> prospect_at(std::size_t entry, const JobSize& size,
                                                    const Verdicts& verdicts) const;
  void weigh_unseen_entries(Prospects& prospects, const Verdicts& verdicts) const;

  std::span<const EntrySupply> entries_;
  StatedSlots& stated_;
  UnixTime now_;
  std::vector<std::vector<std::size_t>> places_;  // Of each entry's variants, with the matchmaker.
  std::optional<Matchmaker> matchmaker_;
  std::set<double> memories_, disks_;  // That any pilot has.
  std::map<std::pair<Verdicts, JobSize>, const Prospects*> known_;
  std::set<Prospects> distinct_;
};

}  // namespace glidepath::demand::packing
