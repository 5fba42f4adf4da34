#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "base/count.hpp"

namespace glidepath {

/// An amount that nobody has stated, and that therefore turns no job away.
constexpr double unknown_amount = std::numeric_limits<double>::infinity();

/// In HTCondor's units: memory in MB, and disk in KB.
struct Resources {
  double cpus = 0;
  double memory = 0;
  double gpus = 0;
  double disk = 0;

  auto operator<=>(const Resources&) const = default;
};

constexpr std::array amounts{&Resources::cpus, &Resources::memory, &Resources::gpus, &Resources::disk};

/// What one job takes.
struct JobSize {
  Resources request;        // At least one core.
  bool whole_slot = false;  // Its RequestCpus depends on the slot.

  auto operator<=>(const JobSize&) const = default;
};

/// What is free in one slot.
struct Room {
  Resources free;
  bool untouched = true;
  bool divisible = true;  // False for a static slot, which its first job takes whole.

  [[nodiscard]] bool fits(const JobSize& job) const {
    const auto& wanted = job.request;
    return wanted.cpus <= free.cpus && wanted.memory <= free.memory && wanted.gpus <= free.gpus &&
           wanted.disk <= free.disk && (untouched || !job.whole_slot);
  }

  /// How many such jobs it would run at once.
  [[nodiscard]] Count holds(const JobSize& job) const {
    if (!fits(job)) return 0;
    if (job.whole_slot || !divisible) return 1;
    double jobs = 1e9;
    for (const auto amount : amounts) {
      if (job.request.*amount > 0) jobs = std::min(jobs, free.*amount / job.request.*amount);
    }
    return static_cast<Count>(jobs);
  }

  /// Gives room to as many as fit, up to `most`, and returns how many.
  Count take(const JobSize& job, Count most) {
    const auto jobs = std::min(holds(job), most);
    if (jobs <= 0) return 0;
    for (const auto amount : amounts) free.*amount -= static_cast<double>(jobs) * job.request.*amount;
    if (job.whole_slot || !divisible) free.cpus = 0;
    untouched = false;
    return jobs;
  }

  bool operator==(const Room&) const = default;
};

}  // namespace glidepath
