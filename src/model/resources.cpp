#include "model/resources.hpp"

#include <cmath>

namespace glidepath {
namespace {

/// A startd rounds memory and disk up when it cuts a slot, if it has that much left.
Resources as_given(Resources request) {
  constexpr double memory_step = 128;
  constexpr double disk_step = 1024;
  request.memory = std::ceil(request.memory / memory_step) * memory_step;
  request.disk = std::ceil(request.disk / disk_step) * disk_step;
  return request;
}

}  // namespace

Count Room::take(const JobSize& job, Count most) {
  Count taken = 0;
  while (taken < most && fits(job)) {
    const auto& wanted = job.request_at(free.cpus);
    const auto given = as_given(wanted);
    auto jobs = static_cast<double>(most - taken);
    for (const auto amount : amounts) {
      if (wanted.*amount > 0)
        jobs = std::min(jobs, std::floor((free.*amount - wanted.*amount) / given.*amount) + 1);
    }
    if (job.by_free_cores != nullptr) {
      const auto cores_beyond = free.cpus - static_cast<double>(job.by_free_cores->size());
      jobs = std::clamp(std::floor(cores_beyond / wanted.cpus), 1.0, jobs);
    }
    if (job.whole_slot || !divisible) jobs = 1;
    for (const auto amount : amounts) free.*amount = std::max(free.*amount - jobs * given.*amount, 0.0);
    if (job.whole_slot || !divisible) free.cpus = 0;
    untouched = false;
    taken += static_cast<Count>(jobs);
  }
  return taken;
}

}  // namespace glidepath
