#include "model/ledger.hpp"

#include <algorithm>

namespace glidepath {
namespace {

constexpr UnixTime seconds_in_an_hour = 3600;
constexpr UnixTime seconds_in_a_day = 24 * seconds_in_an_hour;
constexpr std::size_t hourly_buckets = 72;
constexpr std::size_t most_buckets = 500;

}  // namespace

void Account::charge(UnixTime time, double amount, UnixTime boundary) {
  if (amount <= 0) return;
  const auto same_side = [&](UnixTime a, UnixTime b) { return (a < boundary) == (b < boundary); };
  const auto share = [&](UnixTime span, UnixTime a, UnixTime b) {
    return a / span == b / span && same_side(a, b);
  };
  const auto merge_into_next = [&](std::size_t i) {
    buckets[i + 1].amount += buckets[i].amount;
    buckets.erase(buckets.begin() + static_cast<std::ptrdiff_t>(i));
  };

  // A clock that is set back must not move a charge into a period that is over.
  if (!buckets.empty()) time = std::max(time, buckets.back().time);
  if (!buckets.empty() && share(seconds_in_an_hour, buckets.back().time, time)) {
    buckets.back() = {time, buckets.back().amount + amount};
    return;
  }
  buckets.push_back({time, amount});
  if (buckets.size() < hourly_buckets + 2) return;
  if (const auto i = buckets.size() - hourly_buckets - 2;
      share(seconds_in_a_day, buckets[i].time, buckets[i + 1].time))
    merge_into_next(i);
  if (buckets.size() > most_buckets) merge_into_next(same_side(buckets[0].time, buckets[1].time) ? 0 : 1);
}

double Account::charged_since(UnixTime time) const {
  double sum = 0;
  for (const auto& bucket : buckets) sum += bucket.time >= time ? bucket.amount : 0;
  return sum;
}

double Account::spent_since(UnixTime begin) const {
  return stated && stated->as_of >= begin ? stated->spent + charged_since(0) : charged_since(begin);
}

}  // namespace glidepath
