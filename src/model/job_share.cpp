#include "model/job_share.hpp"

#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>

namespace glidepath {

void JobShare::add(Count jobs, double their_cpus, Count entries_matched) {
  if (jobs == 0) return;
  auto& parts = jobs_by_entries_matched_;
  if (parts.empty() || parts.back().first != entries_matched) parts.emplace_back(entries_matched, 0);
  parts.back().second += jobs;
  jobs_ += jobs;
  cpus_ += their_cpus;
}

Count JobShare::jobs_only_here() const {
  Count only_here = 0;
  for (const auto& [entries, jobs] : jobs_by_entries_matched_) only_here += entries == 1 ? jobs : 0;
  return only_here;
}

Count JobShare::pilots(Count cpus_per_pilot) const {
  if (jobs_ == 0 || cpus_per_pilot <= 0) return 0;
  return scaled(cpus_, static_cast<double>(jobs_) * static_cast<double>(cpus_per_pilot));
}

Count JobShare::scaled(double numerator, double denominator) const {
  double sum = 0;
  for (const auto& [entries, jobs] : jobs_by_entries_matched_) {
    sum += static_cast<double>(jobs) / static_cast<double>(entries);
  }
  const double estimate = sum * numerator / denominator;
  const auto closest = std::llround(estimate);
  if (std::abs(estimate - static_cast<double>(closest)) > 1e-4)
    return static_cast<Count>(std::ceil(estimate));

  // Too close to call, so ask exactly on which side of the whole number it lies.
  using Fraction = boost::multiprecision::number<boost::multiprecision::cpp_rational_backend,
                                                 boost::multiprecision::et_off>;
  Fraction exact = 0;
  for (const auto& [entries, jobs] : jobs_by_entries_matched_) exact += Fraction(jobs) / entries;
  return exact * Fraction(numerator) > closest * Fraction(denominator) ? closest + 1 : closest;
}

}  // namespace glidepath
