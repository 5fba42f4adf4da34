#include "grid/job_pool.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace glidepath::testing::grid {
namespace {

// As a GlideinWMS pilot's defaults, to the minute.
constexpr Count unused_life = 20;
constexpr Count life_after_last_job = 7;

constexpr Count claim_life = hour;
constexpr Count negotiator_interval = 2;
constexpr Count update_interval = 5;
constexpr Count never = 1'000'000'000;

}  // namespace

JobPool::JobPool(const World& world, Chance& chance, Tally& tally)
    : world_(world),
      tally_(tally),
      to_come_(world.jobs),
      idle_(world.kinds.size()),
      running_(world.kinds.size()) {
  while (fates_.size() < world.sites.size()) fates_.push_back(chance.fork());
}

Count JobPool::start_pilot(std::size_t entry, std::size_t group) {
  const auto& site = world_.sites[entry];
  auto& fate = fates_[entry];
  auto size = site.entry.advertised;
  size.memory = fate.one_of(site.memories);
  const auto dies_at = now_ + site.entry.walltime;
  Pilot pilot{.ad = {.id = ++pilots_started_,
                     .entry = entry,
                     .total = size,
                     .free = size,
                     .retires_at = dies_at - world_.time_to_drain -
                                   fate.between(0, std::min(hour, site.entry.walltime / 10)),
                     .dies_at = dies_at,
                     .group = group,
                     .takes = fate.happens(site.lesser_nodes) ? site.lesser_takes : site.takes},
              .joins_at = now_ + fate.between(2, 6),
              .evicted_at = now_ + 1,
              .ad_lingers = world_.ads_linger ? fate.between(15, 30) : 0};
  pilot.leaves_at = pilot.joins_at + unused_life;
  while (pilot.evicted_at < dies_at && !fate.happens(world_.evictions)) pilot.evicted_at += hour;
  pilot.evicted_at += fate.between(0, hour - 1);
  if (fate.happens(world_.black_holes)) pilot.ad.takes = 0;
  if (fate.happens(site.failing)) {
    pilot.joins_at = never;
    pilot.leaves_at = now_ + site.failed_life;
    pilot.ad.retires_at = dies_at;
  }
  pilots_.push_back(std::move(pilot));
  return pilots_started_;
}

void JobPool::evict_all(std::size_t entry) {
  for (auto& pilot : pilots_) {
    if (pilot.ad.entry == entry) pilot.evicted_at = now_ + 1;
  }
}

bool JobPool::accepts(const Pilot& pilot, std::size_t kind) const {
  const auto& ad = pilot.ad;
  const auto& jobs = world_.kinds[kind];
  return ad.free.cpus >= jobs.size.cpus && ad.free.memory >= jobs.size.memory &&
         ad.free.gpus >= jobs.size.gpus && now_ >= pilot.joins_at && now_ < ad.retires_at &&
         ad.dies_at - now_ >= jobs.lifetime && jobs.matches[ad.entry] == '1' && (ad.takes >> kind & 1) != 0 &&
         (jobs.group == ad.group || jobs.group == any_group);
}

void JobPool::occupy(Pilot& pilot, std::size_t kind, Count jobs) {
  const auto& size = world_.kinds[kind].size;
  pilot.ad.free.cpus -= jobs * size.cpus;
  pilot.ad.free.memory -= jobs * size.memory;
  pilot.ad.free.gpus -= jobs * size.gpus;
  pilot.ad.jobs += jobs;
  running_[kind] += jobs;
}

void JobPool::start_job(Pilot& pilot, std::size_t kind, Count claimed_at) {
  pilot.claims.push_back({idle_[kind].front(), claimed_at, now_});
  waits_.push_back(now_ - idle_[kind].front().idle_since);
  idle_[kind].pop_front();
  occupy(pilot, kind, 1);
}

void JobPool::finish_jobs(Pilot& pilot) {
  const auto is_done = [&](const Claim& claim) { return claim.job_started + claim.job.length <= now_; };
  for (auto done = std::ranges::find_if(pilot.claims, is_done); done != pilot.claims.end();
       done = std::ranges::find_if(pilot.claims, is_done)) {
    const auto [job, claimed_at, started] = *done;
    pilot.claims.erase(done);
    occupy(pilot, job.kind, -1);
    ++tally_.finished;
    tally_.useful += job.length * world_.kinds[job.kind].size.cpus;
    pilot.leaves_at = now_ + life_after_last_job;
    // The schedd reuses a young claim without the negotiator.
    if (now_ < claimed_at + claim_life && !idle_[job.kind].empty() && accepts(pilot, job.kind))
      start_job(pilot, job.kind, claimed_at);
  }
}

void JobPool::evict_jobs(Pilot& pilot) {
  for (const auto& [job, claimed_at, started] : std::exchange(pilot.claims, {})) {
    occupy(pilot, job.kind, -1);
    tally_.cut_short += (now_ - started) * world_.kinds[job.kind].size.cpus;
    idle_[job.kind].push_back({job.kind, now_, job.length});
  }
}

std::vector<GridPilot> JobPool::advance_to(Count minute) {
  now_ = minute;
  std::vector<GridPilot> ended;
  const auto has_ended = [&](const Pilot& pilot) {
    return pilot.claims.empty() && now_ >= std::min({pilot.leaves_at, pilot.ad.retires_at, pilot.evicted_at});
  };
  for (auto& pilot : pilots_) {
    finish_jobs(pilot);
    if (now_ >= pilot.evicted_at) {
      if (now_ > pilot.joins_at) ghosts_.push_back({pilot.ad, now_, now_ + pilot.ad_lingers});
      evict_jobs(pilot);
    }
    if (has_ended(pilot)) ended.push_back(pilot.ad);
  }
  std::erase_if(pilots_, has_ended);
  std::erase_if(ghosts_, [&](const Ghost& ghost) { return now_ >= ghost.until; });
  return ended;
}

/// Each kind stands for a user, and those with the fewest cores go first. The oldest pilots fill first.
void JobPool::negotiate() {
  auto kinds = std::views::iota(0UZ, idle_.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(kinds, {},
                           [&](auto kind) { return running_[kind] * world_.kinds[kind].size.cpus; });
  for (const auto kind : kinds) {
    for (auto& pilot : pilots_) {
      while (!idle_[kind].empty() && accepts(pilot, kind)) start_job(pilot, kind, now_);
    }
  }
}

void JobPool::work() {
  for (; !to_come_.empty() && to_come_.front().idle_since <= now_; to_come_ = to_come_.subspan(1))
    idle_[to_come_.front().kind].push_back(to_come_.front());
  if (now_ % negotiator_interval == 0) negotiate();
  for (const auto& jobs : idle_) tally_.waited += std::ssize(jobs);
  for (const auto& pilot : pilots_) tally_.wasted += pilot.ad.free.cpus;
}

void JobPool::show(GridView& view) const {
  for (auto&& [shown, idle, running] : std::views::zip(view.jobs, idle_, running_)) {
    shown.idle = std::ssize(idle);
    const auto idle_for = [&](Count wait) -> Count {
      return std::ranges::upper_bound(idle, now_ - wait, {}, &Job::idle_since) - idle.begin();
    };
    shown.idle_10m = idle_for(10);
    shown.idle_for_waits = view.waits | std::views::transform(idle_for) | std::ranges::to<std::vector>();
    shown.running = running;
  }
  view.pilots.clear();
  for (const auto& pilot : pilots_) {
    if (now_ >= pilot.joins_at)
      view.pilots.emplace_back(pilot.ad).silent_for = (now_ - pilot.joins_at) % update_interval;
  }
  for (const auto& ghost : ghosts_) view.pilots.emplace_back(ghost.ad).silent_for = 1 + now_ - ghost.since;
}

void JobPool::close() {
  ++now_;
  for (const auto& job : idle_ | std::views::join) waits_.push_back(now_ - job.idle_since);
  for (auto& pilot : pilots_) evict_jobs(pilot);
  for (const auto& jobs : idle_) tally_.unfinished += std::ssize(jobs);
}

}  // namespace glidepath::testing::grid
