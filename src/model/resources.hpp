#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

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
constexpr std::array request_names{"RequestCpus", "RequestMemory", "RequestGPUs",
                                   "RequestDisk"};  // Of those.

/// What one job takes.
struct JobSize {
  Resources request;        // At least one core. If it varies, the least.
  bool whole_slot = false;  // Its RequestCpus depends on the slot, in a way that is not known.

  /// If it varies with the slot's free cores: what it is at 1, 2 and so on. The last holds for any more.
  const std::vector<Resources>* by_free_cores = nullptr;

  [[nodiscard]] const Resources& request_at(double free_cores) const {
    if (by_free_cores == nullptr) return request;
    const auto cores = std::clamp(free_cores, 1.0, static_cast<double>(by_free_cores->size()));
    return (*by_free_cores)[static_cast<std::size_t>(cores) - 1];
  }

  auto operator<=>(const JobSize&) const = default;
};

/// What is free in one slot.
struct Room {
  Resources free;
  bool untouched = true;
  bool divisible = true;  // False for a static slot, which its first job takes whole.

  [[nodiscard]] bool fits(const JobSize& job) const {
    const auto& wanted = job.request_at(free.cpus);
    return wanted.cpus <= free.cpus && wanted.memory <= free.memory && wanted.gpus <= free.gpus &&
           wanted.disk <= free.disk && (untouched || !job.whole_slot);
  }

  /// How many such jobs it would run at once.
  [[nodiscard]] Count holds(const JobSize& job) const { return Room(*this).take(job, 1'000'000'000); }

  /// Gives room to as many as fit, up to `most`, and returns how many.
  Count take(const JobSize& job, Count most);

  bool operator==(const Room&) const = default;
};

}  // namespace glidepath
