#include <doctest/doctest.h>

#include "unit/safety/bench.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

/// 100 pilots of 8 cores and 16 GB are queued at A, and a fake policy would remove them all.
struct Queued : Bench {
  Queued() {
    configure("");
    pool.entries.front().set("GLIDEIN_CPUS", "8"s);
    pool.entries.front().set("GLIDEIN_MaxMemMBs", Count{16000});
    queued(100, 0);
    fake_policy = [this](EntryPlan& plan) {
      if (plan.removal.cause == Proposal::Cause::drain) return;
      plan.size = {};
      plan.removal = proposal;
    };
  }

  void configure(const std::string& group, const std::string& policy = "packing") {
    config =
        config_with(fmt::format("policy: {}\nsafety: {{removal_budget: 100%}}\ngroups: {{main: {{match: "
                                "entry.Site == job.Site, {}}}}}",
                                policy, group));
  }

  void wait(int jobs, const std::string& attributes = "") {
    pool.add_jobs(jobs, R"(Site = "A"; RequestCpus = 1; )" + attributes);
  }

  /// How many of them a Factory would leave.
  Count spared() {
    cycle(10min);
    const auto& decision = decided.at(0);
    return decision.permit ? decision.idle + decision.margin : 100;
  }

  Proposal proposal{.level = Removal::idle};
};

}  // namespace

TEST_CASE_FIXTURE(Queued, "R13: as many pilots stay as the waiting jobs would fill, and the rest go") {
  CHECK(spared() == 0);
  wait(500);
  CHECK(spared() == 63);
  CHECK(cycle() == "IDLE(jobs_waiting) NO(no_surplus)");
  wait(30, "RequestMemory = 5000");
  CHECK(spared() == 73);
  wait(2, "RequestCpus = undefined");  // Each takes a whole slot.
  CHECK(spared() == 75);
  wait(200);
  CHECK(cycle() == "NO(jobs_waiting) NO(no_surplus)");
}

TEST_CASE_FIXTURE(Queued, "R13: jobs count unless the match or the entry's ad rules them out") {
  auto& ad = pool.entries.front();
  wait(40, R"(Site = "B")");
  wait(40, "JobStatus = 2");
  wait(10, "RequestCpus = 16");
  wait(20, "RequestMemory = 17000");
  CHECK(spared() == 0);
  SUBCASE("cores that the pilot is to find") {
    ad.set("GLIDEIN_CPUS", "auto"s);
    CHECK(spared() == 10);
    configure("", "classic");
    CHECK(spared() == 10);
    ad.set("GLIDEIN_ESTIMATED_CPUS", Count{32});
    CHECK(spared() == 5);
  }
  SUBCASE("no word of memory") {
    ad.erase("GLIDEIN_MaxMemMBs");
    CHECK(spared() == 3);
  }
  SUBCASE("GPUs") {
    wait(6, "RequestGPUs = 2");
    CHECK(spared() == 0);
    ad.set("GLIDEIN_Resource_Slots", "GPUs,type=main"s);
    CHECK(spared() == 6);
    ad.set("GLIDEIN_Resource_Slots", "GPUs,4,type=main"s);
    CHECK(spared() == 3);
    ad.set("GLIDEIN_Resource_Slots", "GPUs,1,type=main"s);
    CHECK(spared() == 0);
  }
  SUBCASE("several nodes") {
    wait(320);
    ad.set("GLIDEIN_NODES", Count{4});
    CHECK(spared() == 10);
  }
  SUBCASE("a downtime") {
    wait(80);
    ad.set("GLIDEIN_In_Downtime", true);
    configure("ignore_down_entries: true");
    CHECK(spared() == 10);
  }
  SUBCASE("jobs that are yet to be materialised") {
    wait(4, R"(JobMaterializeDigestFile = "d"; TotalSubmitProcs = 400; JobMaterializeNextProcId = 4)");
    CHECK(spared() == 50);
  }
}

TEST_CASE_FIXTURE(Queued, "R13: no more stay than the operator's limits allow") {
  wait(5000);
  configure("idle_glideins_per_entry: {max: 30}");
  CHECK(spared() == 30);
  configure("running_glideins_per_entry: {max: 24}");
  pool.client_status.clear();
  pool.add_pilot_counts("A", 100, 4);
  CHECK(spared() == 20);
}

TEST_CASE_FIXTURE(Queued, "R13: it holds with no count from the Factory, and at every level") {
  wait(80);
  SUBCASE("no count") { pool.client_status.clear(); }
  SUBCASE("WAIT") { proposal.level = Removal::wait; }
  SUBCASE("ALL") { proposal.level = Removal::all; }
  CHECK(spared() == 10);
}

TEST_CASE_FIXTURE(Queued, "R13: only the operator's word gets round it") {
  wait(80);
  proposal.cause = Proposal::Cause::configured;
  configure("removal: {type: idle}");
  CHECK(spared() == 10);
  configure("removal: {type: wait}", "classic");
  CHECK(spared() == 10);
  configure("removal: {type: idle}", "classic");
  CHECK(spared() == 0);
  configure("");
  orders.drains.push_back({.scope = {}, .end = {}});
  CHECK(spared() == 0);
}

TEST_CASE_FIXTURE(Queued, "R13: what makes packing ask for less does not cost the pilots that jobs need") {
  fake_policy = nullptr;
  wait(800);
  REQUIRE(spared() == 100);
  SUBCASE("a held pilot") { pool.client_status.front().set("GlideinMonitorStatusHeld", Count{1}); }
  SUBCASE("a pilot that fails validation") {
    pool.client_status.front().set("GlideinMonitorStatusRunning", Count{1});
    pool.add_slots(1, "A", R"(State = "Drained"; Activity = "Retiring"; GLIDEIN_Failed = true)");
  }
  SUBCASE("a request that could not be sent") { skipped[{"main", {"f", "A@g@f"}}] = "its token is missing"; }
  for (int minutes = 0; minutes < 90; ++minutes) {
    unix_time += 60;
    REQUIRE(spared() == 100);
  }
  CHECK(decided.at(0).idle <= 1);
  CHECK(decided.at(0).reasons.at(0).name() == "jobs_waiting");
}
