#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "base/crypto.hpp"
#include "condor/diagnosis.hpp"
#include "condor/private_tokens.hpp"
#include "condor/reads.hpp"
#include "support/pool_fixture.hpp"
#include "support/temp_dir.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

/// A fake launcher that prints given replies in turn, with | and ~ standing for the separators.
/// The replies "slow", "away" and "refused" are a timeout, a failure to connect and a wrong token.
/// After the last reply it begins again. No job is odd, and the queries for those take no reply.
class ScriptedTools : process::Launcher {
 public:
  explicit ScriptedTools(std::deque<std::string> replies) : replies_(std::move(replies)) {}

  ScheddAddress address{"<a>", "$CondorVersion: x", ""};
  condor::ScheddMemory memory;
  int calls = 0;
  int queries_for_odd_jobs = 0;

  SourceResult<QueuePtr> read_queue() {
    auto task = condor::read_queue({context_, "tokens", Seconds{5}}, "s1", address, {}, memory);
    task.start();
    while (!task.done()) std::exchange(pending_, nullptr)();
    return task.result();
  }

 private:
  std::unique_ptr<Child> launch(process::Command command,
                                std::function<void(process::Exit)> on_exit) override {
    const bool grouped = std::ranges::contains(command.arguments, "-group-by");
    const auto& layout = grouped ? command.arguments.back() : command.input;
    const auto mark = layout.empty() ? "" : layout.substr(layout.find_first_of("|~") + 1, 8);
    std::string output;
    const bool samples = !grouped && std::ranges::contains(command.arguments, "-af:V");
    const bool lists_ids = layout.contains("ProcId") && !layout.contains("JobStatus");
    for (const char c : samples ? ""s : lists_ids ? "|0|0|9|undefined|5|0|0|0|0"s : replies_.at(0)) {
      const auto separator = grouped ? fmt::format(" \"{}{}\"{}", c, mark, c == '|' ? ' ' : '\n') : c + mark;
      output += c == '|' || c == '~' ? separator : std::string(1, c);
    }
    if (samples || lists_ids) {
      ++queries_for_odd_jobs;
    } else {
      replies_.push_back(replies_.front());
      replies_.pop_front();
      ++calls;
    }
    process::Exit exit{.output = output};
    if (output == "slow") exit = {.how = process::Exit::How::timed_out};
    if (output == "away") exit = {.code = 1, .errors = "Failed to connect"};
    if (output == "refused") exit = {.code = 1, .errors = "AUTHENTICATE:1003"};
    pending_ = [=] { on_exit(exit); };
    return std::make_unique<Child>();
  }

  std::deque<std::string> replies_;
  std::function<void()> pending_;
  process::Context context_{*this, [] { return Now{}; },
                            [](const std::function<void()>& function) { function(); }};
};

const std::string own_name = R"("s1"|0|5~)";
const std::string job = "1|0|1|0|0|undefined|undefined|0|0|undefined|undefined|1~";

std::string totals(int jobs) {
  return fmt::format("[Jobs = {}; SchedulerJobs = 0; AllusersJobs = 9; ServerTime = 5]", jobs);
}

}  // namespace

TEST_CASE("a queue counts only with the schedd's own word that it is whole") {
  CHECK(ScriptedTools({own_name, job + job + "|1|1|9|undefined|5|0|0|0|0", totals(2)})
            .read_queue()
            .value()
            ->shapes.at(0)
            .counts.idle == 2);
  CHECK(ScriptedTools({own_name, "|0|0|9|undefined|5|0|0|0|0", totals(0)})
            .read_queue()
            .value()
            ->shapes.empty());

  const std::vector<std::pair<std::string, std::string>> unproven{
      {"", "without its summary"},
      {job, "without its summary"},
      {job + "|2|0|9|undefined|5|0|0|0|0", "sent 1 jobs, and its summary counts 2"},
      {job + "|1|0|undefined|undefined|undefined|0|0|0|0", "not the schedd's own"},
      {job + "|1|0|9|\"me\"|5|0|0|0|0", "only one user's jobs"},
      {"1|0~|1|0|9|undefined|5|0|0|0|0", "2 columns"},
  };
  for (const auto& each : unproven) {
    const auto queue = ScriptedTools({own_name, each.first}).read_queue();
    REQUIRE_FALSE(queue);
    CHECK(queue.error().kind == Failure::Kind::malformed_reply);
    CHECK_MESSAGE(queue.error().detail.contains(each.second), queue.error().detail);
  }
  CHECK(ScriptedTools({R"("s9"|0|5~)"}).read_queue().error().detail.contains("answered by 's9'"));
}

TEST_CASE("R9: totals that disagree twice running fail the schedd") {
  const auto one_job = job + "|1|0|9|undefined|5|0|0|0|0";
  CHECK(ScriptedTools({own_name, one_job, totals(101)}).read_queue());
  CHECK(ScriptedTools({own_name, one_job, totals(102), own_name, one_job, totals(1)}).read_queue());
  CHECK_FALSE(ScriptedTools({own_name, one_job, totals(102)}).read_queue());
}

TEST_CASE("R9: jobs that come or go between the two counts are no disagreement") {
  const auto after = [](int totalled, int counted) {
    return fmt::format("[Jobs = {}; SchedulerJobs = 0; AllusersJobs = 9; AllusersIdle = {}; ServerTime = 5]",
                       totalled, counted);
  };
  const auto one_job = job + "|1|0|9|undefined|5|1|0|0|0";
  CHECK(ScriptedTools({own_name, one_job, after(601, 601)}).read_queue());
  CHECK_FALSE(ScriptedTools({own_name, one_job, after(601, 1)}).read_queue());
  // The schedd had them all along, and the listing lost them.
  CHECK_FALSE(ScriptedTools({own_name, job + "|1|0|9|undefined|5|601|0|0|0", after(601, 601)}).read_queue());
}

TEST_CASE("after a read without odd jobs, they are looked for only if the counts leave room for one") {
  for (const auto& [counted, totalled, queries] : {std::tuple{1, 1, 1}, {2, 1, 3}, {1, 2, 3}}) {
    ScriptedTools tools(
        {own_name, fmt::format("{}|1|0|9|undefined|5|{}|0|0|0", job, counted), totals(totalled)});
    CHECK((tools.read_queue() && tools.read_queue()));
    CHECK(tools.queries_for_odd_jobs == queries);
  }
}

TEST_CASE("a listing does not count if the schedd's clock passed the time at which it stops screening") {
  const auto queue = ScriptedTools({own_name, "|0|0|9|undefined|5000|0|0|0|0"}).read_queue();
  CHECK(queue.error().detail.contains("clock jumped"));
}

TEST_CASE("R1: a lost connection or a failed proof is tried once more, and a refusal is not") {
  const auto one_job = job + "|1|0|9|undefined|5|0|0|0|0";
  CHECK(ScriptedTools({"away", own_name, one_job, totals(1)}).read_queue());
  CHECK(ScriptedTools({own_name, job, own_name, one_job, totals(1)}).read_queue());
  for (const auto& [reply, calls] : {std::pair{"away", 2}, {"refused", 1}, {"slow", 1}}) {
    ScriptedTools tools({reply});
    CHECK_FALSE(tools.read_queue());
    CHECK(tools.calls == calls);
  }
}

TEST_CASE("R1: 50 schedds that each fail 1% of their reads leave the gate open in over 90% of cycles") {
  constexpr int cycles = 240;
  constexpr int cycles_to_settle = 10;
  std::mt19937 random(1);
  int failed_reads = 0;
  int open = 0;
  for (int cycle = 0, healthy_for = cycles_to_settle; cycle < cycles; ++cycle) {
    ++healthy_for;
    for (int schedd = 0; schedd < 50; ++schedd) {
      std::deque<std::string> replies;
      for (; random() % 100 == 0; ++failed_reads) replies.insert(replies.end(), {own_name, "away"});
      replies.insert(replies.end(), {own_name, "|0|0|9|undefined|5|0|0|0|0", totals(0)});
      if (!ScriptedTools(replies).read_queue()) healthy_for = 0;
    }
    open += healthy_for > cycles_to_settle ? 1 : 0;
  }
  CHECK(failed_reads > 100);
  CHECK(open > cycles * 9 / 10);
}

TEST_CASE("a grouped queue counts only if the totals bear it out, and is otherwise read job by job") {
  const auto group = [](int jobs, std::string_view since = "") {
    return fmt::format(R"({}|"7.0 ... 9.9"|undefined|1|"[]"{}~)", jobs, since);
  };
  const auto long_queue = [](int time) { return fmt::format(R"("s1"|9000|{}~)", time); };
  const auto rest = [](int all = 9001) {
    return fmt::format("{}|1|0|9|undefined|5|{}|0|200|0", job, all - 200);
  };
  const auto none_hidden = totals(0);
  const auto witness = [](int still_idle, int all) {
    return fmt::format(
        "[Jobs = {}; SchedulerJobs = 0; AllusersJobs = 9; AllusersIdle = {}; ServerTime = 9000]", still_idle,
        all);
  };
  const auto one_job = job + "|1|0|9|undefined|5|0|0|0|0";
  const auto counts_of = [](ScriptedTools& tools) {
    const auto counts = tools.read_queue().value()->shapes.at(0).counts;
    CHECK((tools.memory.grouping.reads_without > 0) == (counts.idle == 1));
    return std::array{counts.idle, counts.idle_10m, counts.idle_1h};
  };
  const auto by_age = [&](int still_idle, int all, int time = 9000) {
    ScriptedTools tools({long_queue(time), group(5000), group(3000) + group(3000), group(1000), rest(all),
                         none_hidden, witness(still_idle, all), one_job, totals(1)});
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
                           group(5000, "|5400") + group(3000, "|8400") + group(1000, "|8401"), rest(),
                           none_hidden, witness(9000, 9001)});
  by_second.memory.grouping.reads_by_age = 0;
  CHECK(counts_of(by_second) == grouped);

  // Jobs that came one by one: the trial is cut short, and the same read goes by ranges of ages.
  std::string singles;
  for (int second = 0; second < 9000 / 8; ++second) singles += group(1, fmt::format("|{}", second));
  ScriptedTools one_by_one({long_queue(9000), singles, group(5000), group(3000), group(1000), rest(),
                            none_hidden, witness(9000, 9001)});
  one_by_one.memory.grouping.reads_by_age = 0;
  CHECK(counts_of(one_by_one) == grouped);
  CHECK(one_by_one.memory.grouping.reads_by_age > 50);

  ScriptedTools too_long_to_try({R"("s1"|200001|9000~)", group(5000), group(3000), group(1000), rest(),
                                 none_hidden, witness(9000, 9001)});
  too_long_to_try.memory.grouping.reads_by_age = 0;
  CHECK(counts_of(too_long_to_try) == grouped);

  ScriptedTools hiding({long_queue(9000), group(9000), "", "", rest(), totals(1), one_job, totals(1)});
  CHECK(counts_of(hiding) == listed);

  ScriptedTools pausing({long_queue(9000), one_job, totals(1)});
  pausing.memory.grouping.reads_without = 2;
  CHECK(counts_of(pausing) == listed);
}

TEST_CASE("long queues make their first trial by the second in different reads") {
  std::set<int> reads_until_trial;
  for (int port = 9600; port < 9620; ++port) {
    ScriptedTools tools({R"("s1"|100000|9000~)", "refused"});
    tools.address.sinful = fmt::format("<127.0.0.1:{}>", port);
    REQUIRE_FALSE(tools.read_queue());
    reads_until_trial.insert(tools.memory.grouping.reads_by_age);
  }
  CHECK(reads_until_trial.size() > 10);
  CHECK(*reads_until_trial.begin() > 0);
}

TEST_CASE("a queue that is too long to list is soon grouped again") {
  const std::string long_queue = R"("s1"|9000|9000~)";
  ScriptedTools tools({long_queue, "refused", long_queue, "slow", long_queue, "slow"});
  CHECK(tools.read_queue().error().kind == Failure::Kind::authentication);
  CHECK(tools.memory.grouping.reads_without == 0);
  CHECK(tools.read_queue().error().kind == Failure::Kind::timeout);
  CHECK(tools.memory.grouping.reads_without > 1);
  CHECK(tools.read_queue().error().kind == Failure::Kind::timeout);
  CHECK(tools.memory.grouping.reads_without == 0);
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
  CHECK(kind("Error: communication error\nAUTHENTICATE:1003:Failed") == Failure::Kind::authentication);
  CHECK(kind("SECMAN:2002:Configuration Problem") == Failure::Kind::authentication);
  CHECK(kind("Error: communication error\nSECMAN:2010:Received \"DENIED\"") == Failure::Kind::authorisation);
  CHECK(kind("CEDAR:6001:Failed to connect to <a>") == Failure::Kind::connectivity);
  CHECK(kind("SECMAN:2007:Read failure") == Failure::Kind::timeout);
  CHECK(kind("something new") == Failure::Kind::malformed_reply);
}

TEST_CASE("the remedy tells a missing, an expired and a wrong token apart, and quotes none") {
  const TempDir tokens;
  const auto remedy = [&](UnixTime now) {
    return condor::diagnose("condor_q", {.code = 1, .errors = "AUTHENTICATE:1003"}, tokens.path(), now)
        .remedy;
  };
  CHECK(remedy(0).contains("no readable token"));
  const auto claims = crypto::base64url(R"({"exp":86400})");
  const auto file = tokens.write("token", "e30." + claims + ".c2ln\n");
  std::filesystem::permissions(file, std::filesystem::perms::all);
  CHECK(remedy(0).contains("open to all users"));
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  CHECK(remedy(86400).contains("expired at 1970-01-02T00:00:00Z"));
  CHECK(remedy(0).contains("are refused"));
  CHECK_FALSE(remedy(0).contains(claims));
}

TEST_CASE("a token folder is read as HTCondor filters it, and as people save tokens") {
  const TempDir folder;
  const auto token_until = [](int time) {
    return fmt::format("e30.{}.{}", crypto::base64url(fmt::format(R"({{"exp":{}}})", time)),
                       std::string(43, 's'));
  };
  const auto token = token_until(100);
  const auto write = [&](const char* name, const std::string& content) {
    std::filesystem::permissions(folder.write(name, content), std::filesystem::perms::owner_all);
  };
  for (const auto* backup : {"pool.token~", ".hidden", "#auto#", "old.dpkg-old", "renew.sh"})
    write(backup, token_until(900));
  write("a-note", "\xff\xfeh\0i\0"s);
  write("clean", "# ours\n" + token + '\n');
  write("marked", "\xEF\xBB\xBF" + token + "\r\n");
  write("wrapped", token.substr(0, 10) + '\n' + token.substr(10, 30) + "\n  " + token.substr(40) + "\nend\n");

  const auto files = condor::scan_token_dir(folder.path());
  REQUIRE(files.size() == 4);
  CHECK(files.front().problem.contains("UTF-16"));
  for (const auto& file : std::span(files).subspan(1)) {
    REQUIRE(file.tokens.size() == 1);
    CHECK(file.tokens.front().reveal() == token);
    CHECK(file.suits_tools == (file.path.filename() == "clean"));
  }
  const auto remedy =
      condor::diagnose("condor_q", {.code = 1, .errors = "AUTHENTICATE:1003"}, folder.path(), 500).remedy;
  CHECK(remedy.contains("expired at 1970-01-01T00:01:40Z"));
  CHECK(remedy.contains("a-note is not used"));
}

TEST_CASE("only the token copies of a process that is gone are removed") {
  const auto in_use = condor::PrivateTokens::make({{"token", Secret("x")}}).value();
  const auto abandoned = in_use->folder().string() + "-abandoned";
  std::filesystem::create_directory(abandoned);
  std::filesystem::create_symlink("/proc/0/fd/9", abandoned + "/token");
  condor::PrivateTokens::remove_abandoned();
  CHECK_FALSE(std::filesystem::exists(abandoned));
  CHECK(read_file(in_use->folder() / "token", 9) == "x");
}

TEST_CASE("a Factory that has stopped, or whose only entry is unreadable, draws a warning") {
  PoolFixture pool;
  pool.add_entry("A", "GLIDEIN_CPUS = {8}");
  CHECK(pool.snapshot(*config_with("groups: {main: {}}")).factories.at("f")->warnings ==
        Warnings{
            {Warning::Kind::entry_cores_unreadable, "skipped entry A@g@f: cannot read its number of cores"},
            {Warning::Kind::no_entries, "offers no entry; is the Factory running?"}});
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
  pool.client_status.back().set("AuthenticatedIdentity", "stranger@f"s);
  const auto factory_ads = pool.snapshot(*config).factories.at("f");
  REQUIRE(factory_ads->entries.size() == 1);
  CHECK(factory_ads->entries.front()->id.name == "B@g@f");
  CHECK(factory_ads->keys.empty());
  CHECK_FALSE(factory_ads->client_status("vo.main", "B@g@f").pilots);
  CHECK(factory_ads->warnings.size() == 2);
}
