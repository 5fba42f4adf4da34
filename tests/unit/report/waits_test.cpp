#include <doctest/doctest.h>

#include <boost/algorithm/string/erase.hpp>

#include "observed_pool.hpp"
#include "report/accounting/wait_meter.hpp"

namespace glidepath::testing {
namespace {

using accounting::Waits;

/// Its schedds' clocks are years ahead of ours.
struct TimedJobs : ObservedPool {
  static constexpr UnixTime ahead = 1'000'000'000;

  /// Each group names its own schedds.
  void configure(const std::string& groups) {
    config = config_from(boost::erase_first_copy(std::string(config_head), "schedds: [s1, s2], ") +
                         "groups: " + groups);
  }

  /// `T` in the attributes is 0 by our clock.
  void run(const std::string& attributes, const std::string& schedd = "s1") {
    add_jobs(1, fmt::format("JobStatus = 2; ProcId = {}; T = {}; {}", ++processes, ahead, attributes),
             schedd);
  }

  std::map<UnixTime, accounting::WaitsByGroup> cycle_at(UnixTime time) {
    const auto schedd_time = time + ahead - set_back;
    for (auto& job : jobs | std::views::values | std::views::join) job.set("ServerTime", schedd_time);
    const auto status = status_at(time);
    auto input = *status.input;
    input.follows = follows;
    for (auto& [schedd, queue] : input.snapshot.queues) {
      std::const_pointer_cast<Queue>(queue)->read_at = schedd_time;
      if (schedd == failing) queue = nullptr;
    }
    if (ignores_failure && input.snapshot.queues.erase(failing) > 0)
      input.snapshot.ignored_schedds = {failing};
    return meter.advance(input, *status.decisions);
  }

  [[nodiscard]] const Waits& total(const std::string& group = "main") const {
    return meter.total().at(group);
  }

  accounting::WaitMeter meter;
  int processes = 0;
  UnixTime set_back = 0;
  std::string failing;
  bool ignores_failure = false;
  bool follows = false;
};

TEST_CASE("a started job's wait is its latest idle spell, or unknown if its ad does not tell that") {
  const std::vector<std::pair<std::string, std::optional<Count>>> cases{
      {"QDate = T - 500", 600},
      {"QDate = T + 100; NumHolds = 0", 0},
      {"QDate = T - 500; JobLastStartDate = T - 400; LastRemoteWallClockTime = 470.0", 30},
      {"QDate = T - 500; JobLastStartDate = T - 400", {}},
      {"QDate = T - 500; JobLastStartDate = T - 400; LastRemoteWallClockTime = -5", {}},
      {"QDate = T - 500; NumHolds = 1", {}},
      {R"(QDate = T - 500; NumHolds = "none")", {}},
      {"QDate = T + 101", {}},
      {"QDate = 5", {}},
      {"QDate = -1e300", {}},
      {R"(QDate = "today")", {}},
      {"", {}},
      {"QDate = T; EnteredCurrentStatus = 1e300", {}},
  };
  for (const auto& [attributes, waited] : cases) {
    CAPTURE(attributes);
    TimedJobs pool;
    pool.cycle_at(60);
    pool.run("EnteredCurrentStatus = T + 100;" + attributes);
    for (const UnixTime time : {120, 180, 240}) pool.cycle_at(time);
    CHECK(pool.total().started == 1);
    CHECK(pool.total().mean() == waited);
  }
}

TEST_CASE_FIXTURE(TimedJobs, "each start counts once, and one from before the first cycle never") {
  run("QDate = T; EnteredCurrentStatus = T + 59");
  run("QDate = T; EnteredCurrentStatus = T + 60");
  cycle_at(60);
  run("QDate = T; EnteredCurrentStatus = T + 60");   // In the second of that read, but after it.
  run("QDate = T; EnteredCurrentStatus = T + 120");  // Likewise, but before the next.
  cycle_at(120);
  cycle_at(120);
  cycle_at(180);
  CHECK(total().by_length == std::map<Count, Count>{{60, 1}, {120, 1}});

  SUBCASE("a suspended job comes back") {
    const auto suspended = std::exchange(jobs["s1"], {});
    cycle_at(240);
    jobs["s1"] = suspended;
    cycle_at(300);
    CHECK(total().started == 2);
  }
  SUBCASE("a job is evicted and starts again within a cycle") {
    jobs["s1"].pop_back();
    --processes;
    run("QDate = T; JobLastStartDate = T + 120; LastRemoteWallClockTime = 70; EnteredCurrentStatus = T + "
        "195");
    cycle_at(240);
    CHECK(total().by_length == std::map<Count, Count>{{5, 1}, {60, 1}, {120, 1}});
  }
  SUBCASE("the schedd's clock is set back, and passes those starts again") {
    set_back = 240;
    for (UnixTime time = 240; time < 600; time += 60) cycle_at(time);
    CHECK(total().started == 2);
    CHECK(total().partial_seconds == 60);
  }
  SUBCASE("an owner keeps a job's start up to date") {
    for (UnixTime time = 240; time < 600; time += 60) {
      jobs["s1"].front().set("EnteredCurrentStatus", ahead + time);
      cycle_at(time);
    }
    CHECK(total().started == 3);
  }
}

TEST_CASE_FIXTURE(TimedJobs, "starts and idle time go to each group that takes the job, and to their hour") {
  configure("{main: {schedds: [s1, s2]}, gpu: {schedds: [s1, s2], jobs: Gpus > 0}, second: {schedds: [s2]}}");
  add_jobs(3);
  add_jobs(2, "Gpus = 1", "s2");
  cycle_at(3580);
  run("QDate = T + 3000; EnteredCurrentStatus = T + 3590; Gpus = 1");
  run("QDate = T + 3500; EnteredCurrentStatus = T + 3590", "s2");
  const auto hours = cycle_at(3640);
  CHECK(hours.at(0).at("main").idle_job_seconds == 5 * 20);
  CHECK(hours.at(3600).at("gpu").idle_job_seconds == 2 * 40);
  CHECK(total().known_seconds == 60);
  CHECK(total().mean() == 340);
  CHECK(total("gpu").mean() == 590);
  CHECK(total("second").mean() == 90);
}

TEST_CASE_FIXTURE(TimedJobs, "a follower counts the waits as its leader does") {
  follows = true;
  add_jobs(10);
  cycle_at(60);
  cycle_at(120);
  CHECK(total() == Waits{.known_seconds = 60, .idle_job_seconds = 600});
}

TEST_CASE_FIXTURE(TimedJobs, "waits are unknown while a group is blind or the service stalls") {
  add_jobs(10);
  cycle_at(60);
  run("QDate = T; EnteredCurrentStatus = T + 100");
  UnixTime back = 180;
  SUBCASE("blind") { pool_fails = true; }
  SUBCASE("stalled") { back = 5000; }
  if (back == 180) CHECK(cycle_at(120).empty());
  pool_fails = false;
  CHECK(cycle_at(back).empty());
  cycle_at(back + 60);
  CHECK(total() == Waits{.known_seconds = 60, .idle_job_seconds = 600});
  CHECK(meter.unknown_seconds().at("main") == back - 60);
}

TEST_CASE_FIXTURE(TimedJobs, "while one schedd fails, the others' waits count, and the time is not known") {
  configure("{main: {schedds: [s1, s2]}, first: {schedds: [s1]}}");
  cycle_at(60);
  run("QDate = T; EnteredCurrentStatus = T + 70", "s2");
  cycle_at(120);
  failing = "s2";
  SUBCASE("and blocks the gate") {}
  SUBCASE("and is ignored") { ignores_failure = true; }
  run("QDate = T; EnteredCurrentStatus = T + 130");
  cycle_at(180);
  failing = "";
  cycle_at(240);
  cycle_at(300);
  CHECK(total().started == 2);
  CHECK(total().known_seconds == 120);
  CHECK(total().partial_seconds == 120);
  CHECK(meter.unknown_seconds() == std::map<std::string, Count>{{"first", 0}, {"main", 120}});
}

TEST_CASE("a wait is rounded up by at most an eighth, and stays in its bucket of the metrics") {
  std::set<Count> lengths;
  Count wrong = 0;
  for (Count wait = 0; wait <= Count{90} * 86400; wait += 1 + wait / 5000) {
    const auto rounded = *lengths.insert(accounting::rounded_wait(wait)).first;
    if (rounded < wait || rounded > wait + wait / 8) ++wrong;
  }
  CHECK(wrong == 0);
  CHECK(lengths.size() < 250);
  for (const auto bound : accounting::round_waits) CHECK(accounting::rounded_wait(bound) == bound);
  CHECK(
      std::ranges::is_sorted(std::views::iota(0, 700'000) | std::views::transform(accounting::rounded_wait)));
}

TEST_CASE("percentiles are of the measured waits") {
  Waits waits;
  waits.add_start(std::nullopt);
  CHECK_FALSE(waits.percentile(50));
  CHECK_FALSE(waits.mean());
  for (Count wait = 1; wait <= 100; ++wait) waits.add_start(wait);
  CHECK(waits.mean() == 50.5);
  CHECK(waits.percentile(50) == 50);
  CHECK(waits.percentile(95) == 100);
  CHECK(waits.measured_up_to(30) == 30);
}

}  // namespace
}  // namespace glidepath::testing
