#include "cycle/bookkeeper.hpp"

#include <doctest/doctest.h>

#include "cycle/saved_ledger.hpp"
#include "cycle/tier_limits.hpp"
#include "demand/tier_room.hpp"
#include "demand/tier_terms.hpp"
#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using namespace std::chrono_literals;
using doctest::Approx;

namespace {

/// A fake of one entry at a Factory, which changes only as a test says. Its pilots have one core. They live
/// for 80 minutes and a request acts for 40, so asking for one commits 2.
struct FakeSite {
  std::string ad = "GLIDEIN_CPUS = 1; GLIDEIN_Max_Walltime = 4800";
  std::optional<PilotCounts> pilots = PilotCounts{};
  UnixTime counted_at = 0;
  bool counts = true;  // Anew in each cycle.
  PilotsAsked wish{};
  PilotsAsked published{};
};

/// A bookkeeper, driven as the controller drives it, with plans that say what a test wishes.
struct Books {
  static constexpr UnixTime noon = 1'894'708'800;  // On 15 January 2030.

  explicit Books(const std::string& tier_keys,
                 const cycle::Bookkeeper::Found& found = {.has_run_before = true}) {
    configure("cloud", tier_keys);
    keeper.loaded(found);
  }

  void configure(const std::string& name, const std::string& keys, const std::string& entries = "true") {
    config = config_with(
        fmt::format("policy: packing\ngroups: {{main: {{}}}}\ntiers: {{{}: {{entries: '{}', {}}}}}", name,
                    entries, keys));
  }

  /// Kills the service, and starts it again from what it stored.
  void restart(Seconds later) {
    pass(later);
    now.instant = {};
    keeper = cycle::Bookkeeper();
    const auto ledger = std::make_shared<Ledger>(cycle::decode_ledger(disk).value());
    keeper.loaded({ledger, ledger->serial, true});
  }

  void pass(Seconds time) {
    now = {now.instant + time, now.unix_time + time.count()};
    factory_time += time.count();
  }

  void cycles(int count) {
    for (; count > 0; --count) cycle();
  }

  void cycle(Seconds later = 60s) {
    pass(later);
    read_factory();
    snapshot.spending = keeper.observe(*config, snapshot, now);
    const auto& group = config->groups.front();
    const auto plan = std::make_shared<GroupPlan>();
    plan->visibility = Visibility::full;
    for (const auto& entry :
         factory_answers ? snapshot.factories.at("f")->entries : std::vector<EntryPtr>{}) {
      const auto [idle, max] = sites.at(entry->id.short_name()).wish;
      plan->entries.push_back({.entry = entry,
                               .size = {.idle = idle, .max = max},
                               .tier = demand::tier_terms(*config, group, entry->ad, {})});
    }
    decisions = {config, nullptr, {}};
    decisions.groups.emplace_back(group, plan);
    cycle::keep_within_tiers(decisions, snapshot, now.unix_time);
    keeper.adopt(decisions);
    for (const auto& entry : decisions.groups[0].entries)
      sites.at(entry.id().short_name()).published = entry.sent();
    if (!disk_works || !keeper.ledger()) return;
    disk = cycle::encode(*keeper.ledger());
    keeper.stored(*keeper.ledger());
  }

  void read_factory() {
    snapshot.factories.clear();
    if (!factory_answers) return;
    PoolFixture pool;
    for (auto& [name, site] : sites) {
      pool.add_entry(name, fmt::format("LastHeardFrom = {}; {}", factory_time, site.ad));
      pool.client_status.push_back(ad_from(fmt::format(
          R"(GlideinMyType = "glideclient"; AuthenticatedIdentity = "vo@f"; ClientName = "vo.main";
             ReqGlidein = "{}@g@f"; ReqIdleGlideins = {}; ReqMaxGlideins = {})",
          name, site.published.idle, site.published.max)));
      if (!site.pilots) continue;
      if (site.counts) site.counted_at = factory_time;
      pool.add_pilot_counts(name, static_cast<int>(site.pilots->idle),
                            static_cast<int>(site.pilots->running));
      pool.client_status.back().set("LastHeardFrom", site.counted_at);
      pool.client_status.back().set("GlideinMonitorStatusHeld", site.pilots->held.value_or(0));
    }
    snapshot.factories = pool.snapshot(*config).factories;
  }

  /// As the planner had it in the latest cycle.
  [[nodiscard]] demand::TierRoom room(Count present = 0) const {
    std::vector<demand::TierRoom::Row> rows;
    for (const auto& entry : decisions.groups[0].plan->entries)
      rows.push_back({&config->groups[0], &entry, present});
    return {*config, 0, snapshot, now.unix_time, rows};
  }

  /// The maximum with which pilots are asked for, if they are.
  [[nodiscard]] Count asked(const std::string& site = "A") const {
    const auto [idle, max] = sites.at(site).published;
    return idle > 0 ? max : 0;
  }
  [[nodiscard]] const TierStanding& tier() const { return decisions.tiers.at(0); }
  [[nodiscard]] const BudgetStanding& budget() const { return tier().budget.value(); }

  config::ConfigPtr config;
  cycle::Bookkeeper keeper;
  Now now{Instant{} + 24h, noon};
  UnixTime factory_time = noon;
  std::map<std::string, FakeSite> sites{{"A", {}}};
  FakeSite& a = sites["A"];
  bool factory_answers = true;
  bool disk_works = true;
  std::string disk;
  Snapshot snapshot;
  Decisions decisions;
};

}  // namespace

TEST_CASE("a budget grants the pilots whose whole lives it pays for, over all entries") {
  Books books("budget: {amount: 21}");
  books.sites["B"].ad = "GLIDEIN_CPUS = 4; GLIDEIN_Max_Walltime = 4800";
  books.cycle();
  auto room = books.room();
  CHECK((room.most_for(0) == 10 && room.most_for(1) == 2 && room.why_no_more(1).empty()));
  CHECK((room.take_one(1) && room.take_one(1) && !room.take_one(1)));
  CHECK(room.why_no_more(1) == "the budget of tier cloud has no room for another pilot");
  CHECK((room.take_one(0) && room.take_one(0) && !room.take_one(0)));
  CHECK(room.standing().budget->committed == Approx(20));
  CHECK(room.standing().budget->left.value() == Approx(1));
  CHECK(books.room(7).most_for(0) == 3);
}

TEST_CASE("a tier asks nothing where it cannot tell the price or the tier, and one pilot of unknown size") {
  Books books("budget: {amount: 1000}");
  books.a.ad = R"(GLIDEIN_CPUS = "auto")";
  books.cycle();
  CHECK(books.room().why_no_more(0).ends_with("so set the tier's `price`"));

  books.configure("cloud", "max_cores: 100");
  books.cycle();
  CHECK(books.room().most_for(0) == 1);
  CHECK(books.room(1).why_no_more(0).contains("until one has shown its cores"));

  books.configure("cloud", "after: 1m");
  books.cycle();
  CHECK(books.room().most_for(0) > 1'000'000);

  books.configure("cloud", "after: 1m", "Site > 3");
  books.cycle();
  CHECK(books.room().why_no_more(0) == "`entries` of tier cloud ends in error for this entry");
}

TEST_CASE("max_cores frees a lowered request's seats only after two new counts") {
  Books books("max_cores: 10");
  auto& b = books.sites["B"];
  books.a.wish = b.wish = {5, 8};
  books.cycle();
  CHECK((books.asked("A") == 8 && books.asked("B") == 2 && books.tier().cores == 10));

  books.a.wish = {0, 8};
  books.a.counts = false;
  books.cycles(5);
  books.a.counts = true;
  books.cycle();
  CHECK(books.asked("B") == 2);
  books.a.pilots = {.idle = 1, .running = 2, .held = 1};
  books.cycle();
  CHECK(books.asked("B") == 6);
  CHECK((books.tier().running_cores == 2 && books.tier().queued_cores == 1 && books.tier().cores_are_exact));

  SUBCASE("the pilots of an entry that has gone still count") {
    books.sites.erase("A");
    books.cycles(60);
    CHECK((books.asked("B") == 6 && !books.tier().cores_are_exact));
  }
  SUBCASE("above a lowered limit, no request has ended pilots replaced") {
    books.configure("cloud", "max_cores: 9");
    books.cycle();
    CHECK(books.asked("B") == 0);
  }
  SUBCASE("an entry that leaves the tier takes its pilots along") {
    books.configure("cloud", "max_cores: 10", R"(Site == "B")");
    books.cycles(2);
    CHECK(books.asked("B") == 8);
  }
}

TEST_CASE("a Factory that is seen to ignore our request costs nothing, and leaves the room to others") {
  Books books("max_cores: 10, budget: {amount: 100}");
  books.a.pilots.reset();
  books.a.wish = {10, 10};
  books.cycles(8);
  CHECK(books.asked() == 10);
  books.a.wish = {1, 1};
  books.cycles(15);
  CHECK(books.tier().cores == 1);
  books.cycles(300);
  CHECK((books.budget().spent == 0 && books.budget().committed < 3));
}

TEST_CASE("a Factory that gave no count while we were away gives the cores back in time, and not the money") {
  Books books("max_cores: 10, budget: {amount: 100}");
  books.a.pilots.reset();
  books.a.wish = {10, 10};
  books.cycles(2);
  CHECK(books.asked() == 10);
  books.a.wish = {};
  books.cycle(15min);
  books.cycles(29);
  CHECK(books.tier().cores == 10);
  books.cycles(10);
  CHECK(books.tier().cores == 0);
  CHECK(books.budget().committed > 20);
  books.cycle(8 * 24h);
  CHECK((books.budget().committed == 0 && books.budget().spent > 20 && books.budget().spent < 24));
}

TEST_CASE("a collector's clock that leaps a year and comes back does not keep a budget from renewing") {
  Books books("budget: {amount: 1000, renews: monthly}");
  books.a.pilots = PilotCounts{0, 2};
  books.cycles(3);
  books.factory_time += 365 * 86400;
  books.cycle();
  books.factory_time -= 365 * 86400;
  books.cycles(3);
  books.a.pilots = PilotCounts{};
  books.cycles(5);
  CHECK(books.budget().spent > 0);
  books.cycle(20 * 24h);
  CHECK(books.budget().spent == 0);
}

TEST_CASE("a budget runs out when what is not committed has gone") {
  Books books("budget: {amount: 100}");
  books.a.pilots = PilotCounts{0, 10};
  books.a.wish = {1, 10};
  books.cycles(120);
  // Ten pilots have cost 20 and commit 20, so 60 last for six hours.
  CHECK(books.budget().runs_out_at.value() - books.now.unix_time == Approx(6 * 3600).epsilon(0.02));
}

TEST_CASE("a queue that no request can have refilled is not charged for a gap") {
  const auto cost_of_a_kill = [](Count max) {
    Books books("budget: {amount: 1000}");
    books.a.pilots = PilotCounts{30, 2};
    books.a.wish = {3, max};
    books.cycles(5);
    const auto before = books.budget().spent;
    books.restart(29min);
    books.cycle();
    return books.budget().spent - before;
  };
  CHECK(cost_of_a_kill(5) == Approx(1));
  CHECK(cost_of_a_kill(32) == Approx(16));
}

TEST_CASE("under a budget a higher maximum is stored before it is asked for") {
  Books books("budget: {amount: 1000}");
  const auto& entries = [&]() -> auto& { return books.decisions.groups[0].entries; };
  books.a.wish = {5, 5};
  books.cycle();
  CHECK((books.asked() == 0 && entries()[0].awaits_ledger));
  books.a.wish = {9, 9};
  books.cycle();
  CHECK((books.asked() == 5 && entries()[0].idle == 5));
  books.cycle();
  CHECK((books.asked() == 9 && !entries()[0].awaits_ledger));

  books.disk_works = false;
  books.a.wish = {20, 20};
  books.cycles(5);
  CHECK(books.asked() == 9);
  books.cycle();
  CHECK(books.asked() == 0);
  books.cycle();
  CHECK((books.budget().state == BudgetState::not_stored && !books.budget().left));
  books.disk_works = true;
  books.cycles(3);
  CHECK(books.asked() == 20);

  books.keeper = cycle::Bookkeeper(false);
  books.cycle();
  CHECK((books.asked() == 0 && books.budget().detail == "the ledger has not been read"));
  books.keeper.loaded({.has_run_before = true});
  books.cycle();
  CHECK(books.asked() == 20);
}

TEST_CASE("running pilots are charged by the Factory's count, and use up what they commit") {
  Books books("price: 3, budget: {amount: 1000}");
  books.a.pilots = {.idle = 0, .running = 10};
  books.cycle();
  CHECK(books.budget().committed == Approx(40));
  CHECK((books.budget().counted_since == books.now.unix_time && !books.budget().burn_rate));
  books.cycles(60);
  CHECK(books.budget().spent == Approx(30));
  CHECK(books.budget().committed == Approx(10));
  CHECK(books.budget().burn_rate.value() == Approx(30));
  CHECK(std::abs(books.budget().runs_out_at.value() - books.now.unix_time - 960 * 120) < 2);

  // A pilot that is first seen running may have run since the count before.
  books.a.pilots->running = 20;
  books.configure("cloud", "price: 6, budget: {amount: 1000, until: 2030-01-15}");
  books.cycle(5min);
  CHECK(books.budget().spent == Approx(35));
  books.cycle(5min);
  CHECK(books.budget().spent == Approx(45));
  CHECK_FALSE(books.budget().runs_out_at);
  books.a.pilots->running = 0;
  books.cycle();
  CHECK((books.budget().committed == 0 && books.keeper.ledger()->lines.empty()));
}

TEST_CASE("a budget that is used up only stops the asking") {
  Books books("budget: {amount: 10}");
  books.a.wish = {5, 50};
  books.cycles(2);
  CHECK(books.asked() == 5);
  books.a.pilots = {.idle = 0, .running = 5};
  books.cycles(3);
  CHECK((books.a.published.idle == 0 && books.a.published.max == 50));
  CHECK((books.budget().state == BudgetState::exhausted && !books.budget().is_faulty()));
}

TEST_CASE("time in which nothing was counted is charged as if every seat had run") {
  Books books("budget: {amount: 1000}");
  books.a.wish = {10, 10};
  books.cycles(3);
  books.a.wish = books.a.published = {};

  SUBCASE("while the Factory cannot be read") {
    books.factory_answers = false;
    books.cycles(59);
    CHECK((books.budget().spent == 0 && books.budget().committed == Approx(20)));
    books.factory_answers = true;
    books.cycle();
    CHECK(books.budget().spent == Approx(10));
  }
  SUBCASE("but never more than was reserved") {
    books.restart(72h);
    books.cycle();
    CHECK(books.budget().spent == Approx(20));
  }
  SUBCASE("and not the lives of the pilots that still wait") {
    books.a.pilots->idle = 6;
    books.restart(72h);
    books.cycle();
    CHECK(books.budget().spent == Approx(12));
    CHECK(books.budget().committed >= 8);
  }
  SUBCASE("by the collector's clock, if ours was set back") {
    books.restart(1h);
    books.now.unix_time -= 86400;
    books.cycle(0s);
    CHECK(books.budget().spent == Approx(10));
  }
  SUBCASE("or forward") {
    books.restart(0s);
    books.now.unix_time += 86400;
    books.cycle(0s);
    CHECK(books.budget().spent == 0);
  }
  SUBCASE("or stood still") {
    books.factory_time += 3600;
    books.cycle(0s);
    CHECK(books.budget().spent == Approx(10));
  }
  SUBCASE("and a frozen count is none") {
    books.a.counts = false;
    books.restart(20min);
    books.a.wish = {10, 10};
    books.cycles(3);
    CHECK(books.asked() == 0);
    CHECK(books.room().why_no_more(0).contains("waits for the Factory to count"));
    books.a.counts = true;
    books.cycles(2);
    CHECK(books.asked() == 10);
  }
}

TEST_CASE("a period is open only by both clocks, and a month's amount comes only by both") {
  Books books("budget: {amount: 100, from: 2030-01-15, until: 2030-02-20, renews: monthly}");
  books.a.pilots = {.idle = 0, .running = 60};
  books.cycles(2);
  books.a.pilots->running = 0;
  books.cycle();
  const auto with_our_clock_off_by = [&](Seconds step) {
    books.now.unix_time += step.count();
    books.cycle();
    books.now.unix_time -= step.count();
    return books.budget();
  };
  CHECK(with_our_clock_off_by(-24h).state == BudgetState::not_begun);
  CHECK(with_our_clock_off_by(30 * 24h).spent == Approx(2));
  CHECK(with_our_clock_off_by(60 * 24h).detail.ends_with("the two disagree"));
  CHECK(with_our_clock_off_by(0h).left.value() == Approx(98));
  books.cycle(17 * 24h);
  CHECK((books.budget().spent == 0 && !books.budget().counted_since));
  books.cycle(20 * 24h);
  CHECK(books.budget().state == BudgetState::ended);
}

TEST_CASE("a tier is charged before it has a budget, and keeps its account under a new name") {
  Books books("after: 1m");
  books.a.pilots = {.idle = 0, .running = 60};
  books.cycles(2);
  books.configure("renamed", "budget: {amount: 500}", R"(Site == "A")");
  books.a.pilots->running = 0;
  books.cycle();
  CHECK(books.budget().spent == Approx(2));
  books.configure("again", "budget: {amount: 500}", R"(Site == "A")");
  books.cycle();
  CHECK(books.budget().spent == Approx(2));
  books.configure("another", "budget: {amount: 500}", R"(Site == "B")");
  books.cycle();
  CHECK(books.budget().spent == 0);
}

TEST_CASE("a spent_file raises the count, and stops the asking unless it is fresh") {
  Books books("budget: {amount: 1000, from: 2030-01-10, spent_file: /spent, spent_file_max_age: 2h}");
  books.a.pilots = {.idle = 0, .running = 60};
  books.a.wish = {1, 61};
  const auto with_figure = [&](const Result<SpentFigure>& figure) {
    books.keeper.note_spent_file("/spent", figure);
    books.cycles(2);
    CHECK(books.budget().left.has_value() == (books.asked() > 0));
    return books.budget();
  };
  books.cycle();
  CHECK(books.budget().state == BudgetState::spent_file_unreadable);
  CHECK(with_figure(SpentFigure{300, Books::noon}).spent == Approx(302));
  CHECK(with_figure(SpentFigure{0, Books::noon}).spent == Approx(4));
  CHECK(with_figure(fail("it is empty")).detail.ends_with("it is empty"));
  CHECK(with_figure(SpentFigure{1, Books::noon - 7200}).detail.ends_with("spent_file_max_age, 2h"));
  CHECK(with_figure(SpentFigure{1, Books::noon - 864000}).detail.ends_with("before this period began"));
  CHECK(with_figure(SpentFigure{1, Books::noon + 7200}).state == BudgetState::spent_file_stale);
}

TEST_CASE("a ledger that is older than the state is lost") {
  const auto ledger = std::make_shared<Ledger>(Ledger{.serial = 6, .time = Books::noon});
  for (const Count serial : {5, 6, 7}) {
    Books books("budget: {amount: 1000}", {ledger, serial, true});
    books.cycle();
    CHECK(books.budget().state == (serial == 7 ? BudgetState::ledger_lost : BudgetState::open));
  }
}

TEST_CASE("a lost ledger stops the asking, across restarts") {
  Books books("budget: {amount: 1000, renews: monthly}", {nullptr, 7, true});
  books.a.wish = {5, 5};
  books.cycle();
  books.restart(1min);
  books.cycles(2);
  CHECK((books.asked() == 0 && books.budget().state == BudgetState::ledger_lost && !books.budget().left));
  CHECK(books.budget().remedy.ends_with("`glidepath budget cloud --spent N`"));

  SUBCASE("until the next period") { books.pass(17 * 24h); }
  SUBCASE("until an operator says what was spent") {
    books.keeper.state_spent("cloud", {400, books.now.unix_time});
  }
  SUBCASE("until the provider does") {
    books.configure("cloud", "budget: {amount: 1000, renews: monthly, spent_file: /spent}");
    books.keeper.note_spent_file("/spent", SpentFigure{400, Books::noon});
    books.cycle();
    CHECK(books.budget().state == BudgetState::ledger_lost);
    books.keeper.note_spent_file("/spent", SpentFigure{400, books.now.unix_time});
  }
  books.cycles(2);
  CHECK(books.asked() == 5);
}

TEST_CASE("an operator's figure replaces the charges so far, once") {
  Books books("budget: {amount: 1000}");
  books.a.pilots = {.idle = 0, .running = 60};
  books.cycles(10);
  const SpentFigure figure{3, books.now.unix_time};
  for (const double spent : {4, 5}) {
    books.keeper.state_spent("cloud", figure);
    books.cycle();
    CHECK(books.budget().spent == Approx(spent));
  }
}

TEST_CASE("with no state at all, only pilots or requests of an earlier run show that a ledger was lost") {
  Books books("budget: {amount: 1000}", {});
  books.factory_answers = false;
  books.cycle();
  books.restart(1min);
  books.factory_answers = true;
  books.a.wish = {5, 5};
  auto expected = BudgetState::ledger_lost;
  SUBCASE("a pilot") { books.a.pilots->running = 1; }
  SUBCASE("a request") { books.a.published = {1, 1}; }
  SUBCASE("neither") { expected = BudgetState::open; }
  books.cycles(4);
  CHECK(books.budget().state == expected);
}

TEST_CASE("a pilot keeps the walltime that it was submitted with") {
  Books books("budget: {amount: 1000}");
  books.a.pilots = {.idle = 3, .running = 0};
  books.cycle();
  books.a.ad = "GLIDEIN_CPUS = 1; GLIDEIN_Max_Walltime = 7200";
  books.cycle();
  CHECK(books.budget().committed == Approx(6));
  books.a.ad = "GLIDEIN_CPUS = 1; GLIDEIN_Max_Walltime = 3600";
  books.cycles(3);
  CHECK(books.budget().committed == Approx(6));
  books.cycle(8 * 24h);
  books.cycle();
  CHECK(books.budget().committed == Approx(3));
}
