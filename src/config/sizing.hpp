#pragma once

#include <cstdint>

#include "base/classad/expression.hpp"

namespace glidepath::config {

class Section;

/// How a group sizes its requests. demand/policy.hpp has the policies themselves.
struct Sizing {
  enum class Policy : std::uint8_t { classic, packing };

  /// What a policy reads of each kind of ad. Queries fetch these, and records keep them.
  struct Attributes {
    AttributeNames job, slot, entry;
  };

  Policy policy = Policy::classic;
  Expression slot_match = Expression::constant(true);
  double eagerness = 1;  // More buys shorter waits with more waste.

  [[nodiscard]] Attributes attributes() const;

  /// Whether the policy removes as `removal.type` says. The others decide for themselves what is surplus.
  [[nodiscard]] bool follows_removal_type() const { return policy == Policy::classic; }

  bool operator==(const Sizing& other) const;
};

/// Adds what the top level or a group states to what `sizing` already holds.
void read_sizing(Section& section, Sizing& sizing);

}  // namespace glidepath::config
