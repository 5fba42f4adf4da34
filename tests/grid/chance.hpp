#pragma once

#include <boost/random/lognormal_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>
#include <random>
#include <vector>

#include "base/count.hpp"

namespace glidepath::testing::grid {

/// Random draws that are the same with every standard library, which its own distributions are not.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : engine_(seed) {}

  /// An independent stream, so that more draws for one purpose do not shift those for another.
  Chance fork() { return Chance(engine_()); }

  bool happens(double odds) { return boost::random::uniform_real_distribution<>()(engine_) < odds; }
  Count between(Count least, Count most) {
    return boost::random::uniform_int_distribution<Count>(least, most)(engine_);
  }
  Count one_of(const std::vector<Count>& values) {
    return values[static_cast<std::size_t>(between(0, std::ssize(values) - 1))];
  }

  /// Log-normal, and at least 1.
  Count around(Count median, double spread) {
    const auto value = boost::random::lognormal_distribution<>(std::log(median), spread)(engine_);
    return std::max<Count>(1, std::llround(value));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace glidepath::testing::grid
