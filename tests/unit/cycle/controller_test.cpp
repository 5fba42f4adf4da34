#include "cycle/controller.hpp"

#include <doctest/doctest.h>

#include "base/log.hpp"
#include "cycle/decide.hpp"
#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using namespace std::chrono_literals;
using Kind = SourceId::Kind;
using Verb = cycle::OperatorCommand::Verb;

namespace {

const Failure silent{Failure::Kind::timeout, "silent", ""};

/// A controller, driven as the supervisor drives it.
struct Driver {
  explicit Driver(const std::string& pool_keys = "", const cycle::State& stored = {},
                  Now start = {Instant{} + 24h, 1'000'000})
      : now(start) {
    auto head = std::string(config_head) +
                "schedds: all\ngroups: {main: {running_glideins_total: {max: 10, curb: 10}}}";
    config = config_from(head.insert(head.find("collectors"), pool_keys));
    controller.emplace(cycle::Setup{config, nullptr}, cycle::Mode::serve, 1);
    controller->record_load(stored, now);
    pool.add_entry("A");
    for (const auto* name : {"s1", "s2"}) pool.add_schedd_ad(name);
  }
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() { log::redirect(log); }

  /// Every source answers, but for those named. Returns the decision for the first entry.
  EntryDecision cycle(Seconds later, const std::set<std::string>& failing = {}, bool young = false) {
    now = {now.instant + later, now.unix_time + later.count()};
    controller->begin_cycle(now);
    const auto seen = pool.snapshot(*config);
    if (young) std::const_pointer_cast<Pool>(seen.pool)->young = {Failure::Kind::young_collector, "", ""};
    const auto answer = [&](const SourceId& source, safety::SourceReply reply) {
      controller->record(
          source, now.instant,
          failing.contains(source.name) ? std::unexpected(silent) : SourceResult<safety::SourceReply>(reply),
          now);
    };
    answer(cycle::pool_source(*config), seen.pool);
    answer({Kind::factory, "f"}, seen.factories.at("f"));
    for (const auto& [name, queue] : seen.queues) answer({Kind::schedd, name}, queue);
    const auto input = controller->observe(now);
    const auto plan =
        demand::plan_group(cycle::plan_input(*input, config->groups.front()), controller->memory_of("main"));
    decisions = controller->decide(input, {std::make_shared<GroupPlan>(plan)}, now);
    return decisions->groups.front().entries.front();
  }

  [[nodiscard]] Count idle_streak() const {
    return controller->memory_of("main").entries.begin()->second.history.no_idle_jobs;
  }
  [[nodiscard]] bool expects(const std::string& schedd) const {
    return controller->sources().contains({Kind::schedd, schedd});
  }
  [[nodiscard]] bool ignores(const std::string& schedd) const {
    return controller->sources().at({Kind::schedd, schedd}).ignored;
  }

  log::Sink log = log::redirect([](log::Level, std::string_view) {});
  config::ConfigPtr config;
  PoolFixture pool;
  Now now;
  std::optional<cycle::Controller> controller;
  DecisionsPtr decisions;
};

}  // namespace

TEST_CASE("a group that fails to plan keeps its entries' tiers, but not across a reload") {
  Driver driver;
  const auto reload = [&](const std::string& tiers) {
    driver.config = config_with("policy: packing\nschedds: all\ngroups: {main: {}}\n" + tiers);
    driver.controller->reconfigure({driver.config, nullptr}, driver.now);
  };
  const auto has_a_tier_when_failing = [&] {
    const auto input = driver.controller->observe(driver.now);
    const auto decisions = driver.controller->decide(input, {std::unexpected(silent)}, driver.now);
    return decisions->groups.at(0).plan->entries.at(0).tier.has_value();
  };
  reload("tiers: {paid: {entries: true}}");
  driver.cycle(60s);
  CHECK(has_a_tier_when_failing());
  reload("");
  CHECK_FALSE(has_a_tier_when_failing());
}

TEST_CASE("a failing source's backoff grows") {
  Driver driver;
  driver.cycle(60s);
  const auto delay_after = [&](const Failure& failure) {
    const SourceId schedd{Kind::schedd, "s1"};
    for (int read = 0; read < 4; ++read) driver.controller->record_failure(schedd, failure, driver.now);
    return driver.controller->sources().at(schedd).retry_at - driver.now.instant;
  };
  CHECK(delay_after(silent) > 120s);
}

TEST_CASE("R4: history counts one cycle in each interval, across restarts too") {
  Driver driver;
  for (int reload = 0; reload < 13; ++reload) driver.cycle(5s);
  CHECK(driver.idle_streak() == 2);

  Driver restarted("", driver.controller->next_write().value(), driver.now);
  restarted.cycle(5s);
  CHECK(restarted.idle_streak() == 2);
  restarted.cycle(55s);
  CHECK(restarted.idle_streak() == 3);
}

TEST_CASE(
    "R7: under a young collector a group grows, limits count the last good slots, and no history is added") {
  Driver driver;
  driver.pool.add_jobs(30);
  driver.pool.add_slots(4, "A", R"(State = "Claimed"; Activity = "Busy")");
  const auto warm = driver.cycle(60s).idle;
  driver.pool.collector_ads.clear();
  const auto young = driver.cycle(60s, {}, true);
  CHECK(young.idle == warm);
  CHECK(warm == (10 - 4) / 3);
  CHECK(driver.controller->status(driver.now).gate_reasons.front().kind == Reason::Kind::young_collector);

  driver.pool.jobs["s1"].clear();
  CHECK(driver.cycle(60s, {}, true).max == young.max);
  CHECK(driver.idle_streak() == 0);
}

TEST_CASE("R3: an entry that goes and returns starts afresh, but keeps its maximum while a schedd fails") {
  Driver driver;
  driver.pool.add_entry("B");
  driver.pool.add_jobs(6, "", "s2");
  const auto max = driver.cycle(60s).max;
  REQUIRE(max > 0);
  const auto both = driver.pool.entries;
  const auto after_absence = [&](const std::set<std::string>& failing) {
    driver.pool.entries = {both.back()};
    driver.cycle(60s, failing);
    driver.pool.entries = both;
    return driver.cycle(60s, {"s2"}).max;
  };
  CHECK(after_absence({"s2"}) == max);

  driver.pool.jobs["s2"].clear();
  driver.cycle(60s);
  CHECK(driver.idle_streak() == 1);
  after_absence({"s2"});
  CHECK(driver.idle_streak() == 0);

  driver.pool.entries = {both.back()};
  driver.cycle(60s);
  CHECK(driver.controller->memory_of("main").entries.size() == 1);
}

TEST_CASE("R8: a schedd's time as missing runs only while a warm collector answers") {
  Driver driver;
  driver.pool.add_schedd_ad("found");
  driver.cycle(60s);
  driver.pool.collector_ads.pop_back();
  driver.cycle(60s);
  SUBCASE("an outage") { driver.cycle(2h, {"cm"}); }
  SUBCASE("a young collector") { driver.cycle(2h, {}, true); }
  driver.cycle(60s);
  driver.cycle(59min);
  CHECK(driver.expects("found"));
  driver.cycle(60s);
  CHECK_FALSE(driver.expects("found"));
}

TEST_CASE("R8: an optional schedd is ignored only after it alone has failed for long enough") {
  Driver driver(R"(optional_schedds: 'Name == "s2"', )");
  driver.cycle(60s, {"s2"});
  std::set<std::string> meanwhile{"s2"};
  SUBCASE("alone") {}
  SUBCASE("with the pool") { meanwhile.insert("cm"); }
  SUBCASE("with every schedd") { meanwhile.insert("s1"); }
  driver.cycle(59min, meanwhile);
  CHECK_FALSE(driver.ignores("s2"));
  driver.cycle(60s, {"s2"});
  CHECK(driver.ignores("s2") == (meanwhile.size() == 1));

  driver.cycle(1h, {"s2"});
  CHECK(driver.ignores("s2"));
  driver.cycle(60s, {"s1"});
  driver.cycle(2h, {"s1"});
  CHECK_FALSE(driver.ignores("s2"));
  CHECK_FALSE(driver.ignores("s1"));
}

TEST_CASE("a schedd and a Factory's collector of one name are set aside separately") {
  Driver driver;
  driver.pool.add_schedd_ad("f");
  auto& controller = *driver.controller;
  const auto ignores = [&](Kind kind) { return controller.sources().at({kind, "f"}).ignored; };
  driver.cycle(60s);
  for (const auto kind : {Kind::schedd, Kind::factory}) {
    for (const auto verb : {Verb::heed, Verb::ignore}) {
      const auto named = verb == Verb::ignore ? std::optional(kind) : std::nullopt;
      controller.submit({verb, "f", named, {}, 1h}, [](const auto&) {}, driver.now);
    }
    REQUIRE(controller.next_write());
    controller.record_write({}, driver.now);
    CHECK(ignores(Kind::schedd) == (kind == Kind::schedd));
    CHECK(ignores(Kind::factory) == (kind == Kind::factory));
    CHECK(ignores(Kind::publishing) == (kind == Kind::factory));
  }
}

TEST_CASE("a clock that jumps ahead and back loses no downtime, and brings back no leave to remove") {
  cycle::State stored;
  stored.orders.downtimes.push_back({{}, 0, 1'003'600});
  stored.ignored_until[{Kind::schedd, "s1"}] = 1'003'600;
  Driver driver("", stored);
  REQUIRE(driver.cycle(60s).plan->down);
  REQUIRE(driver.ignores("s1"));
  driver.now.unix_time += 60'000'000;
  CHECK_FALSE(driver.cycle(60s).plan->down);
  CHECK(driver.controller->status(driver.now).orders.downtimes.empty());
  driver.now.unix_time -= 60'000'000;
  CHECK(driver.cycle(60s).plan->down);
  CHECK_FALSE(driver.ignores("s1"));
}

TEST_CASE("an order shows, and is answered, only once it is stored") {
  Driver driver;
  auto& controller = *driver.controller;
  std::optional<Result<std::string>> answer;
  const auto shown = [&] { return controller.status(driver.now).orders.drains.size(); };
  controller.submit({.verb = Verb::drain_all}, [&](auto result) { answer = result; }, driver.now);
  CHECK(controller.next_write().value().orders.drains.size() == 1);
  CHECK((shown() == 0 && !answer));

  SUBCASE("the write fails") {
    controller.record_write(source_failure(Failure::Kind::storage, "full", ""), driver.now);
    CHECK((shown() == 0 && answer.value().error() == "full"));
  }
  SUBCASE("the write is late") {
    controller.record_stalled_store(8s, driver.now);
    CHECK(answer.value().error().contains("if that write ends"));
    controller.record_write({}, driver.now);
    CHECK(shown() == 1);
  }
  SUBCASE("a drain removes nothing while its cancellation waits for the disk") {
    controller.record_write({}, driver.now);
    REQUIRE((shown() == 1 && answer.value()));
    CHECK(driver.cycle(60s).plan->removal.level == Removal::all);
    controller.must_revoke();
    controller.submit({.verb = Verb::cancel_drain}, [](auto) {}, driver.now);
    CHECK(controller.must_revoke());
    CHECK(driver.cycle(60s).plan->removal.level == Removal::no);
    CHECK(shown() == 1);
  }
}

TEST_CASE("a finished drain shows as over only once its end is stored") {
  Driver driver;
  auto& controller = *driver.controller;
  const auto shown = [&] { return controller.status(driver.now).orders.drains.size(); };
  controller.submit({.verb = Verb::drain_all}, [](auto) {}, driver.now);
  REQUIRE(controller.next_write());
  controller.record_write({}, driver.now);
  controller.record_publish_result("f", {}, {}, {});
  driver.pool.add_pilot_counts("A", 0, 0);

  driver.cycle(60s);
  CHECK(controller.next_write().value().orders.drains.empty());
  CHECK(shown() == 1);
  controller.record_write(source_failure(Failure::Kind::storage, "full", ""), driver.now);
  CHECK(shown() == 1);

  driver.cycle(60s);
  CHECK(controller.next_write().value().orders.drains.empty());
  controller.record_write({}, driver.now);
  CHECK(shown() == 0);
}

TEST_CASE("a cycle is logged and recorded with what publishing could not send") {
  Driver driver;
  driver.pool.add_jobs(30);
  REQUIRE(driver.cycle(60s).idle > 0);
  driver.controller->record_publish_result(
      "f", {.skipped = {{{"main", {"f", "A@g@f"}}, "no credential"}}, .warnings = {}}, {}, {});
  const auto cycle = driver.controller->finish_cycle(driver.now);
  CHECK(cycle->decisions->groups.front().entries.front().not_sent == "no credential");
  CHECK(cycle->decisions->totals().idle == 0);
  CHECK(driver.controller->finish_cycle(driver.now) == nullptr);
}

TEST_CASE("no request counts as sent while its collector does not take it, and the planner is not told") {
  Driver driver;
  auto& controller = *driver.controller;
  const SourceId publishing{Kind::publishing, "f"};
  driver.pool.add_jobs(30);
  REQUIRE(driver.cycle(60s).idle > 0);
  controller.record_failure(publishing, silent, driver.now);
  const auto cycle = controller.finish_cycle(driver.now);
  CHECK(cycle->decisions->groups.front().entries.front().not_sent ==
        "publishing to Factory f fails (timeout)");
  CHECK(cycle->skipped.size() == 1);

  CHECK_FALSE(driver.cycle(60s).not_sent);  // So it is tried again.
  CHECK(controller.status(driver.now).input->snapshot.skipped.empty());
  CHECK(controller.status(driver.now).decisions->totals().idle == 0);
  controller.record(publishing, driver.now.instant, safety::SourceReply{}, driver.now);
  CHECK(controller.status(driver.now).decisions->totals().idle > 0);
}

TEST_CASE("a lost ledger stays lost until the operator's figure has been stored") {
  cycle::State stored;
  stored.ledger_serial = 7;
  Driver driver("", stored);
  auto& controller = *driver.controller;
  driver.config = config_with(
      "policy: packing\ngroups: {main: {}}\n"
      "tiers: {cloud: {entries: true, budget: {amount: 500}}, free: {entries: false}}");
  controller.reconfigure({driver.config, nullptr}, driver.now);
  const auto budget_after_a_cycle = [&] {
    driver.cycle(60s);
    return driver.decisions->tiers.at(0).budget.value();
  };
  Result<std::string> answer;
  const auto write_with_order = [&](const std::string& tier) {
    controller.submit(
        {.verb = Verb::budget, .tier = tier, .spent = 120},
        [&](Result<std::string> reply) { answer = std::move(reply); }, driver.now);
    return controller.next_write();
  };

  // Before the first cycle has noted the loss, a write must leave the signs of it.
  const auto early = write_with_order("cloud").value();
  CHECK((!early.ledger && early.ledger_serial == 7));
  controller.record_write(std::unexpected(silent), driver.now);
  CHECK_FALSE(write_with_order("clod"));
  CHECK(answer.error() == "unknown tier 'clod'; did you mean 'cloud'?");
  CHECK_FALSE(write_with_order("free"));
  CHECK(answer.error() == "tier free has no budget");
  CHECK(budget_after_a_cycle().state == BudgetState::ledger_lost);

  const auto ordered = write_with_order("cloud").value();
  CHECK(cycle::decode_state(cycle::encode(ordered))->stated_spent.at("cloud").spent == 120);
  CHECK(budget_after_a_cycle().state == BudgetState::ledger_lost);
  controller.record_write({}, driver.now);
  CHECK(answer.value().starts_with("tier cloud has spent 120 of 500"));
  CHECK(budget_after_a_cycle().left == 380);

  const auto last = controller.next_write().value();
  CHECK(last.stated_spent.empty());
  CHECK((last.ledger_serial == last.ledger->serial && last.ledger_serial > 7));
}
