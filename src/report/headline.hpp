#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/overview.hpp"

namespace glidepath::report {

/// Whether pilots are being requested, and what stands in the way.
struct Headline {
  NESTED_NAMED_ENUM(State, starting, asleep, requesting, no_demand, impaired, stopped)

  struct Obstacle {
    std::string_view name;
    Count entries = 0;  // Pairs of a group and an entry.
    std::string detail;
    std::string remedy;
  };

  State state = State::starting;
  std::string summary{};
  Count sent = 0;  // Requests that reach a Factory.
  Count idle_pilots = 0;
  std::vector<Obstacle> obstacles{};  // The widest first.
};

Headline headline_of(const Overview& overview);

/// One kind of problem at one site, over its groups and entries.
struct SickSite {
  std::string site;
  Count entries = 0;
  GroupEntry where;  // The one that has had it longest.
  health::Problem problem;
};

/// The gravest kind first. Without `not_sent`, which is our problem and is in the headline.
std::vector<SickSite> sick_sites(const health::Problems& problems);

}  // namespace glidepath::report
