#include "report/jobs/unjudged.hpp"

#include <algorithm>

#include "base/classad/evaluator.hpp"
#include "demand/matchmaking/clauses.hpp"

namespace glidepath::report {

std::string_view UnjudgedJobs::why(const JobShape& shape, std::uint32_t lot) {
  if (lot >= shape.ads.size())
    return "their Requirements cannot be read, and they have waited ten minutes; see `condor_q "
           "-better-analyze`";
  const auto [known, is_new] = known_.try_emplace(shape.ads[lot].ad.get(), true);
  if (is_new && steps_left_ > 0) known->second = can_be_evaluated(*known->first);
  if (known->second) return {};
  return "their Requirements cannot be evaluated here, and they have waited ten minutes; see `condor_q "
         "-better-analyze`";
}

/// Nothing is unknown of a slot that has no attribute, so a clause that is unknown there is itself the cause.
/// One job gets no more work than one clause may take, so that a few costly ones do not hide the others.
bool UnjudgedJobs::can_be_evaluated(const RawAd& job) {
  static const RawAd bare_slot;
  Party own{&job};
  Party slot{&bare_slot};
  const bool can = std::ranges::all_of(demand::clauses_of(job), [&](const RawAttribute* clause) {
    return own.steps > most_steps_in_a_clause || evaluate(*clause, own, slot, now_);
  });
  steps_left_ -= own.steps;
  return can;
}

}  // namespace glidepath::report
