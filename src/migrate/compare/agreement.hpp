#pragma once

#include <map>
#include <string>

#include "migrate/compare/comparison.hpp"

namespace glidepath::compare {

/// How many lines came out which way.
struct Score {
  Count compared = 0;  // Those with both sides known. The next four are among them.
  Count same_numbers = 0;
  Count same_removal = 0;
  Count same_ids = 0;
  Count unexplained = 0;
  Count unknown = 0;
  std::map<std::string, Count> causes{};

  void add(const Line& line);
};

Score score_of(const Comparison& comparison);

/// Agreement over time.
struct AgreementOverTime {
  struct Record {
    Score score;
    Count differing_for = 0;  // Rounds in a row with other numbers, up to the latest that was known.
    Count longest_difference = 0;
  };

  Count rounds = 0;
  Count failed_rounds = 0;
  Score total;
  std::map<GroupEntry, Record> records;

  void add(const Comparison& comparison);
};

}  // namespace glidepath::compare
