#include "condor/bad_ads.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

using namespace glidepath;
using namespace std::chrono_literals;
using condor::AdId;
using condor::Session;

namespace {

template <class T>
T run_now(Task<T> task) {
  task.start();
  return task.result();
}

/// A fake queue on a fake clock. One job stalls every query for its `Bad`, and a survey sees nothing of it.
class QueueWithOneStall : process::Launcher {
 public:
  QueueWithOneStall(Count clusters, Count jobs_in_each, AdId bad)
      : clusters_(clusters), jobs_in_each_(jobs_in_each), bad_(std::move(bad)) {
    for (int other = 0; other < 12; ++other) source_.columns.push_back(fmt::format("Sound{}", other));
  }

  /// With the default `query_timeout`.
  SourceResult<> read() {
    const Session session(context_, "tokens", 45s);
    run_now(bad_ads_.update(session, source_));
    const auto read = run_now(query(session, bad_ads_.excluded_from("true", source_), source_.columns, {}));
    if (!read) return std::unexpected(bad_ads_.note_failure(read.error()));
    bad_ads_.note_success();
    return {};
  }

  [[nodiscard]] bool skips(const AdId& job) const {
    return !selects(bad_ads_.excluded_from("true", source_), job);
  }

  Duration sound_query_takes = 150ms;

 private:
  static bool selects(const std::string& constraint, const AdId& job) {
    const Ad ad{{"ClusterId", Value(job.cluster)}, {"ProcId", Value(job.process)}};
    return Expression::parse(constraint).value().test(ad) == Verdict::yes;
  }

  Task<SourceResult<>> query(Session session, std::string constraint, std::vector<std::string> columns,
                             condor::RowHandler on_row) {
    const auto left = session.time_left();
    if (left < sound_query_takes || (std::ranges::contains(columns, "Bad") && selects(constraint, bad_))) {
      now_.instant += left;
      co_return source_failure(Failure::Kind::timeout, "stalled", "");
    }
    now_.instant += sound_query_takes;
    if (constraint == "true" && columns == source_.columns_for_id()) list_ids(on_row);
    co_return {};
  }

  void list_ids(const condor::RowHandler& on_row) const {
    for (Count job = 0; job < clusters_ * jobs_in_each_; ++job) {
      const auto cluster = std::to_string((job / jobs_in_each_) + 1);
      const auto process = std::to_string(job % jobs_in_each_);
      on_row(Row(std::array<std::string_view, 2>{cluster, process}));
    }
  }

  std::unique_ptr<Child> launch(process::Command, std::function<void(process::Exit)>) override {
    FAIL("the search must ask its source, and start no tool itself");
    return nullptr;
  }

  Count clusters_;
  Count jobs_in_each_;
  AdId bad_;
  Now now_{};
  process::Context context_{*this, [this] { return now_; }, {}};
  condor::AdSource source_{
      condor::AdSource::Kind::jobs,
      {"ClusterId", "ProcId", "Bad"},
      [this](const Session& session, const std::string& constraint, auto columns, condor::RowHandler on_row) {
        return query(session, constraint, std::move(columns), std::move(on_row));
      }};
  condor::BadAds bad_ads_;
};

}  // namespace

TEST_CASE("a stalling job that the survey misses is skipped within five reads, with no backoff between") {
  constexpr Count jobs = 50'000;
  for (const Count clusters : {1, 100, 50'000}) {
    const auto jobs_in_each = jobs / clusters;
    const auto job_at = [&](Count place) { return AdId{(place / jobs_in_each) + 1, place % jobs_in_each}; };
    for (const Count place : {1, 12'345, 49'998}) {
      CAPTURE(clusters);
      CAPTURE(place);
      QueueWithOneStall queue(clusters, jobs_in_each, job_at(place));
      auto read = queue.read();
      for (int reads = 1; reads < 5 && !read; ++reads) {
        CHECK(read.error().search_goes_on);
        read = queue.read();
      }
      CHECK(read);
      CHECK(queue.skips(job_at(place)));
      CHECK_FALSE(queue.skips(job_at(place - 1)));
      CHECK_FALSE(queue.skips(job_at(place + 1)));
    }
  }
}

TEST_CASE("a daemon that is too slow for any search gets its backoff") {
  // Too slow to list the ids, and too slow for a trial.
  for (const Duration slow : {Duration(30s), Duration(7s)}) {
    QueueWithOneStall queue(1, 100, {1, 7});
    queue.sound_query_takes = slow;
    REQUIRE_FALSE(queue.read());
    REQUIRE_FALSE(queue.read());
    CHECK_FALSE(queue.read().error().search_goes_on);
  }
}
