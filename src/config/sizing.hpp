#pragma once

#include "base/classad/expression.hpp"
#include "config/limits.hpp"

namespace glidepath::config {

class Section;

/// Records store a policy's position in this list, so a new one goes last.
NAMED_ENUM(Policy, classic, packing)

NAMED_ENUM(Requirements, obey, ignore)

/// All that the code outside demand/ may know of a policy. demand/policy.hpp has the policies themselves.
struct PolicyTraits {
  Unit unit;
  bool follows_removal_type = false;     // Otherwise it decides for itself what is surplus.
  bool judges_slots = false;             // By `slot_match`, and by Requirements unless told to ignore them.
  bool shares_limits = false;            // Its maximums add up to no more than each running_glideins_total.
  bool follows_tiers = false;            // And it leaves to other such groups the jobs that they provide for.
  bool sends_probes = false;             // It asks for one pilot at a time where pilots do not join.
  bool trusts_entry_name = false;        // A pilot is an entry's by name, whatever its GLIDEIN_Schedd.
  std::string_view unlike_glideinwms{};  // For `compare`. Empty if it gives the same numbers.

  // The attributes that it reads beyond those that every policy needs, with spaces between.
  std::string_view of_jobs{}, of_slots{}, of_entries{};
};

/// How a group sizes its requests.
struct Sizing {
  /// What a policy reads of each kind of ad. Queries fetch these, and records keep them.
  struct Attributes {
    AttributeNames job, slot, entry;
  };

  Policy policy = Policy::packing;
  Expression slot_match = Expression::constant(true);
  double eagerness = 1;  // More buys shorter waits with more waste.
  Requirements requirements = Requirements::obey;

  [[nodiscard]] PolicyTraits traits() const;
  [[nodiscard]] bool evaluates_requirements() const {
    return traits().judges_slots && requirements == Requirements::obey;
  }
  [[nodiscard]] Attributes attributes() const;

  bool operator==(const Sizing& other) const;
};

/// Adds what the top level or a group states to what `sizing` already holds.
void read_sizing(Section& section, Sizing& sizing);

}  // namespace glidepath::config
