#pragma once

#include "demand/packing/prospects.hpp"

namespace glidepath::demand::packing {

/// Fewer jobs than this are not provided for.
constexpr double least_need = 0.5;

/// One kind of job, and how many of it still need room.
struct Need {
  const JobKind* kind;  // Null once needs have been joined.
  const Prospects* prospects;
  JobSize size = kind->size;
  JobCounts counts = kind->counts;
  double waiting = 0;
  double expected = 0;  // By the forecast.

  /// At each entry that has any, the pilots with a free slot that these jobs can use. The idle limits count
  /// those.
  std::map<std::size_t, Count> idle_pilots{};

  [[nodiscard]] double jobs() const { return waiting + expected; }
};

}  // namespace glidepath::demand::packing
