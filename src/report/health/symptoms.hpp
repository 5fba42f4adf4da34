#pragma once

#include "cycle/cycle.hpp"
#include "report/health/problem.hpp"

namespace glidepath::health {

/// What one cycle shows of one kind of problem.
struct Symptom {
  enum class State : std::uint8_t {
    absent,
    intermittent,  // Not seen now, but it often comes back, so an episode ends only after a while.
    weak,          // Enough to keep an episode going, but not to begin one.
    present,
    unknown,
  };

  State state = State::absent;
  std::string detail{};
  std::string remedy{};
};

/// A kind that is left out is absent.
using Symptoms = std::map<ProblemKind, Symptom>;

/// What one cycle shows of an entry that gets a request.
struct EntryFacts {
  const cycle::CycleInput& input;
  const config::Group& group;
  const EntryPlan& plan;
  PilotsAsked asked;
  const ClientStatus& client;
  std::optional<Count> slots;  // The group's slots from this entry. Unknown while the pool collector fails.
  bool running_count_rose;     // Since the Factory's previous count.
  bool pilot_joined;           // The pool, since the last cycle.
  bool factory_knows_us;       // It has acknowledged some request of ours, at any entry.
  bool ignored_for_long;  // So `not_submitted` needs its words. Until then it is usual, and they are dear.
};

Symptoms symptoms_of(const EntryFacts& seen);

/// One of those.
Symptom not_submitted(const EntryFacts& seen);

/// At an entry whose request cannot be sent.
Symptom not_sent(const EntryDecision& decision);

/// At an entry that gets no request, where the Factory's count is no longer kept up to date.
Symptom stranded(const GroupEntry& where, const PilotCounts& last_count, std::optional<Count> slots);

}  // namespace glidepath::health
