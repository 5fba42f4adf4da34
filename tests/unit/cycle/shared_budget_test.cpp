#include <doctest/doctest.h>

#include "two_instances.hpp"

namespace glidepath::testing {
namespace {

using namespace std::chrono_literals;

/// More jobs than four pilots run, which cost one each for an hour.
struct PaidPair : TwoInstances {
  PaidPair() {
    set_tier("true", 1000);
    pool.add_jobs(50, "RequestCpus = 1; RequestMemory = 1000");
  }

  void set_tier(const std::string& entries, double amount, const std::string& more = "") {
    settings = fmt::format(
        "tiers: {{cloud: {{entries: '{}', max_cores: 4, budget: {{amount: {}, from: 2030-01-01, {}}}}}}}",
        entries, amount, more);
  }

  void state_spent(Host& host, double spent) {
    order(host, {.verb = cycle::OperatorCommand::Verb::budget, .tier = "cloud", .spent = spent});
  }

  /// Its figure is within some minutes of the true one, plus `more`.
  [[nodiscard]] bool knows_the_bill(const Host& host, double more = 0) const {
    return host.budget().left && std::abs(host.budget().spent - bill() - more) < 0.4;
  }

  [[nodiscard]] bool lacks_balance(Host& host) const {
    return host.controller->next_beat("f", now_at(host)).lacks_balance;
  }
};

TEST_CASE_FIXTURE(PaidPair, "ha: both instances know the bill, which does not creep through handovers") {
  start_both();
  for (int round = 0; round < 6; ++round) {
    auto& leader = a.leads() ? a : b;
    leader.controller->resign(now_at(leader));
    run(15min);
    CHECK_FALSE(leader.leads());
  }
  CHECK(bill() > 3);
  CHECK(knows_the_bill(a));
  CHECK(knows_the_bill(b));
  CHECK(most_pilots == 4);
}

TEST_CASE_FIXTURE(PaidPair, "ha: an instance that is installed later takes over what was spent") {
  start(a);
  run(40min);
  SUBCASE("while pilots run") { REQUIRE(pilots() > 0); }
  SUBCASE("when none is left") {
    pool.jobs["s1"].clear();
    run(70min);
    REQUIRE(pilots() == 0);
  }
  start(b);
  run(70s);
  CHECK((lacks_balance(b) || knows_the_bill(b)));
  run(4min);
  CHECK_FALSE(lacks_balance(b));
  kill(a);
  run(3min);
  CHECK(b.leads());
  CHECK(knows_the_bill(b));
}

TEST_CASE_FIXTURE(PaidPair,
                  "ha: after a long absence the balance is unknown, until the peer or the operator says") {
  b.clock_error = 7200;
  start_both();
  kill(b);
  run(30min);
  SUBCASE("the peer corrects even a figure that is too high") {
    pool.jobs["s1"].clear();
    run(2h);
    start(b);
    run(5min);
    CHECK(knows_the_bill(b));
    CHECK(knows_the_bill(a));
  }
  SUBCASE("a dead peer's last heartbeat is not enough") {
    kill(a);
    start(b);
    run(5min);
    REQUIRE(b.leads());
    CHECK(b.budget().state == BudgetState::peer_unheard);
    CHECK(b.budget().remedy.contains("glidepath budget cloud --spent"));
    CHECK((b.asks() == 0 && lacks_balance(b)));
    state_spent(b, bill());
    run(3min);
    CHECK(b.budget().state == BudgetState::open);
  }
}

TEST_CASE_FIXTURE(PaidPair, "ha: two that were both away work the balance out together") {
  start_both();
  kill(b);
  run(30min);
  kill(a);
  run(2h);
  lose_heartbeats();
  SUBCASE("as they were") {
    start_both();
    run(2min);
    for (const auto* host : {&a, &b}) {
      CHECK(host->budget().state == BudgetState::open);
      CHECK(host->budget().spent > bill() - 0.4);
    }
  }
  SUBCASE("but not if the one that spent has lost its disk") {
    a.state = a.ledger = std::nullopt;
    start_both();
    run(10min);
    CHECK((a.budget().is_faulty() && b.budget().is_faulty()));
  }
}

TEST_CASE_FIXTURE(PaidPair, "ha: a host that is alone restarts and goes on spending") {
  SUBCASE("as the survivor") {
    start_both();
    kill(b);
    run(20min);
  }
  SUBCASE("when ha has just been added") {
    a.has_ha = false;
    start(a);
    run(5min);
    a.has_ha = true;
  }
  for (int restart = 0; restart < 2; ++restart) {
    kill(a);
    run(2h);
    start(a);
    run(4min);
    CHECK(a.budget().state == BudgetState::open);
    CHECK(pilots() > 0);
  }
}

TEST_CASE_FIXTURE(PaidPair, "ha: a survivor stops being the only spender when its peer is back") {
  start_both();
  kill(b);
  run(20min);
  start(b);
  run(5min);
  kill(a);
  run(30min);
  REQUIRE(b.budget().state == BudgetState::open);
  kill(b);
  lose_heartbeats();
  start(a);
  run(3min);
  CHECK(a.budget().state == BudgetState::peer_unheard);
}

TEST_CASE_FIXTURE(PaidPair,
                  "ha: a new month lets the silent peer spend, so the survivor must have watched it begin") {
  set_tier("true", 1000, "renews: monthly");
  time += 16 * 86400 + 11 * 3600;
  start(a);
  run(20min);
  kill(a);
  run(1h);
  start(a);
  run(3min);
  CHECK(a.budget().state == BudgetState::peer_unheard);
}

TEST_CASE_FIXTURE(PaidPair,
                  "ha: an operator's later figure wins on both, even a lower one from a slow clock") {
  b.clock_error = -86400;
  start_both();
  state_spent(a, 500);
  run(4min);
  CHECK(b.budget().spent >= 500);
  auto billed = bill();
  SUBCASE("on the follower") { state_spent(b, 7); }
  SUBCASE("on the leader") { state_spent(a, 7); }
  SUBCASE("on a stopped follower") {
    kill(b);
    state_spent(b, 7);
    run(3min);
    start(b);
  }
  run(6min);
  CHECK(knows_the_bill(a, 7 - billed));
  CHECK(knows_the_bill(b, 7 - billed));
}

TEST_CASE_FIXTURE(PaidPair, "ha: an old figure on an instance with no ledger erases no later charge") {
  start(a);
  run(5min);
  b.state = encode(cycle::State{});
  state_spent(b, 7);
  const auto billed = bill();
  run(1h);
  start(b);
  run(6min);
  for (const auto* host : {&a, &b}) {
    CHECK(host->budget().left);
    CHECK(host->budget().spent > 7 + bill() - billed - 0.4);
  }
}

TEST_CASE_FIXTURE(PaidPair,
                  "ha: while each leads at another Factory, neither asks in a tier that spans both") {
  a.cut_from = {"g"};
  b.cut_from = {"f"};
  start_both();
  REQUIRE((a.leads() && b.leads()));
  CHECK(most_pilots == 0);
  CHECK(a.controller->decisions()->groups.at(0).plan->entries.at(0).size.max == 0);
  a.cut_from = b.cut_from = {};
  run(8min);
  CHECK(most_pilots > 0);
}

TEST_CASE_FIXTURE(PaidPair,
                  "ha: a Factory that is down for both stops a tier only if the peer could be asking there") {
  bool goes_on = true;
  bool peer_lives = false;
  SUBCASE("the peer says that it is not") { peer_lives = true; }
  SUBCASE("the tier has no entry there") { set_tier(R"(Site == "F")", 1000); }
  SUBCASE("neither") { goes_on = false; }
  pool.jobs["s1"].clear();
  start_both();
  a.cut_from = b.cut_from = {"g"};
  if (!peer_lives) kill(b);
  run(20min);
  pool.add_jobs(50, "RequestCpus = 1; RequestMemory = 1000");
  run(4min);
  CHECK((pilots() > 0) == goes_on);
}

TEST_CASE_FIXTURE(PaidPair, "ha: a new leader commits requests that only the old one's heartbeat shows") {
  pool.jobs["s1"].clear();
  start_both();
  b.is_frozen = true;
  pool.add_jobs(50, "RequestCpus = 1; RequestMemory = 1000");
  while (a.asks() == 0) run(5s);
  run(5s);
  const auto committed = a.budget().committed;
  kill(a);
  pool.jobs["s1"].clear();
  for (auto& [collector, factory] : factories) factory.request.reset();
  b.is_frozen = false;
  run(5s);
  CHECK(committed > 0);
  CHECK(b.budget().committed == doctest::Approx(committed).epsilon(0.05));
}

TEST_CASE_FIXTURE(PaidPair, "ha: a frozen leader that wakes alone does not spend what its peer has spent") {
  set_tier("true", 14);
  start_both();
  a.is_frozen = true;
  run(4h);
  kill(b);
  lose_heartbeats();
  a.is_frozen = false;
  run(2h);
  CHECK(bill() > 7);
  CHECK(bill() <= 14);
  CHECK(a.budget().state == BudgetState::peer_unheard);
}

}  // namespace
}  // namespace glidepath::testing
