#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <deque>

#include "planner/frontend.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

constexpr std::size_t groups = 2;
constexpr std::size_t holding = 2;
constexpr std::size_t dead = 3;
constexpr Count held_until = 300;
constexpr GridSize pilot_size{8, 20000, 0};

/// Four entries and two groups, minute by minute. One entry holds every pilot for five hours, and one never
/// starts any. The Factory compares each request with the queue of both groups, as a real one does.
class Grid {
 public:
  Count waited = 0;  // In job-minutes.
  Count finished = 0;
  Count removed = 0;
  Count held = 0;
  Count started_after_holding = 0;

  explicit Grid(const std::string& policy) : frontend_(view_, policy, groups) {}

  void submit(std::size_t group, Count jobs) { view_.jobs[group].idle += jobs; }

  void run_until(Count minute, bool may_remove = true) {
    for (view_.may_remove = may_remove; view_.minute < minute; ++view_.minute) {
      run_jobs();
      view_.factory.clear();
      for (std::size_t entry = 0; entry < view_.entries.size(); ++entry) {
        for (std::size_t group = 0; group < groups; ++group) work_site(entry, group);
      }
      const auto decisions = frontend_.cycle(view_);
      for (std::size_t group = 0; group < groups; ++group) {
        for (std::size_t entry = 0; entry < view_.entries.size(); ++entry)
          serve(decisions.groups[group].entries[entry], entry, group);
      }
    }
  }

  [[nodiscard]] Count queued(std::size_t entry) const {
    return std::ssize(queues_[entry][0]) + std::ssize(queues_[entry][1]);
  }

 private:
  struct Job {
    Count ends_at;
    Count pilot;
  };

  static void resize(GridPilot& pilot, const GridJobs& jobs, Count by) {
    pilot.free.cpus -= by * jobs.size.cpus;
    pilot.free.memory -= by * jobs.size.memory;
    pilot.jobs += by;
  }

  void run_jobs() {
    for (; !running_.empty() && running_.front().ends_at <= view_.minute; running_.pop_front()) {
      auto& pilot = *std::ranges::find(view_.pilots, running_.front().pilot, &GridPilot::id);
      resize(pilot, view_.jobs[pilot.group], -1);
      --view_.jobs[pilot.group].running;
      ++finished;
    }
    for (auto& pilot : view_.pilots) {
      auto& jobs = view_.jobs[pilot.group];
      for (; jobs.idle > 0 && pilot.free.cpus > 0 && pilot.free.memory >= jobs.size.memory; --jobs.idle) {
        resize(pilot, jobs, 1);
        ++jobs.running;
        running_.push_back({view_.minute + 90, pilot.id});
      }
    }
    std::erase_if(view_.pilots, [](const GridPilot& pilot) { return pilot.jobs == 0; });
    for (const auto& jobs : view_.jobs) waited += jobs.idle;
  }

  [[nodiscard]] Count running(std::size_t entry, std::size_t group) const {
    return std::ranges::count_if(
        view_.pilots, [&](const GridPilot& each) { return each.entry == entry && each.group == group; });
  }

  void work_site(std::size_t entry, std::size_t group) {
    auto& queue = queues_[entry][group];
    Count held_now = 0;
    if (entry != dead && !queue.empty() && queue.front() + 5 <= view_.minute) {
      queue.pop_front();
      if (entry == holding && view_.minute < held_until) {
        held += held_now = 1;
      } else {
        view_.pilots.push_back({++pilots_, entry, pilot_size, pilot_size, 0, 9999, 9999, group});
        started_after_holding += entry == holding ? 1 : 0;
      }
    }
    view_.factory.push_back({entry, group, std::ssize(queue), running(entry, group), held_now});
  }

  void serve(const EntryDecision& request, std::size_t entry, std::size_t group) {
    REQUIRE(request.removal_sent() != Removal::all);
    auto& queue = queues_[entry][group];
    const auto lacking = std::min(request.idle, request.max - running(entry, group)) - std::ssize(queue);
    if (lacking > 0) {
      queue.insert(queue.end(), static_cast<std::size_t>(std::min<Count>(lacking, 10)), view_.minute);
    } else if (request.removal_sent() == Removal::idle) {
      const auto surplus = std::clamp<Count>(queued(entry) - request.idle - request.margin, 0,
                                             std::min<Count>(std::ssize(queue), 5));
      queue.erase(queue.begin(), queue.begin() + surplus);
      removed += surplus;
    }
  }

  GridView view_{.entries = std::vector<GridEntry>(4, {pilot_size, 2880}),
                 .jobs = {{.size = {1, 2000, 0}, .matches = "1111", .group = 0},
                          {.size = {1, 5500, 0}, .matches = "1111", .group = 1}},
                 .pilots = {},
                 .factory = {}};
  GridFrontend frontend_;
  std::array<std::array<std::deque<Count>, groups>, 4> queues_;  // When each pilot was submitted.
  std::deque<Job> running_;
  Count pilots_ = 0;
};

}  // namespace

TEST_CASE("packing in a closed loop: two groups' jobs run, sick entries get a probe, and the surplus goes") {
  Grid grid("packing");
  grid.submit(0, 200);
  grid.submit(1, 200);
  grid.run_until(150, false);
  CHECK(grid.removed == 0);
  CHECK(grid.queued(dead) > 10);

  grid.run_until(held_until);
  CHECK(grid.finished == 400);
  CHECK(grid.queued(dead) == 0);

  Grid classic("classic");
  classic.submit(0, 200);
  classic.submit(1, 200);
  classic.run_until(held_until);
  CHECK(2 * grid.waited < classic.waited);

  grid.submit(1, 300);
  grid.run_until(held_until + 30);
  CHECK(grid.queued(dead) <= 1);
  CHECK(grid.started_after_holding > 5);
}
