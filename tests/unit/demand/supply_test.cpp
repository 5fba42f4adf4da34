#include <doctest/doctest.h>

#include <numeric>

#include "demand/reconcile.hpp"
#include "unit/demand/packing_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

Count pilots_at_one_entry(const std::string& entry, int jobs, const std::string& job = "",
                          const std::string& group = "") {
  Packing at(group);
  at.pool.add_entry("A", entry);
  at.pool.add_written_jobs(jobs, job);
  return at.growth().at(0);
}

Count in_all(const std::vector<Count>& pilots) { return std::reduce(pilots.begin(), pilots.end()); }

}  // namespace

TEST_CASE("supply: a pilot's size follows the ad, its parameters and our attrs") {
  CHECK(pilots_at_one_entry(R"(GlideinParamGLIDEIN_CPUS = "32")", 64) == 2);
  CHECK(pilots_at_one_entry(R"(GlideinParamGLIDEIN_CPUS = "32")", 64, "", "attrs: {GLIDEIN_CPUS: 16}") == 4);
  CHECK(pilots_at_one_entry(eight_cores, 64, "", "attrs: {GLIDEIN_CPUS: 16}") == 8);
  CHECK(pilots_at_one_entry("GLIDEIN_CPUS = 1; GLIDEIN_MULTIGLIDEIN = 8", 64) == 8);
  CHECK(pilots_at_one_entry(eight_cores + R"(GLIDEIN_Resource_Slots = "GPUs,,8000,main")", 8,
                            "RequestGPUs = 1") == 8);
  CHECK(pilots_at_one_entry(R"(GLIDEIN_CPUS = "auto")", 160) == 3);

  const auto fixed = eight_cores + R"(GLIDEIN_SlotsLayout = "fixed";)";
  CHECK(pilots_at_one_entry(fixed, 16) == 2);
  CHECK(pilots_at_one_entry(fixed, 16, "RequestMemory = 3000") == 0);
  CHECK(pilots_at_one_entry(fixed, 16, "RequestCpus = 4") == 0);
  CHECK(pilots_at_one_entry(fixed, 16, "RequestCpus = 4", "attrs: {SLOTS_LAYOUT: partitionable}") == 8);
  CHECK(pilots_at_one_entry(fixed + R"(GLIDEIN_Resource_Slots = "GPUs,1,type=main")", 16,
                            "RequestCpus = 4") == 8);
}

TEST_CASE("supply: a request is evaluated against the slot, and rounded as a startd does") {
  const std::string two_to_four = "RequestCpus = ifThenElse(Cpus > 4, 4, max({Cpus, 2}))";
  CHECK(pilots_at_one_entry(eight_cores, 20, two_to_four) == 10);
  CHECK(pilots_at_one_entry("GLIDEIN_CPUS = 10", 30, two_to_four) == 10);
  CHECK(pilots_at_one_entry("GLIDEIN_CPUS = 1", 30, two_to_four) == 0);
  CHECK(pilots_at_one_entry(eight_cores, 20, "RequestCpus = TARGET.Cpus") == 20);
  CHECK(pilots_at_one_entry("GLIDEIN_CPUS = 8; GLIDEIN_MaxMemMBs = 16000", 56, "RequestMemory = 2000") == 8);
  CHECK(pilots_at_one_entry("GLIDEIN_CPUS = 1; GLIDEIN_MaxMemMBs = 2000", 5, "RequestMemory = 2000") == 5);
}

TEST_CASE("supply: jobs for GPUs ask only where the ad names some") {
  Packing at;
  for (int i = 0; i < 12; ++i) at.pool.add_entry(fmt::format("A{}", i), eight_cores);
  at.pool.add_entry("G", eight_cores + R"(GLIDEIN_Resource_Slots = "GPUs,type=main")");
  at.pool.add_written_jobs(10, "RequestGPUs = 4");
  const auto asked = at.growth();
  CHECK((asked.back() == 1 && in_all(asked) == 1));
}

TEST_CASE("supply: the pilots' word counts, but one odd pilot decides nothing") {
  Packing at;
  at.pool.add_entry("A", eight_cores + R"(GLIDEIN_Resource_Slots = "GPUs,1,type=main")");
  SUBCASE("overloaded pilots") {
    at.pool.add_pilots(2, "A", "TotalSlotCpus = 10; TotalSlotMemory = 25000");
    at.pool.add_written_jobs(5, "RequestCpus = 10; RequestMemory = 24000");
    CHECK(at.growth() == Maximums{5});
  }
  SUBCASE("the only one has a small disk and no GPU") {
    at.pool.add_pilots(1, "A", "TotalSlotDisk = 1000; TotalSlotGPUs = 0");
    at.pool.add_written_jobs(5, "RequestGPUs = 1; RequestDisk = 5000");
    CHECK(at.growth() == Maximums{5});
  }
  SUBCASE("several have found no GPU, although the ad names one") {
    at.pool.add_pilots(3, "A", "TotalSlotGPUs = 0");
    at.pool.add_written_jobs(5, "RequestGPUs = 1");
    CHECK(at.growth() == Maximums{1});
  }
  SUBCASE("the smallest leaves last") {
    at.pool.add_pilots(1, "A", "TotalSlotMemory = 8000");
    at.pool.add_pilots(3, "A", "TotalSlotMemory = 64000");
    at.run();
    at.pool.collector_ads.resize(1);
    at.run();
    at.pool.collector_ads.clear();
    at.pool.add_written_jobs(6, "RequestMemory = 30000");
    CHECK(at.growth().at(0) >= 3);
  }
  SUBCASE("one claims a million cores, or a hundred") {
    for (const int cores : {100, 1'000'000}) {
      at.pool.collector_ads.clear();
      at.pool.jobs.clear();
      at.pool.add_pilots(1, "A",
                         fmt::format("Cpus = {0}; TotalSlotCpus = {0}; Memory = 1e9; Disk = 1e12", cores));
      at.pool.add_written_jobs(88, "");
      at.plan = {};
      CHECK(at.growth() == Maximums{10});
    }
  }
}

TEST_CASE("supply: an idle limit stops only the jobs that could use the idle slots") {
  Packing at("idle_vms_per_entry: {max: 100, curb: 100}");
  at.pool.add_entry("A", eight_cores);
  at.pool.add_pilots(120, "A", "Cpus = 1");
  at.pool.add_written_jobs(1000, "");
  CHECK(at.growth() == Maximums{0});
  CHECK(at.entry().size.why_no_pilot == NoPilot::limit);
  at.pool.add_written_jobs(80, "RequestCpus = 8");
  CHECK(at.growth() == Maximums{80});
}

TEST_CASE("supply: a limit on all pilots is shared, among jobs and among groups") {
  Packing at("running_glideins_total: {max: 100, curb: 100}, match: job.Site == entry.Site");
  for (const auto* entry : {"A", "B", "C"}) at.pool.add_entry(entry);
  at.pool.add_written_jobs(5000, R"(Site = "A")");
  at.pool.add_written_jobs(70, R"(Site = "B")");
  at.pool.add_written_jobs(4, R"(Site = "C")");
  CHECK(at.growth() == Maximums{48, 48, 4});

  const auto config = config_with(R"(policy: packing
running_glideins_total: {max: 100, curb: 100}
match: job.Site == entry.Site
groups: {large: {jobs: Site != "C"}, small: {jobs: Site == "C"}})");
  const auto snapshot = at.pool.snapshot(*config);
  CHECK(plans_of(*config, snapshot, 1000).at(1)->entries.at(2).size.max == 4);
}

TEST_CASE("supply: demand goes only where the Factory may and does submit") {
  const auto beside_a_large_entry = [](const std::string& small, int cycles, int queued) {
    Packing at("credentials: {type: scitoken, file: t, trust_domain: grid, security_class: c}");
    at.pool.add_entry("A", "GLIDEIN_CPUS = 1;" + small);
    at.pool.add_entry("B", "GLIDEIN_CPUS = 64");
    at.pool.add_pilots(2, "A", "TotalSlotCpus = 1");
    at.pool.add_pilot_counts("A", queued, 2);
    at.pool.add_written_jobs(4, "");
    return at.growth(cycles);
  };
  CHECK(beside_a_large_entry("", 1, 0).at(0) == 4);
  for (const auto* limit :
       {"GlideinConfigDefaultPerFrontendMaxGlideins = 2", "GlideinConfigPerEntryMaxIdle = 0",
        R"(GlideinConfigPerFrontendMaxGlideins = "other:c=9,vo:c=2")",
        "GlideinConfigPerEntryMaxGlideins = 50; GlideinMonitorTotalStatusRunning = 50"}) {
    CAPTURE(std::string(limit));
    CHECK(beside_a_large_entry(limit, 1, 0) == Maximums{0, 1});
  }
  const auto when_silent = beside_a_large_entry("", 10, 0);
  CHECK((when_silent.at(0) <= 1 && when_silent.at(1) == 1));
  CHECK(beside_a_large_entry("", 10, 4).at(0) == 4);
}

TEST_CASE("supply: a Factory's count that cannot be read does not pass for an empty queue") {
  Packing at;
  at.pool.add_entry("A");
  at.pool.add_written_jobs(20, "");
  at.pool.add_pilot_counts("A", 0, 0);
  CHECK(at.growth(10) == Maximums{1});
  at.pool.client_status.front().set("GlideinMonitorStatusIdle", "many"s);
  CHECK(at.growth(10) == Maximums{20});
}

TEST_CASE("supply: a slow queue keeps its place between the batches that can run nowhere else") {
  const auto kept_after_a_delay_of = [](int minutes, int minutes_later, bool has_a_rival = false) {
    Packing at;
    at.pool.add_entry("A", eight_cores);
    if (has_a_rival) at.pool.add_entry("B", eight_cores);
    at.pool.add_pilot_counts("A", 5, 0);
    at.pool.add_written_jobs(8, "");
    at.run(minutes);
    at.pool.add_pilots(1, "A");
    at.pool.jobs["s1"].clear();
    return at.growth(minutes_later).at(0);
  };
  CHECK(kept_after_a_delay_of(180, 120) == 3);
  CHECK(kept_after_a_delay_of(180, 360) == 0);
  CHECK(kept_after_a_delay_of(180, 120, true) == 0);
  CHECK(kept_after_a_delay_of(50, 30) == 0);
}

TEST_CASE("supply: pilots that have joined are no surplus, although the Factory counts them as queued") {
  Packing at;
  at.pool.add_entry("A", eight_cores);
  at.pool.add_pilot_counts("A", 3, 0);
  at.run();
  CHECK(at.entry().removal.level == Removal::idle);
  at.pool.add_pilots(3, "A");
  at.run();
  CHECK(at.entry().removal.level == Removal::no);
}

TEST_CASE("supply: jobs that differ only a little ask for about as much as jobs that are alike") {
  const auto asked = [](int step) {
    Packing at;
    for (const auto* entry : {"A", "B", "C"}) at.pool.add_entry(entry, eight_cores);
    for (int i = 0; i < 600; ++i)
      at.pool.add_jobs(1, fmt::format("RequestCpus = 1; RequestMemory = {}; RequestDisk = {}",
                                      1100 + i * step, 1000 * i * step));
    return in_all(at.growth());
  };
  CHECK(asked(1) == asked(0));
  CHECK(asked(0) <= 75 * 9 / 5 + 1);
}

TEST_CASE("supply: a cluster with max_idle asks for what so few idle jobs can fill") {
  CHECK(pilots_at_one_entry(eight_cores, 5, R"(JobMaterializeDigestFile = "d"; TotalSubmitProcs = 20000;
                                               JobMaterializeNextProcId = 5; JobMaterializeMaxIdle = 5)") ==
        7);
}

TEST_CASE("supply: a forecast is shown, stays near the jobs that there are, and goes where they can run") {
  Packing at;
  at.pool.add_entry("A", R"(GLIDEIN_CPUS = 1; GLIDEIN_Site = "A")");
  at.pool.add_entry("B", R"(GLIDEIN_CPUS = 1; GLIDEIN_Site = "B")");
  for (const auto* entry : {"A", "B"}) at.pool.add_pilot_counts(entry, 1, 0);
  const std::string job = R"(Requirements = TARGET.GLIDEIN_Site == "B")";
  for (int minute = 0; minute < 5; ++minute) {
    at.pool.add_written_jobs(40, job);
    at.run();
  }
  at.pool.jobs["s1"].clear();
  at.run(5);
  at.pool.add_written_jobs(6, job);
  const auto asked = at.growth();
  CHECK((asked.at(0) == 0 && asked.at(1) > 6 && asked.at(1) <= 12));
  CHECK(std::ranges::contains(at.entry(1).size.steps, "forecast", &SizingStep::subject));
}

TEST_CASE("supply: jobs that end elsewhere leave no room for those that cannot run there") {
  Packing at;
  for (const auto* entry : {"A", "B"})
    at.pool.add_entry(entry, fmt::format(R"({}GLIDEIN_Site = "{}")", eight_cores, entry));
  at.pool.add_pilots(50, "A", R"(GLIDEIN_Site = "A")");
  at.pool.add_jobs(1000, "RequestCpus = 1; RequestMemory = 1024; JobStatus = 2");
  for (int minute = 0; minute < 15; ++minute) {
    at.pool.jobs["s1"].resize(at.pool.jobs["s1"].size() - 40);
    at.run();
  }
  at.pool.add_written_jobs(16, R"(Requirements = TARGET.GLIDEIN_Site == "B")");
  CHECK(at.growth() == Maximums{0, 2});
}
