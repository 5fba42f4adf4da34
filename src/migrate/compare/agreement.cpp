#include "migrate/compare/agreement.hpp"

#include <algorithm>

namespace glidepath::compare {

void Score::add(const Line& line) {
  std::set<std::string> names;
  for (const auto& cause : line.causes) names.insert(cause.name);
  for (const auto& name : names) ++causes[name];
  if (!line.agreement) {
    ++unknown;
    return;
  }
  ++compared;
  same_numbers += line.agreement->numbers ? 1 : 0;
  same_removal += line.agreement->removal ? 1 : 0;
  same_ids += line.agreement->credential_ids ? 1 : 0;
  unexplained += line.unexplained() ? 1 : 0;
}

Score score_of(const Comparison& comparison) {
  Score score;
  for (const auto& each : comparison.lines) score.add(each.second);
  return score;
}

void AgreementOverTime::add(const Comparison& comparison) {
  ++rounds;
  if (comparison.failed()) ++failed_rounds;
  for (const auto& [place, line] : comparison.lines) {
    total.add(line);
    auto& record = records[place];
    record.score.add(line);
    if (!line.agreement) continue;
    record.differing_for = line.agreement->numbers ? 0 : record.differing_for + 1;
    record.longest_difference = std::max(record.longest_difference, record.differing_for);
  }
}

}  // namespace glidepath::compare
