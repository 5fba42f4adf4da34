#pragma once

#include <boost/dynamic_bitset.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/classad/raw_ad.hpp"

namespace glidepath::demand {

enum class Answer : std::uint8_t { no, unknown, yes };

/// A job as the negotiator sees it.
struct WrittenJob {
  const RawAd* ad = nullptr;                      // Null if it was not read.
  const AttributeNames* read_by_start = nullptr;  // What was asked for, beyond what it reads itself.

  /// Its requests are numbers, so the caller compares them with a slot's room, and HTCondor's own clauses for
  /// that can be left out. Jobs that differ only in size then cost no more than one.
  bool has_plain_size = false;

  auto operator<=>(const WrittenJob&) const = default;
};

/// Says whether jobs and slots accept each other, by the Requirements of both.
///
/// Each Requirements is cut into clauses at its `&&`s. A clause is evaluated once for each combination of the
/// attributes that it can reach, however many jobs and slots have that. docs/reference/matchmaking.md has the
/// limits on the work.
class Matchmaker {
 public:
  struct Slot {
    const RawAd* ad;          // Must outlive the matchmaker, as each job's must.
    bool is_partial = false;  // What it lacks is unknown, and not undefined.
  };

  /// One bit for each slot.
  struct Answers {
    boost::dynamic_bitset<> no, unknown;
    boost::dynamic_bitset<> less_likely;  // Unknown by a clause that some other slot is known to meet.

    [[nodiscard]] Answer operator[](std::size_t slot) const {
      return no[slot] ? Answer::no : unknown[slot] ? Answer::unknown : Answer::yes;
    }
  };

  struct FailedClause {
    const RawAttribute* clause;
    bool is_the_jobs;
    std::string values;  // That it read, on both sides.
  };

  Matchmaker(const std::vector<Slot>& slots, UnixTime now);
  Matchmaker(Matchmaker&&) noexcept;
  Matchmaker& operator=(Matchmaker&&) noexcept;
  ~Matchmaker();

  Answer judge(const WrittenJob& job, std::size_t slot);

  /// Jobs that no slot can tell apart get the same object.
  const Answers& judge_all(const WrittenJob& job);

  /// The first clause that says no, if any does.
  std::optional<std::string_view> failing_clause(const WrittenJob& job, std::size_t slot);

  /// All that do, the job's first.
  std::vector<FailedClause> failing_clauses(const WrittenJob& job, std::size_t slot);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace glidepath::demand
