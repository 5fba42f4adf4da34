#pragma once

#include <optional>
#include <string>
#include <vector>

#include "condor/ad_source.hpp"

/// Two ways to find the ads that make a tool crash, stall or print too much.
namespace glidepath::condor {

/// Ads that a tool can read, except for these attributes.
struct Culprits {
  AttributeNames attributes;
  std::vector<AdId> ids;  // Sorted.
};

/// A survey: has the tool print the ads' expressions unevaluated, and then tries those that look unsafe. That
/// finds any number of ads at once, but only if they can be fetched at all.
Task<SourceResult<std::vector<Culprits>>> find_culprits(Session session, AdSource source, std::string among);

/// Reads ever smaller ranges of ads, until one ad fails by itself. That is slow, but finds every kind.
class Bisection {
 public:
  /// Goes on from where it last ran out of time.
  Task<std::vector<Culprits>> run(Session session, AdSource source, std::string among);
  [[nodiscard]] bool is_under_way() const { return !ranges_.empty(); }

  /// Its last run settled no range, so the daemon is too slow for it.
  [[nodiscard]] bool is_stuck() const { return is_under_way() && !advanced_; }

 private:
  struct Range {
    std::size_t begin, end;
  };

  void split(Range range, int halvings);

  std::vector<AdId> ids_;
  std::vector<Range> ranges_;  // Those that are still to be read.
  bool advanced_ = false;
};

}  // namespace glidepath::condor
