#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <ranges>

#include "observed_pool.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::testing {
namespace {

/// The schedd's part is played by a second fixture, which holds only the jobs that are asked about.
struct AskedPool : ObservedPool {
  static constexpr UnixTime now = 100'000;
  report::Observations observed;

  AskedPool() { configure(""); }

  void configure(const std::string& group, const std::string& policy = "packing") {
    config = config_with(fmt::format("policy: {}\ngroups: {{main: {{{}}}}}", policy, group));
  }

  void add_site(const std::string& entry, int memory = 16384) {
    add_entry(entry, fmt::format("GLIDEIN_CPUS = 8; GLIDEIN_MaxMemMBs = {};", memory));
  }

  static std::string job_with(const std::string& more, UnixTime since = now - 5) {
    return fmt::format(R"(Owner = "u1"; Requirements = true; EnteredCurrentStatus = {}; ServerTime = {}; {})",
                       since, now + 60, more);
  }

  [[nodiscard]] cycle::Cycle cycle() const {
    const auto status = status_at(now);
    return {1, status.input, {}, safety::Gate::settled(), status.now.instant, status.decisions};
  }

  [[nodiscard]] explain::FoundJobs found(int count, const std::string& job) const {
    PoolFixture schedd = *this;
    schedd.jobs.clear();
    schedd.add_written_jobs(count, job);  // In another autocluster than any that the cycle saw.
    return {{{"s1", {schedd.snapshot(*config).queues.at("s1")}}}, {}};
  }

  [[nodiscard]] explain::Answer ask(const explain::Question& question,
                                    const explain::FoundJobs& found = {}) const {
    return explain::jobs(cycle(), observed.problems, question, found);
  }

  [[nodiscard]] explain::JobAnswer about(const std::string& job, const Scope& scope = {}) const {
    const auto answer = ask({.job = JobSelection{1, 0}, .scope = scope}, found(1, job));
    REQUIRE(answer.jobs.size() == 1);
    return answer.jobs.front();
  }

  /// Also requires what `glidepath jobs` says.
  explain::JobAnswer submit_and_ask(const std::string& more) {
    jobs.clear();
    add_written_jobs(5, job_with(more));
    const auto job = about(job_with(more));
    const auto row = report::build_jobs_report(status_at(now), observed, std::nullopt).rows.at(0);
    CHECK(job.verdict == fmt::format("{}: {}.", row.verdict, row.why));
    CHECK(job.verdict_word == row.verdict);
    CHECK(job.why == row.why);
    return job;
  }

  [[nodiscard]] explain::Explanation about_entry(const std::string& name) const {
    return explain::entry(cycle(), observed.problems, {.entry = name}).explanations.at(0);
  }

  static std::string at(const explain::JobAnswer& job, const std::string& entry) {
    for (const auto& reason : job.reasons) {
      if (std::ranges::contains(reason.entries, entry))
        return reason.example.empty() ? reason.why : reason.why + " | " + reason.example;
    }
    return {};
  }

  static std::set<std::string> ways_out(const explain::JobAnswer& job) {
    std::set<std::string> ways;
    for (const auto& each : job.without)
      ways.insert(fmt::format("{} {}: {}", each.part, each.clause, fmt::join(each.entries, ",")));
    return ways;
  }
};

TEST_CASE_FIXTURE(AskedPool,
                  "explain names each failing clause, whose it is, its values, and who lacks only it") {
  configure(R"(match: 'entry.Site =!= "D" && entry.Site =!= job.Shuns')");
  for (const auto* site : {"A", "B", "C", "D", "E"}) add_site(site);
  const std::string picky =
      R"(START = IsWelcome; IsWelcome = (TARGET.Project =?= Wanted); Wanted = "physics";)";
  add_pilots(3, "A");
  add_pilots(3, "B", "HAS_MATLAB = true;" + picky);
  add_pilots(3, "C", picky);
  add_pilots(3, "D", "HAS_MATLAB = true");
  add_pilots(3, "E", "HAS_MATLAB = false");
  const auto job =
      submit_and_ask(R"(Requirements = TARGET.HAS_MATLAB =?= true && true; Project = "art"; Shuns = "E")");
  CHECK(job.verdict_word == report::JobVerdict::nowhere);
  CHECK(at(job, "A") ==
        "but in the job's Requirements, `TARGET.HAS_MATLAB =?= true` does not hold for the pilots "
        "seen there | slot.HAS_MATLAB = undefined");
  CHECK(at(job, "B") ==
        "but in the pilots' START, `TARGET.Project =?= Wanted` does not hold for the pilots seen "
        R"(there | job.Project = "art", slot.Wanted = "physics")");
  CHECK(at(job, "D") == R"(`entry.Site =!= "D"` does not hold | entry.Site = "D")");
  CHECK(at(job, "E").contains("slot.HAS_MATLAB = false"));
  CHECK(ways_out(job) == std::set<std::string>{R"(match entry.Site =!= "D": D)",
                                               "requirements TARGET.HAS_MATLAB =?= true: A",
                                               "start TARGET.Project =?= Wanted: B"});
}

TEST_CASE_FIXTURE(AskedPool, "explain says which entries would take a smaller request") {
  add_site("A");
  add_site("B", 4000);
  add_site("Down");
  orders.downtimes = {{.scope = {.entry = "Down"}, .end = {}}};
  for (const auto* policy : {"packing", "classic"}) {
    configure("", policy);
    const auto job = submit_and_ask("RequestMemory = 64000");
    CHECK(job.verdict_word == report::JobVerdict::nowhere);
    CHECK(at(job, "A").starts_with(
        "but RequestMemory = 64000 fits no pilot | RequestMemory = 64000, and a pilot has"));
    CHECK(ways_out(job) == std::set<std::string>{"request RequestMemory = 64000: A,B"});
    CHECK(ways_out(submit_and_ask("RequestCpus = 9")) ==
          std::set<std::string>{"request RequestCpus = 9: A,B"});
    CHECK(ways_out(submit_and_ask("RequestCpus = 9; RequestMemory = 8000")) ==
          std::set<std::string>{"request RequestCpus = 9: A"});
  }
}

TEST_CASE_FIXTURE(AskedPool, "explain says that pilots are asked for only where they provide for the job") {
  add_site("A");
  CHECK(at(submit_and_ask(""), "A") == "and pilots are asked for");
  auto verdict = report::JobVerdict::held_back;
  SUBCASE("the site holds our pilots") {
    observed.problems[{"main", {"f", "A@g@f"}}].problems.push_back({health::ProblemKind::held, 1, "", ""});
    verdict = report::JobVerdict::sites_sick;
  }
  SUBCASE("the collector refuses our writes") { skipped[{"main", {"f", "A@g@f"}}] = "it is refused"; }
  SUBCASE("a downtime") { orders.downtimes = {{.scope = {.entry = "A"}, .end = {}}}; }
  SUBCASE("the Factory fails") {
    factory_fails = true;
    verdict = report::JobVerdict::unknown;
  }
  SUBCASE("the pool collector fails") {
    pool_fails = true;
    verdict = report::JobVerdict::unknown;
  }
  CHECK(submit_and_ask("").verdict_word == verdict);
  for (const auto& job : {job_with(""), job_with("RequestMemory = 5", now + 1)}) {
    const auto answer = ask({.job = JobSelection{1, 0}}, found(1, job));
    CHECK(answer.jobs.at(0).verdict_word == verdict);
    CHECK_FALSE(to_json(answer).contains("asked for"));
  }
}

TEST_CASE_FIXTURE(AskedPool, "like jobs may be split, and a job that the cycle did not see gets a preview") {
  add_site("A");
  add_pilots(1, "A", "Cpus = 3");
  add_written_jobs(3, job_with(""));
  CHECK(about(job_with("")).verdict_word == report::JobVerdict::slot_free);
  CHECK_FALSE(about(job_with("")).preview);

  const auto cluster = ask({.job = JobSelection{1}}, found(20, job_with(""))).jobs.at(0);
  CHECK(cluster.about == "Cluster 1 on s1 (20 jobs, such as 1.0)");
  CHECK(cluster.preview);
  CHECK(cluster.verdict.starts_with("pilots_asked: "));
  CHECK(cluster.verdict.contains("Like jobs are split: 17 pilots_asked, 3 slot_free."));
  CHECK(cluster.verdict.contains("This is a preview"));

  const auto unlike = about(job_with("Requirements = TARGET.HAS_MATLAB"));
  CHECK(unlike.preview);
  CHECK(unlike.verdict_word == report::JobVerdict::nowhere);
}

TEST_CASE_FIXTURE(AskedPool, "an owner's jobs are summed up by kind, and add up") {
  add_site("A");
  add_written_jobs(7, job_with(""));
  add_written_jobs(9, job_with(R"(Owner = "u2")"));
  add_written_jobs(2, job_with("JobStatus = 2"));
  for (int size = 1; size <= 40; ++size)
    add_written_jobs(size, job_with(fmt::format("RequestMemory = {}", 64000 + size)));
  const auto answer = ask({.owner = "u1"});
  const auto told =
      answer.jobs | std::views::transform([](const explain::JobAnswer& each) {
        return fmt::format("{} {}", each.count.value(), each.verdict.substr(0, each.verdict.find(':')));
      });
  CHECK(fmt::to_string(fmt::join(told, ", ")) ==
        "40 nowhere, 39 nowhere, 38 nowhere, 37 nowhere, 36 nowhere, 630 nowhere, 7 pilots_asked, 2 running");
  CHECK(to_json(explain::answer_from_json(Json::parse(to_json(answer))).value()) == to_json(answer));
  CHECK(ask({.owner = "U1"}).jobs.empty());
}

TEST_CASE_FIXTURE(AskedPool, "a failure to ask is never no such job") {
  add_site("A");
  add_written_jobs(1, job_with(""));
  const explain::Question question{.job = JobSelection{7, 0}};
  explain::FoundJobs none{{{"s1", {std::make_shared<Queue>()}}}, {}};
  CHECK(ask(question, none).jobs.empty());
  none.by_schedd["s1"].held = 1;
  CHECK(ask(question, none).jobs.at(0).verdict.starts_with("held: "));
  none.by_schedd["s1"].held = 0;

  CHECK(ask({.owner = "u1", .scope = {"other"}}).warnings.at(0) == "there is no enabled group 'other'");

  SUBCASE("a schedd fails") { none.add("s2", source_failure(Failure::Kind::timeout, "it is silent", "")); }
  SUBCASE("one is ignored") {
    ignored_schedds = {"s2"};
    CHECK(ask({.owner = "u2"}).jobs.at(0).verdict_word == report::JobVerdict::unknown);
  }
  SUBCASE("the collector is young") { pool_is_young = true; }
  const auto job = ask(question, none).jobs.at(0);
  CHECK(job.verdict.starts_with("unknown: there may be such a job"));
  CHECK(job.state == explain::JobState::unknown);
}

TEST_CASE_FIXTURE(AskedPool, "an entry that gets no pilot is told why in plain words") {
  configure(R"(entries: 'Site =!= "Out"')");
  for (const auto* site : {"A", "B", "Out"}) add_site(site);
  add_site("Small", 2000);
  add_written_jobs(2, job_with("RequestMemory = 4000"));
  const auto unused =
      about_entry("A").summary.contains("to keep 1 pilot queued") ? std::pair("B", "A") : std::pair("A", "B");
  CHECK(
      about_entry(unused.first)
          .summary.ends_with(fmt::format(
              "nothing is wrong with it, but pilots for the 2 idle jobs that could run there are asked of {}",
              unused.second)));
  CHECK(about_entry("Small").summary.ends_with("no idle job could run there"));
  CHECK(about_entry("Small").steps.at(0).why ==
        "of 2 in the group; 0 could run here, and 0 of those nowhere else");

  const std::string clause = R"(in `entries`, `Site =!= "Out"` does not hold with Site = "Out")";
  CHECK(about_entry("Out").summary.ends_with(clause));
  CHECK(at(about(job_with("RequestMemory = 4000"), {.entry = "Out"}), "Out").ends_with(clause));

  orders.downtimes = {{.scope = {.entry = "B"}, .end = {}, .configured = true}};
  CHECK(about_entry("B").summary.ends_with("a downtime (by the configuration)"));
  CHECK(about_entry("A").steps.at(0).why.ends_with("2 could run here, and 0 of those nowhere else"));

  configure(R"(entries: 'Site == "A"', running_glideins_per_entry: {max: 2})");
  add_pilots(2, "A");
  const auto limited = about_entry("A");
  CHECK(limited.summary.ends_with("running_glideins_per_entry, with a max of 2, allows no more pilots"));
  CHECK(limited.steps.at(0).why.ends_with("2 could run here, and 2 of those nowhere else"));
  CHECK(std::ranges::contains(limited.steps, "2 pilots, and it acts at 2", &explain::Step::why));
}

}  // namespace
}  // namespace glidepath::testing
