#pragma once

#include <functional>
#include <span>
#include <vector>

#include "demand/packing/need.hpp"

namespace glidepath::demand::packing {

/// How the jobs that need room will have changed by the time that a pilot asked for now has joined.
class Forecast {
 public:
  /// Brings the rates up to date; with no `elapsed` time they stand. Adds a kind with no jobs for each ad
  /// that is expected again and has none now.
  Forecast(std::vector<JobKind>& kinds, Seconds elapsed, const LearnedOfGroup& before, LearnedOfGroup& after);

  /// Adds the jobs that are expected, or takes off those that will get the place of one that ends. There is a
  /// need for each kind, in their order.
  ///
  /// `staying` is the share of ending jobs whose place is offered again, and `usable` the share of those
  /// places that a need could take.
  void apply_to(std::span<Need> needs, double staying,
                const std::function<double(const Need&)>& usable) const;

 private:
  struct Stream {
    std::vector<std::size_t> kinds{};  // The most common first.
    Count jobs = 0;
    Count running = 0;
    double arrivals = 0, endings = 0;
    std::vector<std::pair<std::size_t, double>> to_come{};  // Kinds, each with its share of the arrivals.
  };

  static std::map<JobStreamId, Stream> streams_of(std::span<const JobKind> kinds,
                                                  const LearnedOfGroup& before);
  static void share_out_arrivals(Stream& stream, std::span<const Arrivals> usual,
                                 std::vector<JobKind>& kinds);

  std::map<JobStreamId, Stream> streams_;
};

}  // namespace glidepath::demand::packing
