#include "report/accounting/waits.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace glidepath::accounting {

Count rounded_wait(Count seconds) {
  constexpr std::array<Count, 15> steps{1,   2,    5,    10,   30,    60,    120,  300,
                                        600, 1800, 3600, 7200, 21600, 43200, 86400};
  const auto step = *std::prev(std::ranges::upper_bound(steps, std::max<Count>(seconds / 8, 1)));
  return (seconds + step - 1) / step * step;
}

void Waits::add_start(std::optional<Count> waited) {
  ++started;
  if (!waited) return;
  waited_seconds += *waited;
  ++by_length[rounded_wait(*waited)];
}

Waits& Waits::operator+=(const Waits& more) {
  known_seconds += more.known_seconds;
  partial_seconds += more.partial_seconds;
  idle_job_seconds += more.idle_job_seconds;
  started += more.started;
  waited_seconds += more.waited_seconds;
  for (const auto& [length, jobs] : more.by_length) by_length[length] += jobs;
  return *this;
}

Count Waits::measured() const { return measured_up_to(std::numeric_limits<Count>::max()); }

Count Waits::measured_up_to(Count seconds) const {
  Count all = 0;
  for (const auto& [length, jobs] : by_length) all += length <= seconds ? jobs : 0;
  return all;
}

std::optional<double> Waits::mean() const {
  if (measured() <= 0) return std::nullopt;
  return static_cast<double>(waited_seconds) / static_cast<double>(measured());
}

std::optional<Count> Waits::percentile(Count percent) const {
  auto rank = (measured() * percent + 99) / 100;
  for (const auto& [length, jobs] : by_length) {
    rank -= jobs;
    if (rank <= 0) return length;
  }
  return std::nullopt;
}

}  // namespace glidepath::accounting
