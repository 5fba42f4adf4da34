#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/count.hpp"

namespace glidepath::demand {

/// One submit file can make thousands of unlike jobs that run nowhere. Once so many entries have been looked
/// at for their causes, further jobs get only a general one.
constexpr Count most_entries_explained = 20'000;

/// Sums up what stops some jobs at each of many entries.
class CauseTally {
 public:
  void add(std::string_view cause, std::string_view entry);

  /// Such as "X at A, B and 7 more; Y at C". Of many causes it gives the most common, and the rarest, which
  /// is often where the jobs came nearest.
  [[nodiscard]] std::string text() const;

 private:
  struct Entries {
    Count count = 0;
    std::vector<std::string> first;
  };

  std::map<std::string, Entries, std::less<>> causes_;
};

/// In backquotes, and cut short if it is long.
std::string quoted_clause(std::string_view clause);

/// Such as "`HAS_MATLAB` does not hold".
std::string does_not_hold(std::string_view clause);

}  // namespace glidepath::demand
