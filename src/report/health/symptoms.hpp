#pragma once

#include "model/decision.hpp"
#include "report/health/problem.hpp"

namespace glidepath::health {

/// What one cycle shows of one kind of problem.
struct Symptom {
  enum class State : std::uint8_t {
    absent,
    paused,  // Absent, as it often is between two sightings.
    faint,   // Enough to carry an episode on, but not to begin one.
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
struct Sighting {
  const EntryPlan& plan;
  const ClientStatus& client;
  std::optional<Count> slots;  // In the pool, if that is known.
  bool more_pilots_run;        // Than by the Factory's count before.
  bool packs;
};

Symptoms symptoms_of(const Sighting& seen);

/// At an entry whose request cannot be sent.
Symptom not_sent(const EntryDecision& decision);

/// At an entry that gets no request, where the Factory's count is no longer kept up to date.
Symptom stranded(const GroupEntry& where, const PilotCounts& last_count, std::optional<Count> slots);

}  // namespace glidepath::health
