#include <doctest/doctest.h>

#include <algorithm>
#include <deque>

#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"
#include "support/pool_fixture.hpp"
#include "support/temp_dir.hpp"
#include "util/crypto.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using Kind = Failure::Kind;

namespace {

/// A fake launcher that prints given replies in turn, with | and ~ standing for the separators.
/// The replies "slow" and "away" are a timeout and a failure to connect.
class ScriptedTools : condor::Launcher {
 public:
  explicit ScriptedTools(std::deque<std::string> replies) : replies_(std::move(replies)) {}

  condor::Grouping grouping;

  Answer<QueuePtr> read_queue() {
    auto task = condor::read_queue({context_, "tokens", Seconds{5}}, "s1", {"<a>", "$CondorVersion: x", ""},
                                   {}, grouping);
    task.start();
    while (!task.done()) std::exchange(pending_, nullptr)();
    return task.result();
  }

 private:
  std::unique_ptr<Child> launch(condor::Command command, std::function<void(condor::Exit)> on_exit) override {
    const bool grouped = std::ranges::contains(command.arguments, "-group-by");
    const auto& layout = grouped ? command.arguments.back() : command.input;
    const auto mark = layout.empty() ? "" : layout.substr(layout.find_first_of("|~") + 1, 8);
    std::string output;
    for (const char c : replies_.at(0)) {
      const auto separator = grouped ? fmt::format(" \"{}{}\"{}", c, mark, c == '|' ? ' ' : '\n') : c + mark;
      output += c == '|' || c == '~' ? separator : std::string(1, c);
    }
    replies_.pop_front();
    condor::Exit exit{.output = output};
    if (output == "slow") exit = {.how = condor::Exit::How::timed_out};
    if (output == "away") exit = {.code = 1, .errors = "Failed to connect"};
    pending_ = [=] { on_exit(exit); };
    return std::make_unique<Child>();
  }

  std::deque<std::string> replies_;
  std::function<void()> pending_;
  condor::Context context_{*this, [] { return Now{}; },
                           [](const std::function<void()>& function) { function(); }};
};

const std::string own_name = R"("s1"|0|5~)";
const std::string job = "1|0|1|0|0|undefined|undefined|1~";

std::string totals(int jobs) {
  return fmt::format("[Jobs = {}; SchedulerJobs = 0; AllusersJobs = 9; ServerTime = 5]", jobs);
}

}  // namespace

TEST_CASE("a queue counts only with the schedd's own word that it is whole") {
  CHECK(ScriptedTools({own_name, job + job + "|1|1|9|undefined|5", totals(2)})
            .read_queue()
            .value()
            ->shapes.at(0)
            .counts.idle == 2);
  CHECK(ScriptedTools({own_name, "|0|0|9|undefined|5", totals(0)}).read_queue().value()->shapes.empty());

  const std::vector<std::pair<std::string, std::string>> unproven{
      {"", "without its summary"},
      {job, "without its summary"},
      {job + "|2|0|9|undefined|5", "sent 1 jobs, and its summary counts 2"},
      {job + "|1|0|undefined|undefined|undefined", "not the schedd's own"},
      {job + "|1|0|9|\"me\"|5", "only one user's jobs"},
      {"1|0~|1|0|9|undefined|5", "2 columns"},
  };
  for (const auto& each : unproven) {
    const auto queue = ScriptedTools({own_name, each.first}).read_queue();
    REQUIRE_FALSE(queue);
    CHECK(queue.error().kind == Kind::malformed_reply);
    CHECK_MESSAGE(queue.error().detail.contains(each.second), queue.error().detail);
  }
  CHECK(ScriptedTools({R"("s9"|0|5~)"}).read_queue().error().detail.contains("answered by 's9'"));
}

TEST_CASE("R9: totals that disagree twice running fail the schedd") {
  const auto one_job = job + "|1|0|9|undefined|5";
  CHECK(ScriptedTools({own_name, one_job, totals(101)}).read_queue());
  CHECK(ScriptedTools({own_name, one_job, totals(102), one_job, totals(1)}).read_queue());
  CHECK_FALSE(ScriptedTools({own_name, one_job, totals(102), one_job, totals(102)}).read_queue());
}

TEST_CASE("a grouped queue counts only if the totals bear it out, and is otherwise read job by job") {
  const auto group = [](int jobs, std::string_view since = "") {
    return fmt::format(R"({}|"7.0 ... 9.9"|undefined|1|"[]"{}~)", jobs, since);
  };
  const auto long_queue = [](int time) { return fmt::format(R"("s1"|9000|{}~)", time); };
  const auto rest = [](std::string_view id) {
    return fmt::format("1|0|1|0|0|undefined|undefined|1|{}|undefined|undefined~|1|0|9|undefined|5", id);
  };
  const auto witness = [](int still_idle, int all) {
    return fmt::format(
        "[Jobs = {}; SchedulerJobs = 0; AllusersJobs = 9; AllusersIdle = {}; ServerTime = 9000]", still_idle,
        all);
  };
  const auto one_job = job + "|1|0|9|undefined|5";
  const auto counts_of = [](ScriptedTools& tools) {
    const auto counts = tools.read_queue().value()->shapes.at(0).counts;
    CHECK((tools.grouping.pause > 0) == (counts.idle == 1));
    return std::array{counts.idle, counts.idle_10m, counts.idle_1h};
  };
  const auto by_age = [&](int still_idle, int all, int time = 9000) {
    ScriptedTools tools({long_queue(time), group(5000), group(3000), group(1000), rest("undefined"),
                         witness(still_idle, all), one_job, totals(1)});
    return counts_of(tools);
  };
  const std::array<Count, 3> grouped{9001, 8000, 5000};
  const std::array<Count, 3> listed{1, 0, 0};
  CHECK(by_age(9000, 9001) == grouped);
  CHECK(by_age(8900, 8950) == grouped);  // Jobs left meanwhile.
  CHECK(by_age(9001, 9002) == listed);   // One job is missing.
  CHECK(by_age(4500, 9001) == listed);
  CHECK(by_age(9000, 12000) == listed);
  CHECK(by_age(9000, 9001, 8000) == listed);

  ScriptedTools by_second({long_queue(9000),
                           group(5000, "|5400") + group(3000, "|8400") + group(1000, "|8401"),
                           rest("undefined"), witness(9000, 9001)});
  by_second.grouping.by_age = 0;
  CHECK(counts_of(by_second) == grouped);

  ScriptedTools hiding({long_queue(9000), group(9000), "", "", rest("3"), one_job, totals(1)});
  CHECK(counts_of(hiding) == listed);

  ScriptedTools pausing({long_queue(9000), one_job, totals(1)});
  pausing.grouping.pause = 2;
  CHECK(counts_of(pausing) == listed);
}

TEST_CASE("a queue that is too long to list is soon grouped again") {
  const std::string long_queue = R"("s1"|9000|9000~)";
  ScriptedTools tools({long_queue, "away", long_queue, "slow", long_queue, "slow"});
  CHECK(tools.read_queue().error().kind == Kind::connectivity);
  CHECK(tools.grouping.pause == 0);
  CHECK(tools.read_queue().error().kind == Kind::timeout);
  CHECK(tools.grouping.pause > 1);
  CHECK(tools.read_queue().error().kind == Kind::timeout);
  CHECK(tools.grouping.pause == 0);
}

TEST_CASE("a value cannot forge a row") {
  std::vector<std::string> seen;
  const auto parsed =
      condor::Table({"A", "B"}, {}, "MARK").parse("1|MARK\"x\n2|\"y\"~\n\"~MARK", [&](const Row& row) {
        seen.push_back(row.text(1));
      });
  CHECK(parsed);
  CHECK(seen == std::vector{"x\n2|\"y\"~\n"s});
}

TEST_CASE("failures are typed by what the tool says") {
  const auto kind = [](const char* said) {
    return condor::diagnose("condor_q", {.code = 1, .errors = said}, "none", 0).kind;
  };
  CHECK(kind("Error: communication error\nAUTHENTICATE:1003:Failed") == Kind::authentication);
  CHECK(kind("SECMAN:2002:Configuration Problem") == Kind::authentication);
  CHECK(kind("Error: communication error\nSECMAN:2010:Received \"DENIED\"") == Kind::authorisation);
  CHECK(kind("CEDAR:6001:Failed to connect to <a>") == Kind::connectivity);
  CHECK(kind("SECMAN:2007:Read failure") == Kind::timeout);
  CHECK(kind("something new") == Kind::malformed_reply);
}

TEST_CASE("the remedy tells a missing, an expired and a wrong token apart, and quotes none") {
  const TempDir tokens;
  const auto remedy = [&](UnixTime now) {
    return condor::diagnose("condor_q", {.code = 1, .errors = "AUTHENTICATE:1003"}, tokens.path(), now)
        .remedy;
  };
  CHECK(remedy(0).contains("no readable token"));
  const auto claims = crypto::base64url(R"({"exp":86400})");
  tokens.write("token", "e30." + claims + ".c2ln\n");
  CHECK(remedy(86400).contains("expired at 1970-01-02T00:00:00Z"));
  CHECK(remedy(0).contains("are refused"));
  CHECK_FALSE(remedy(0).contains(claims));
}

TEST_CASE("a Factory that has stopped, or whose only entry is unreadable, draws a warning") {
  PoolFixture pool;
  pool.add_entry("A", "GLIDEIN_CPUS = {8}");
  CHECK(pool.sight(*config_with("groups: {main: {}}")).factories.at("f")->warnings ==
        std::vector{"skipped entry A@g@f: cannot read its number of cores"s,
                    "offers no entry; is the Factory running?"s});
}

TEST_CASE("ads from another identity are passed over, one by one") {
  const auto config = config_with("groups: {main: {}}");
  PoolFixture pool;
  pool.add_entry("A", R"(AuthenticatedIdentity = "stranger@f")");
  pool.add_entry("B");
  pool.add_entry("C", R"(Name = "C D@g@f")");
  pool.add_entry("key",
                 R"(GlideinMyType = "glidefactoryglobal"; Name = "g@f"; PubKeyType = "RSA"; PubKeyID = "1";
                           AuthenticatedIdentity = "stranger@f")");
  pool.add_pilot_counts("B", 1, 2);
  pool.dealings.back().set("AuthenticatedIdentity", "stranger@f"s);
  const auto offers = pool.sight(*config).factories.at("f");
  REQUIRE(offers->entries.size() == 1);
  CHECK(offers->entries.front()->id.name == "B@g@f");
  CHECK(offers->keys.empty());
  CHECK_FALSE(offers->dealings_of("vo.main", "B@g@f").pilots);
  CHECK(offers->warnings.size() == 2);
}
