#include "report/accounting/usage.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

namespace glidepath::accounting {

Use& Use::operator+=(const Use& more) {
  for (const auto figure : figures_of_use) this->*figure += more.*figure;
  return *this;
}

Use Use::times(double seconds) const {
  auto product = *this;
  for (const auto figure : figures_of_use) product.*figure *= seconds;
  return product;
}

Use total_of(const UsageRows& rows) {
  Use total;
  for (const auto& use : rows | std::views::values) total += use;
  return total;
}

void fold_smallest(UsageRows& rows, std::size_t most) {
  if (rows.size() <= most) return;
  const auto folded = [](const UsageKey& key) {
    return key.site.empty() ? UsageKey{key.group, {}, other_names}
                            : UsageKey{key.group, other_names, key.account};
  };
  std::vector<UsageRows::iterator> named;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    if (row->first != folded(row->first)) named.push_back(row);
  }
  // A job with a GPU takes few cores, and is no small job.
  constexpr double cores_of_a_gpu = 32;
  std::ranges::stable_sort(named, std::greater{}, [](auto row) {
    return row->second.cores() + cores_of_a_gpu * row->second.gpus();
  });
  for (const auto row : named | std::views::drop(most)) {
    rows[folded(row->first)] += row->second;
    rows.erase(row);
  }
}

Usage& Usage::operator+=(const Usage& more) {
  known_seconds += more.known_seconds;
  gpus_known_seconds += more.gpus_known_seconds;
  absent_known_seconds += more.absent_known_seconds;
  for (const auto& [key, use] : more.core_seconds) core_seconds[key] += use;
  for (const auto& [group, each] : more.waits) waits[group] += each;
  return *this;
}

}  // namespace glidepath::accounting
