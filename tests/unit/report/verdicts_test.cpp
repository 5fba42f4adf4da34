#include <doctest/doctest.h>

#include <random>

#include "observed_pool.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::testing {
namespace {

using report::JobVerdict;
using report::RequestsState;

struct JudgedPool : ObservedPool {
  static constexpr UnixTime now = 100'000;
  report::Observations observed;

  JudgedPool() { configure(""); }

  void configure(const std::string& group, const std::string& policy = "packing",
                 const std::string& top = "") {
    config = config_with(fmt::format("policy: {}\n{}\ngroups: {{main: {{{}}}}}", policy, top, group));
  }

  void add_site(const std::string& entry, int cores = 8) {
    add_entry(entry, fmt::format("GLIDEIN_CPUS = {}; GLIDEIN_MaxMemMBs = 16384;", cores));
  }

  void submit(int count, const std::string& owner, const std::string& more = "", UnixTime waited = 5) {
    add_written_jobs(count, fmt::format(R"(Owner = "{}"; Requirements = true; EnteredCurrentStatus = {};
        ServerTime = {}; {})",
                                        owner, now - waited, now, more));
  }

  void make_sick(const std::string& entry, health::ProblemKind kind) {
    observed.problems[{"main", {"f", entry + "@g@f"}}].problems.push_back({kind, 1, "", ""});
  }

  [[nodiscard]] report::Report judged() const {
    return report::build_report(status_at(now), report::Detail::full, observed);
  }

  /// Such as "5 nowhere, 2 slot_free".
  [[nodiscard]] std::string tally() const {
    std::string text;
    for (const auto jobs = judged().jobs.value(); const auto& total : jobs.verdicts) {
      if (total.count > 0)
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", total.count, total.verdict);
    }
    return text;
  }

  [[nodiscard]] std::string why() const { return judged().job_rows.at(0).why; }
  [[nodiscard]] RequestsState state() const { return judged().requests.state; }
};

/// The same holds under both.
#define UNDER_EACH_POLICY(policy)              \
  std::string policy = "packing";              \
  SUBCASE("packing") {}                        \
  SUBCASE("classic") { (policy) = "classic"; } \
  configure("", policy)

TEST_CASE_FIXTURE(JudgedPool, "jobs take the free slots, and the rest get pilots") {
  UNDER_EACH_POLICY(policy);
  add_site("A");
  CHECK(state() == RequestsState::no_demand);
  add_pilots(1, "A", "Cpus = 3");
  submit(3, "u1");
  CHECK(tally() == "3 slot_free");
  CHECK(state() == RequestsState::no_demand);
  submit(97, "u1");
  CHECK(tally() == "97 pilots_asked, 3 slot_free");
  CHECK(state() == RequestsState::requesting);
}

TEST_CASE_FIXTURE(JudgedPool,
                  "a job that can run nowhere says whose it is, since when, and which clause is why") {
  UNDER_EACH_POLICY(policy);
  configure("jobs: JobUniverse =!= 7, match: 'entry.Site == job.Site && entry.Site != \"B\"'", policy);
  add_site("A");
  add_site("B");
  submit(4, "u1", R"(Site = "A")");
  const auto check = [&](const std::string& attributes, const std::string& why) {
    auto pool = *this;
    pool.submit(500, "u2", "ClusterId = 7;" + attributes, 86'400);
    const auto report = pool.judged();
    const auto& row = report.job_rows.at(0);
    CHECK(pool.tally() == "500 nowhere, 4 pilots_asked");
    CHECK(row.why == why);
    CHECK(row.owner == "u2");
    CHECK(row.since.value().time == now - 86'400);
    CHECK_FALSE(row.since->or_earlier);
    CHECK(row.example.value().id == "7.0");
    CHECK(report.requests.state == RequestsState::unserved);
    CHECK(report.requests.summary == "500 of 504 waiting jobs can run nowhere");
  };
  check(R"(Site = "C")", R"(`entry.Site == job.Site` does not hold with job.Site = "C" at A, B)");
  check(R"(Site = "B")", R"(`entry.Site != "B"` does not hold at B; )"
                         R"(`entry.Site == job.Site` does not hold with job.Site = "B" at A)");
  check(R"(Site = "A"; RequestMemory = 64000)", "RequestMemory = 64000 fits no pilot at A");
  check("JobUniverse = 7",
        "no group takes them: in main, `JobUniverse =!= 7` does not hold with JobUniverse = 7");
  check(R"(Site = "A"; RequestCpus = -1)", "their RequestCpus cannot be read");
}

TEST_CASE_FIXTURE(JudgedPool, "a job that no pilot so far would run is not provided for by a probe") {
  add_site("A");
  submit(5, "u1", "Requirements = TARGET.HAS_MATLAB");
  CHECK(tally() == "5 pilots_asked");
  add_pilots(1, "A", "Cpus = 8");
  CHECK(judged().requests.idle_pilots == 1);
  CHECK(tally() == "5 nowhere");
  CHECK(why() == "`TARGET.HAS_MATLAB` does not hold at A");

  add_site("B");
  add_pilots(1, "B", "HAS_MATLAB = true");
  CHECK(tally() == "5 pilots_asked");
  orders.downtimes = {{.scope = {.entry = "B"}, .end = {}, .reason = "cooling"}};
  for (const auto* const ignored : {"true", "false"}) {
    configure(fmt::format("ignore_down_entries: {}", ignored));
    CHECK(tally() == "5 held_back");
    CHECK(why() == "a downtime (by `glidepath down`: cooling) at B");
  }
}

TEST_CASE_FIXTURE(JudgedPool, "without Requirements, jobs that stay beside free slots cannot be judged") {
  configure("", "classic");
  add_site("A");
  add_pilots(1, "A", "Cpus = 8");
  submit(5, "u1", "", 900);
  CHECK(tally() == "5 unknown");
  CHECK(state() == RequestsState::impaired);
}

TEST_CASE_FIXTURE(JudgedPool, "jobs whose Requirements tell nothing are unknown once they have waited") {
  add_site("A");
  submit(4, "u1", "Requirements = TARGET.HAS_X =!= true", 900);
  std::string fault;
  const auto submit_odd = [&](int count, UnixTime waited) {
    if (fault == "evaluated") return submit(count, "u2", R"(Requirements = eval("false"))", waited);
    add_jobs(count,
             fmt::format(R"(Owner = "u2"; EnteredCurrentStatus = {}; ServerTime = {})", now - waited, now));
  };
  SUBCASE("not read") { fault = "read"; }
  SUBCASE("not evaluated") { fault = "evaluated"; }
  submit_odd(3, 5);
  CHECK(tally() == "7 pilots_asked");
  submit_odd(2, 900);
  CHECK(tally() == "2 unknown, 7 pilots_asked");
  CHECK(why().starts_with("their Requirements cannot be " + fault));
  CHECK(state() == RequestsState::impaired);
  configure("requirements: ignore");
  CHECK(tally() == "9 pilots_asked");
}

TEST_CASE_FIXTURE(JudgedPool, "a limit on running pilots holds back the jobs that it leaves no room for") {
  UNDER_EACH_POLICY(policy);
  add_site("A");
  submit(100, "u1");
  configure("idle_glideins_per_entry: {max: 1, reserve: 0}", policy);
  CHECK(tally() == "100 pilots_asked");

  configure("running_glideins_per_entry: {max: 2}", policy);
  CHECK(tally() == "84 held_back, 16 pilots_asked");
  CHECK(why() == "running_glideins_per_entry, with a max of 2, allows no more pilots at A");
  CHECK(state() == RequestsState::unserved);
  CHECK(judged().requests.summary == "84 of 100 waiting jobs would run if not held back");

  configure("", policy, "running_glideins_total: {max: 3, curb: 3}");
  CHECK(tally() == "76 held_back, 24 pilots_asked");
  CHECK(why() == "running_glideins_total, with a max of 3, allows no more pilots");
  add_pilots(3, "A");
  CHECK(tally() == "100 held_back");
  CHECK(why() == "running_glideins_total, with a max of 3, allows no more pilots at A");

  configure("", policy);
  entries.back().set("GlideinConfigPerEntryMaxGlideins", std::int64_t{4});
  CHECK(tally() == "92 held_back, 8 pilots_asked");
  CHECK(why() == "the Factory's limit allows no more pilots at A");
}

TEST_CASE_FIXTURE(JudgedPool, "requests that share a limit are each credited with their share of it") {
  add_site("A", 1);
  add_site("B", 1);
  SUBCASE("of two groups") {
    config = config_with(R"(policy: packing
running_glideins_total: {max: 10, curb: 10}
groups: {main: {jobs: Owner == "u1"}, other: {jobs: Owner == "u2"}})");
    submit(10, "u1");
    submit(10, "u2");
    CHECK(tally() == "10 held_back, 10 pilots_asked");
  }
  SUBCASE("of two entries") {
    configure("match: entry.Site == job.Site, running_glideins_total: {max: 1, curb: 1}");
    submit(1, "u1", R"(Site = "A")");
    submit(1, "u2", R"(Site = "B")");
    CHECK(tally() == "1 held_back, 1 pilots_asked");
  }
  CHECK(why().contains("running_glideins_total"));
  CHECK(state() == RequestsState::unserved);
}

TEST_CASE_FIXTURE(JudgedPool, "a Factory that queues nothing at its limit holds jobs back, and is not sick") {
  configure("", "classic");
  add_entry("A", "GlideinConfigPerEntryMaxGlideins = 3");
  add_pilots(3, "A");
  count_pilots("A", 0, 3, 0);
  submit(9, "u1");
  make_sick("A", health::ProblemKind::not_submitted);
  CHECK(tally() == "9 held_back");
  CHECK(why() == "the Factory's limit allows no more pilots at A");
}

TEST_CASE_FIXTURE(JudgedPool, "jobs are left to follow running ones only where they could have had a pilot") {
  add_site("A");
  add_pilots(5, "A");
  submit(40, "u1", "JobStatus = 2");
  submit(3, "u1");
  memory = status_at(now).decisions->groups.at(0).plan->memory;
  memory.learned.streams.begin()->second.endings = 5;
  CHECK(judged().requests.idle_pilots == 0);
  CHECK(tally() == "3 slot_free");
  CHECK(why().contains("like jobs are ending"));
  configure("running_glideins_per_entry: {max: 5}");
  CHECK(tally() == "3 held_back");
}

TEST_CASE_FIXTURE(JudgedPool, "an order, a credential or a curbed schedd holds jobs back by name") {
  UNDER_EACH_POLICY(policy);
  add_site("A");
  submit(9, "u1");
  const auto check = [&](auto arrange, std::string_view cause) {
    auto pool = *this;
    arrange(pool);
    CHECK(pool.tally() == "9 held_back");
    CHECK(pool.why().contains(cause));
  };
  check([](JudgedPool& pool) { pool.orders.drains = {{}}; }, "a drain at A");
  check([](JudgedPool& pool) { pool.skipped[{"main", {"f", "A@g@f"}}] = "the token expired"; },
        "the token expired");
  check([](JudgedPool& pool) { pool.add_schedd_ad("s1", "CurbMatchmaking = true"); }, "curb");
  check([&](JudgedPool& pool) { pool.configure("idle_glideins_per_entry: {max: 0, reserve: 0}", policy); },
        "idle_glideins_per_entry");
  check(
      [&](JudgedPool& pool) {
        pool.configure("ignore_down_entries: true", policy);
        pool.entries.back().set("GLIDEIN_In_Downtime", true);
      },
      "by its Factory");
}

TEST_CASE_FIXTURE(JudgedPool, "jobs are at sick sites only if they have no other") {
  UNDER_EACH_POLICY(policy);
  add_entry("A", R"(GLIDEIN_Site = "Lab")");
  submit(9, "u1");
  make_sick("A", health::ProblemKind::not_submitted);
  CHECK(tally() == "9 sites_sick");
  CHECK(why() == "the problem `not_submitted` at A of Lab");
  CHECK(judged().requests.summary ==
        "No Factory acts on our requests, and 9 waiting jobs can run only at sick sites");
  add_entry("B");
  CHECK(tally() == "9 pilots_asked");
  CHECK(state() == RequestsState::requesting);
}

TEST_CASE_FIXTURE(JudgedPool, "an entry that gets only a probe is sick before that is a problem") {
  add_site("A");
  submit(9, "u1");
  count_pilots("A", 0, 0, 3);
  CHECK(tally() == "9 sites_sick");
  CHECK(why() == "pilots are held at A");
}

TEST_CASE_FIXTURE(JudgedPool, "a source that fails makes verdicts unknown, and the headline is not green") {
  add_site("A");
  submit(9, "u1", "RequestMemory = 64000");
  SUBCASE("a Factory") { factory_fails = true; }
  SUBCASE("a Factory collector that has restarted") { entries.clear(); }
  SUBCASE("the pool") { pool_fails = true; }
  SUBCASE("a schedd that is ignored") {
    observed.last_queues["s1"] = {snapshot(*config).queues["s1"], 60};
    ignored_schedds = {"s1"};
    CHECK_FALSE(judged().jobs->complete);
    CHECK(judged().requests.summary == "Not all waiting jobs can be seen");
  }
  CHECK(tally() == "9 unknown");
  CHECK(state() >= RequestsState::impaired);
}

TEST_CASE_FIXTURE(JudgedPool, "a young collector's empty pool is not green") {
  add_site("A");
  pool_is_young = true;
  CHECK(state() == RequestsState::impaired);
  CHECK_FALSE(judged().jobs->complete);
}

TEST_CASE_FIXTURE(JudgedPool, "a job that two groups take is counted once, with the better verdict") {
  config = config_with(R"(policy: packing
groups:
  none: {match: 'false', policy: classic}
  few: {running_glideins_per_entry: {max: 1}}
  main: {running_glideins_per_entry: {max: 2}})");
  add_site("A");
  submit(30, "u1");
  CHECK(tally() == "6 held_back, 24 pilots_asked");
  CHECK(why().starts_with("in group few, running_glideins_per_entry"));
}

/// Entry Free is in no tier, and entry Paid is in the tier cloud.
struct TieredPool : JudgedPool {
  TieredPool() {
    add_site("Free");
    add_site("Paid");
  }

  void set_terms(const std::string& terms, const std::string& groups = "main: {}") {
    config = config_with(
        fmt::format("policy: packing\ngroups: {{{}}}\ntiers: {{cloud: {{entries: Site == \"Paid\", {}}}}}",
                    groups, terms));
  }

  void limit_free_pilots(Count most) { entries.front().set("GlideinConfigPerEntryMaxGlideins", most); }

  [[nodiscard]] cycle::Cycle cycle() const {
    const auto status = status_at(now);
    return {1, status.input, {}, safety::Gate::settled(), status.now.instant, status.decisions};
  }

  /// By the last group.
  [[nodiscard]] std::string said_of(const std::string& entry) const {
    return explain::entry(cycle(), {}, {.entry = entry}).explanations.back().summary;
  }

  [[nodiscard]] std::string said_to(const std::string& owner, const std::string& entry) const {
    return explain::jobs(cycle(), {}, {.owner = owner, .scope = {.entry = entry}})
        .jobs.at(0)
        .reasons.at(0)
        .why;
  }
};

TEST_CASE_FIXTURE(TieredPool, "a later tier that is not needed is no obstacle") {
  set_terms("max_cores: 16");
  submit(100, "u1");
  CHECK(tally() == "100 pilots_asked");
  CHECK(state() == RequestsState::requesting);
  const std::string rule = "tier cloud is asked only for jobs that earlier entries do not serve";
  CHECK(
      said_of("Paid").ends_with(fmt::format("nothing is wrong with it, but {}, and pilots for the 100 idle "
                                            "jobs that could run there are asked of Free",
                                            rule)));
  CHECK(said_to("u1", "Paid") == "and may run there; " + rule);
}

TEST_CASE_FIXTURE(TieredPool, "a tier's cap or budget holds back the jobs that its pilots leave") {
  limit_free_pilots(1);
  submit(100, "u1");
  std::string limit = "max_cores of tier cloud";
  SUBCASE("max_cores") { set_terms("max_cores: 16"); }
  SUBCASE("a budget") {
    entries.back().set("GLIDEIN_Max_Walltime", Count{360'000});
    set_terms("price: 1, budget: {amount: 250}");
    limit = "the budget of tier cloud";
  }
  limit += " has no room for another pilot";
  CHECK(tally() == "76 held_back, 24 pilots_asked");
  CHECK(why() == limit + " (at Paid); the Factory's limit allows no more pilots at Free");
  CHECK(state() == RequestsState::unserved);
  CHECK(said_of("Paid").ends_with("to keep 2 pilots queued; " + limit));
  CHECK(said_to("u1", "Paid") == "but " + limit);
  CHECK(judged().groups.at(0).entries->at(1).notes.at(0).detail == limit);
}

TEST_CASE_FIXTURE(TieredPool, "a tier with an `after` provides only for the jobs that have waited so long") {
  set_terms("after: 1h");
  const std::string rule = "tier cloud takes only jobs that have waited 1h";
  entries.front().set("GLIDEIN_In_Downtime", true);
  submit(30, "young");
  CHECK(tally() == "30 held_back");
  CHECK(why().starts_with(rule + " (at Paid); a downtime"));
  CHECK(said_of("Paid").ends_with(rule + ", and none of the 30 idle jobs that could run there has"));

  submit(20, "old", "", 4000);
  CHECK(tally() == "30 held_back, 20 pilots_asked");
  CHECK(judged().job_rows.at(0).owner == "young");
  CHECK(why().starts_with(rule));
  CHECK(said_to("young", "Paid") == "but " + rule);
  CHECK(said_to("old", "Paid") == "and pilots are asked for");

  entries.front().set("GLIDEIN_In_Downtime", false);
  CHECK(tally() == "50 pilots_asked");
}

TEST_CASE_FIXTURE(TieredPool, "pilots that stay queued do not hide the tier that holds jobs back") {
  std::string groups = "main: {}";
  SUBCASE("in one group") {}
  SUBCASE("in another") { groups = R"(main: {entries: Site == "Free"}, paying: {entries: Site == "Paid"})"; }
  submit(100, "u1");
  auto& queue = memory.entries[{"f", "Free@g@f"}].learned.congestion;
  queue.seen_at = now - 60;
  queue.seconds_full = 3600;
  set_terms("max_cores: 16", groups);
  CHECK(tally() == "84 held_back, 16 pilots_asked");
  CHECK(why().contains("max_cores of tier cloud has no room for another pilot (at Paid)"));
  set_terms("after: 1h", groups);
  CHECK(tally() == "100 held_back");
  CHECK(why().contains("tier cloud takes only jobs that have waited 1h (at Paid)"));
  entries.back().set("GLIDEIN_In_Downtime", true);
  CHECK(tally() == "100 pilots_asked");
}

TEST_CASE_FIXTURE(TieredPool,
                  "a group that leaves jobs to an earlier one is not at fault, and has room for its own") {
  config = config_with(R"(policy: packing
groups:
  main: {entries: Site == "Free", jobs: Owner == "u1"}
  other: {entries: Site == "Paid", running_glideins_per_entry: {max: 1}})");
  submit(50, "u1");
  CHECK(tally() == "50 pilots_asked");
  CHECK(state() == RequestsState::requesting);
  CHECK(said_of("Paid").ends_with("pilots for the 50 idle jobs that could run there are left to group main"));
  submit(8, "u2");
  CHECK(tally() == "58 pilots_asked");
}

TEST_CASE_FIXTURE(JudgedPool, "one owner's many unlike jobs neither bury another's nor go uncounted") {
  configure("match: entry.Site == job.Site");
  for (int i = 0; i < 200; ++i) add_site(fmt::format("E{}", i));
  for (int i = 0; i < 1100; ++i) submit(1, "odd", fmt::format(R"(Site = "gone{}")", i));
  submit(2, "u1", R"(Site = "typo")");
  const auto report = judged();
  CHECK(report.job_rows.size() == 51);
  CHECK(std::ranges::find(report.job_rows, "u1", &report::JobRow::owner)
            ->why.ends_with(R"("typo" at all 200 entries)"));
  CHECK(tally() == "1102 nowhere");
  const auto own = report::build_jobs_report(status_at(now), observed, "u1");
  CHECK(own.summary.count == 2);
  CHECK(to_json(report::jobs_from_json(to_json(own)).value()) == to_json(own));
}

TEST_CASE_FIXTURE(JudgedPool,
                  "many entries are named by their sites, and so are those that `entries` leaves out") {
  configure("entries: Site != \"Z\", match: 'stringListMember(entry.GLIDEIN_Site, job.Sites)'");
  for (int i = 0; i < 20; ++i)
    add_entry(fmt::format("E{}", i + 10), fmt::format(R"(GLIDEIN_Site = "S{}")", i / 4));
  add_entry("Z", R"(GLIDEIN_Site = "Z")");
  SUBCASE("left out") {
    submit(1, "u1", R"(Sites = "Z")");
    CHECK(why().ends_with("at all 20 entries; they match Z, which `entries` leaves out"));
  }
  SUBCASE("one site") {
    submit(1, "u1", R"(Sites = "S1")");
    orders.drains = {{}};
    CHECK(why() == "a drain at 4 entries of S1");
  }
  SUBCASE("many sites") {
    submit(1, "u1", R"(Sites = "S1,S2,S3,S4")");
    orders.drains = {{}};
    CHECK(why() == "a drain at 16 entries of S1, S2, S3 and other sites");
  }
}

TEST_CASE("whatever the pool, each owner's rows add up to that owner's idle jobs") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
    const auto group = [&] {
      return fmt::format(
          "{{policy: {}, jobs: Kind != {}, match: entry.Kind != job.Kind, ignore_down_entries: {}, "
          "running_glideins_per_entry: {{max: {}}}}}",
          below(2) == 0 ? "classic" : "packing", below(4), below(2) == 0, 1 + below(9));
    };
    JudgedPool pool;
    pool.config = config_with(fmt::format("groups:\n  main: {}\n  other: {}", group(), group()));
    for (const std::string entry : {"A", "B", "C"}) {
      pool.add_entry(entry, fmt::format("Kind = {}; GLIDEIN_CPUS = 8; GLIDEIN_In_Downtime = {}", below(3),
                                        below(3) == 0));
      pool.add_pilots(below(3), entry, fmt::format("Cpus = {}; HAS_X = {}", below(9), below(2) == 0));
    }
    if (below(5) == 0) pool.add_schedd_ad("s1", "CurbMatchmaking = true");
    std::map<std::string, Count> left;
    for (int i = 0; i < 12; ++i) {
      const auto owner = fmt::format("u{}", below(3));
      const auto count = 1 + below(30);
      left[owner] += count;
      pool.submit(count, owner,
                  fmt::format("Kind = {}; RequestCpus = {}; Requirements = {}", below(3), 1 << below(5),
                              below(2) == 0 ? "TARGET.HAS_X" : "true"));
    }
    for (const auto rows = pool.judged().job_rows; const auto& row : rows) {
      CHECK((row.count > 0 && !row.why.empty()));
      left[row.owner.value()] -= row.count;
    }
    CHECK(std::ranges::count(left | std::views::values, 0) == std::ssize(left));
  }
}

}  // namespace
}  // namespace glidepath::testing
