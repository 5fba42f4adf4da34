#include "cycle/read_schedule.hpp"

#include <doctest/doctest.h>
#include <fmt/ranges.h>

namespace glidepath::testing {
namespace {

using namespace std::chrono_literals;
using cycle::ReadSchedule;

/// Sources whose reads end only when a test says so. There are four places, two of them for long queues.
struct ScheduledReads {
  explicit ScheduledReads(bool has_later_cycles = true)
      : schedule({4, 2, has_later_cycles}, [this](const SourceId& source) {
          return sources.contains(source) ? std::optional(sources.at(source)) : std::nullopt;
        }) {}

  static SourceId schedd(const std::string& name) { return {SourceId::Kind::schedd, name}; }

  void add(const std::string& prefix, int count, ReadSchedule::LastRead last = {.healthy = true}) {
    for (int i = 0; i < count; ++i) sources[schedd(fmt::format("{}{:x}", prefix, i))] = last;
  }

  std::vector<SourceId> begin_cycle() {
    auto overdue = schedule.begin_cycle(now, 60s, 45s);
    schedule.clear_queues();
    for (const auto& [source, last] : sources) schedule.enqueue_if_due(source);
    return overdue;
  }

  /// The names of the sources whose reads begin, in order.
  std::string start() {
    const auto due = schedule.take_due(now);
    ask_again_in = due.ask_again_in;
    std::vector<std::string> names;
    for (const auto& read : due.reads) {
      reads.insert_or_assign(read.source.name, read);
      names.push_back(read.source.name);
    }
    return fmt::to_string(fmt::join(names, " "));
  }

  std::optional<Instant> end(const std::string& name,
                             ReadSchedule::Outcome outcome = ReadSchedule::Outcome::answered) {
    const auto began = schedule.end_read(reads.at(name), outcome, now);
    schedule.enqueue_if_due(reads.at(name).source);
    return began;
  }

  Instant now = Instant{} + 1h;
  std::map<SourceId, ReadSchedule::LastRead> sources;
  std::map<std::string, ReadSchedule::Read> reads;
  std::optional<Duration> ask_again_in;
  ReadSchedule schedule;
};

TEST_CASE_FIXTURE(ScheduledReads,
                  "read schedule: collectors need no place, and each source is read once in a cycle") {
  add("s", 5);
  sources[{SourceId::Kind::pool, "pool"}] = {};
  begin_cycle();
  CHECK(start() == "pool s0 s1 s2 s3");
  CHECK(reads.at("s0").timeout == 45s);
  CHECK(start() == "");
  const auto began = now;
  now += 2s;
  CHECK(end("s1") == began);
  CHECK(start() == "s4");
  for (const auto* name : {"s0", "s2", "s3", "s4"}) end(name);
  CHECK(schedule.awaits_answers());
  end("pool");
  CHECK(!schedule.awaits_answers());
  CHECK(start() == "");
}

TEST_CASE_FIXTURE(ScheduledReads,
                  "read schedule: healthy schedds go first, and a backoff is never stretched") {
  add("failing", 1, {.failed = true, .retry_at = now + 59s});
  add("later", 1, {.failed = true, .retry_at = now + 60s});
  add("ok", 2);
  begin_cycle();
  CHECK(start() == "ok0 ok1 failing0");
}

TEST_CASE_FIXTURE(ScheduledReads,
                  "read schedule: in a crowd a schedd gets a short try, and then a whole one") {
  add("s", 14);
  begin_cycle();
  CHECK(start() == "s0 s1 s2 s3");
  CHECK(reads.at("s0").timeout == 5s);
  now += 5s;
  CHECK(!end("s0", ReadSchedule::Outcome::timed_out));
  CHECK(start() == "s0");
  CHECK(reads.at("s0").timeout == 45s);

  SUBCASE("one that waits too long for the whole try is reported") {
    CHECK(!end("s1", ReadSchedule::Outcome::timed_out));
    CHECK(start() == "s4");
    end("s0");
    now += 40s;
    CHECK(begin_cycle() == std::vector{schedd("s1")});
  }
  SUBCASE("a short try is four times as long as the last read") {
    end("s1");
    std::erase_if(sources, [](const auto& each) { return each.first.name != "s1"; });
    add("failing", 14, {.failed = true});
    begin_cycle();
    CHECK(start() == "s1");
    CHECK(reads.at("s1").timeout == 20s);
  }
}

TEST_CASE("read schedule: a command of one cycle gives every schedd the whole timeout") {
  ScheduledReads once(false);
  once.add("s", 14);
  once.begin_cycle();
  CHECK(once.start() == "s0 s1 s2 s3");
  CHECK(once.reads.at("s0").timeout == 45s);
}

TEST_CASE_FIXTURE(ScheduledReads,
                  "read schedule: slow schedds get one place first, at most half, and no wait") {
  add("hung", 5, {.failed = true, .timed_out = true});
  add("ok", 4);
  begin_cycle();
  CHECK(start() == "hung0 ok0 ok1 ok2");
  for (const auto* name : {"ok0", "ok1", "ok2"}) end(name);
  CHECK(start() == "ok3 hung1");
  end("ok3");
  CHECK(start() == "");
  CHECK(!schedule.awaits_answers());
}

TEST_CASE_FIXTURE(ScheduledReads, "read schedule: long queues take turns for a third of the cycle") {
  add("long", 4, {.healthy = true, .jobs = 10'000});
  add("short", 1, {.healthy = true, .jobs = 9'999});
  begin_cycle();
  CHECK(start() == "long0 long1 short0");
  CHECK(ask_again_in == 20s);
  end("short0");
  CHECK(start() == "");
  CHECK(!ask_again_in);
  now += 20s;
  CHECK(start() == "long2 long3");
}

TEST_CASE_FIXTURE(ScheduledReads,
                  "read schedule: a forgotten read frees its place, and its answer is passed over") {
  add("s", 6);
  begin_cycle();
  start();
  const auto earlier = reads.at("s0");
  schedule.forget(schedd("s0"));
  sources.erase(schedd("s4"));
  CHECK(start() == "s5");
  schedule.enqueue_if_due(schedd("s0"));
  end("s1");
  CHECK(start() == "s0");
  CHECK(!schedule.end_read(earlier, ReadSchedule::Outcome::answered, now));
  CHECK(end("s0"));
}

TEST_CASE_FIXTURE(
    ScheduledReads,
    "read schedule: a read that outlasts its cycle is not awaited, and is followed by another") {
  add("s", 1);
  begin_cycle();
  start();
  now += 60s;
  begin_cycle();
  CHECK(!schedule.awaits_answers());
  CHECK(start() == "");
  end("s0");
  CHECK(start() == "s0");
}

}  // namespace
}  // namespace glidepath::testing
