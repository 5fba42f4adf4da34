#pragma once

#include <deque>

#include "grid/tally.hpp"
#include "grid/world.hpp"

namespace glidepath::testing::grid {

/// The HTCondor pool: a schedd, a negotiator, a collector, and the pilots from their start to their exit.
class JobPool {
 public:
  JobPool(const World& world, Chance& chance, Tally& tally);

  /// Ends the jobs and pilots that are due, and returns those pilots.
  std::vector<GridPilot> advance_to(Count minute);
  /// Returns its id.
  Count start_pilot(std::size_t entry, std::size_t group = 0);
  /// They end in the next minute.
  void evict_all(std::size_t entry);
  /// Queues new jobs, matches, and charges the minute.
  void work();
  void show(GridView& view) const;
  /// Accounts for the jobs that are left.
  void close();
  /// One for each start of a job, and after `close` for each job that is still idle.
  [[nodiscard]] const std::vector<Count>& waits() const { return waits_; }

 private:
  struct Claim {
    Job job;
    Count since = 0;
    Count job_started = 0;
  };

  struct Pilot {
    GridPilot ad;
    Count joins_at = 0;
    Count leaves_at = 0;  // Unless it has a job.
    Count evicted_at = 0;
    Count ad_lingers = 0;
    std::vector<Claim> claims{};
  };

  struct Ghost {
    GridPilot ad;
    Count since = 0;
    Count until = 0;
  };

  [[nodiscard]] bool accepts(const Pilot& pilot, std::size_t kind) const;
  void start_job(Pilot& pilot, std::size_t kind, Count claimed_at);
  void occupy(Pilot& pilot, std::size_t kind, Count jobs);
  void finish_jobs(Pilot& pilot);
  void evict_jobs(Pilot& pilot);
  void negotiate();

  const World& world_;
  Tally& tally_;
  std::vector<Chance> fates_;  // By entry, so that its nth pilot fares alike under every policy.
  Count now_ = 0;
  Count pilots_started_ = 0;
  std::span<const Job> to_come_;
  std::vector<std::deque<Job>> idle_;  // By kind, oldest first.
  std::vector<Count> running_;         // By kind.
  std::vector<Pilot> pilots_;
  std::vector<Ghost> ghosts_;
  std::vector<Count> waits_;
};

}  // namespace glidepath::testing::grid
