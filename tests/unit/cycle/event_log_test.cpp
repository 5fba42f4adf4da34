#include "cycle/event_log.hpp"

#include <doctest/doctest.h>

#include "base/log.hpp"
#include "support/pool_fixture.hpp"

namespace glidepath::testing {
namespace {

using namespace std::chrono_literals;
using Kind = SourceId::Kind;

const SourceId schedd{Kind::schedd, "s1"};

/// An event log that is told what the controller would tell it, a cycle a minute.
class Log {
 public:
  Log() {
    report.config = config_with("groups: {main: {}}");
    report.decisions = std::make_shared<Decisions>(report.config);
    report.now.instant += 24h;
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { log::redirect(previous_sink_); }

  void hear(const SourceId& source, std::optional<Failure::Kind> kind) {
    const auto failure = kind.transform([&](Failure::Kind each) {
      return Failure{each, fmt::format("attempt {}", report.cycle), "mend it"};
    });
    sources_.insert(source);
    health_.expect(sources_);
    event_log_.source(source, failure ? &*failure : nullptr);
    if (failure) {
      health_.fail(source, *failure, {});
    } else {
      health_.succeed(source, {});
    }
    report.sources = health_.sources();
    report.gate_reasons = health_.blockers();
    if (report.gate_reasons.empty()) report.gate_reasons = {{Reason::Kind::settling, "all sources", "", ""}};
    event_log_.gate(report.gate_reasons);
  }

  void cycle() {
    ++report.cycle;
    report.now.instant += 1min;
    event_log_.cycle(report);
  }

  [[nodiscard]] auto count(std::string_view text) const {
    return std::ranges::count_if(lines, [&](const std::string& line) { return line.contains(text); });
  }

  cycle::Status report;
  std::vector<std::string> lines;

 private:
  cycle::EventLog event_log_;
  safety::Health health_;
  std::set<SourceId> sources_;
  log::Sink previous_sink_ =
      log::redirect([this](log::Level, std::string_view line) { lines.emplace_back(line); });
};

TEST_CASE_FIXTURE(Log, "a budget is told of when its state changes, and one that flaps floods nothing") {
  const auto cycle_with = [&](BudgetState state) {
    const auto decisions = std::make_shared<Decisions>(report.config);
    decisions->tiers = {{.name = "cloud", .budget = {{.state = state, .detail = "why", .remedy = "how"}}}};
    report.decisions = decisions;
    cycle();
  };
  cycle_with(BudgetState::open);
  CHECK(count("budget") == 0);
  for (int minute = 0; minute < 3; ++minute) cycle_with(BudgetState::ledger_lost);
  CHECK(count("budget of tier cloud: ledger_lost: why. Try: how") == 1);
  cycle_with(BudgetState::open);
  CHECK(count("budget of tier cloud: open again") == 1);
  for (int minute = 0; minute < 100; ++minute)
    cycle_with(minute % 2 == 0 ? BudgetState::exhausted : BudgetState::open);
  CHECK(count("budget") < 32);
  for (int minute = 0; minute < 6; ++minute) cycle_with(BudgetState::ended);
  CHECK(count("budget of tier cloud: ended") == 1);
}

TEST_CASE_FIXTURE(Log, "a fault that lasts a day is told once, and recalled each hour") {
  for (int minute = 0; minute < 24 * 60; ++minute) {
    hear(schedd, Failure::Kind::authentication);
    cycle();
  }
  CHECK(count("schedd s1 is failing (authentication): attempt 0. Try: mend it") == 1);
  CHECK(count("schedd s1 is still failing") == 23);
  CHECK(count("gate closed") == 1);
  CHECK(count("gate=closed") == 24);
  CHECK(lines.size() == 49);
  hear(schedd, std::nullopt);
  CHECK(count("schedd s1 has recovered") == 1);
}

TEST_CASE_FIXTURE(Log, "a source that flaps is told less often, and the log ends on the truth") {
  for (int minute = 0; minute < 600; ++minute) {
    hear(schedd, Failure::Kind::timeout);
    hear(schedd, Failure::Kind::connectivity);
    hear(schedd, std::nullopt);
    cycle();
  }
  CHECK(lines.size() < 300);  // Of 3,000 changes.
  hear(schedd, Failure::Kind::authorisation);
  hear({Kind::schedd, "s2"}, Failure::Kind::vanished);
  CHECK(count("schedd s2 is failing") == 1);
  for (int minute = 0; minute < 5; ++minute) cycle();
  CHECK(count("failing (authorisation)") == 1);
}

TEST_CASE_FIXTURE(Log, "a hundred schedds that fail close the gate in one line") {
  for (int i = 0; i < 100; ++i) hear({Kind::schedd, std::to_string(i)}, Failure::Kind::connectivity);
  CHECK(count("is failing") == 100);
  CHECK(count("gate closed") == 1);
}

TEST_CASE_FIXTURE(Log, "a warning about a thousand entries is summed up") {
  for (int i = 0; i < 1000; ++i)
    report.warnings.push_back({Warning::Kind::not_sent, "no request for entry E{}@g@f", i});
  for (int minute = 0; minute < 30; ++minute) cycle();
  CHECK(count("no request") == 8);
  CHECK(count("E7@g@f (and 992 more like this;") == 1);
}

TEST_CASE_FIXTURE(Log, "a warning whose words change in every cycle neither floods nor hides another") {
  for (int minute = 0; minute < 100; ++minute) {
    report.warnings = {{Warning::Kind::job_skipped, "skipped job {}.0", minute}};
    cycle();
  }
  CHECK(count("skipped job") == 8 + 19);
  report.warnings.push_back({Warning::Kind::credential_expiring, "the token expires soon"});
  cycle();
  CHECK(count("the token expires soon") == 1);
}

}  // namespace
}  // namespace glidepath::testing
