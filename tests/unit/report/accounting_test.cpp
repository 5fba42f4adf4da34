#include <doctest/doctest.h>

#include "observed_pool.hpp"
#include "report/accounting/usage_report.hpp"
#include "support/temp_dir.hpp"

namespace glidepath::testing {
namespace {

using accounting::Usage;
using accounting::UsageStore;
const accounting::GroupSite lab{"main", "Lab"};

accounting::UsageReport stored_until(const UsageStore& store, UnixTime now, UnixTime from = 0) {
  return usage_report(store, {.since = Seconds{now - from}, .scope = {}}, now).value();
}

struct Metered : ObservedPool {
  Metered() {
    add_entry("A", R"(GLIDEIN_Site = "Lab")");
    add_slots(3, "A", R"(State = "Claimed"; Activity = "Busy")");
    add_slots(2, "A");
    add_slots(1, "A", "GLIDEIN_ToRetire = 5");
  }

  std::map<UnixTime, Usage> cycle_at(UnixTime time) {
    const auto input = status_at(time).input;
    return meter.advance(*input, report::pool_use(input->snapshot, *config, time));
  }

  accounting::Meter meter;
};

TEST_CASE_FIXTURE(Metered, "core-seconds go to their hour, group and site, even while the Factory fails") {
  add_slots(1, "Invented");
  cycle_at(3580);
  factory_fails = true;
  const auto hours = cycle_at(3640);
  CHECK(hours.at(0).known_seconds == 20);
  CHECK(hours.at(3600).core_seconds.at(lab).busy == 3 * 40);
  cycle_at(3700);
  const auto& total = meter.total().core_seconds;
  CHECK(total.at(lab).busy == 3 * 120);
  CHECK(total.at(lab).idle == 2 * 120);
  CHECK(total.at(lab).retiring == 120);
  CHECK(total.at({"main", "(other)"}).idle == 120);
}

TEST_CASE_FIXTURE(Metered, "time with no sight of the pool, or with no cycle, is unknown") {
  cycle_at(60);
  pool_fails = true;
  CHECK(cycle_at(120).empty());
  pool_fails = false;
  CHECK(cycle_at(180).empty());
  CHECK(cycle_at(1180).empty());
  CHECK(meter.unknown_seconds() == 1120);
  CHECK(cycle_at(1240).at(0).known_seconds == 60);
}

TEST_CASE("the store of usage survives a restart, and neither counts nor replaces a bad hour") {
  const TempDir folder;
  const Usage minute{60, {{lab, {.busy = 120, .idle = 60}}}};
  for (const UnixTime hour : {3600, 3600, 7200}) REQUIRE(UsageStore(folder.path()).add(hour, minute));
  UsageStore store(folder.path());
  CHECK(stored_until(store, 7200).whole.usage.core_seconds.at(lab).busy == 360);
  CHECK(stored_until(store, 9000, 7200).whole.usage.known_seconds == 60);

  folder.write("accounting/7200.json", R"({"format":2})");
  folder.write("accounting/0.json", R"({"format":1,"known_seconds":9,"core_seconds":[[1]]})");
  const auto sum = stored_until(store, 7200);
  CHECK(sum.whole.usage.known_seconds == 120);
  CHECK(sum.unreadable.size() == 2);

  folder.write("accounting/sites.json", "{");
  CHECK(store.load_sites().empty());
  CHECK(store.save_sites({{"A", "Lab"}}).error().contains("left untouched"));
  CHECK(store.add(0, minute).error().contains("is damaged"));
  CHECK(store.add(7200, minute).error().contains("has format 2"));
  CHECK(read_file(folder.path() / "accounting/7200.json", 99) == R"({"format":2})");

  std::filesystem::remove(folder.path() / "accounting/7200.json");
  REQUIRE(store.add(7200, minute));
  CHECK(stored_until(store, 7200, 7200).whole.usage.known_seconds == 120);
}

TEST_CASE("an hour that 0.3.0 stored opens whole, has unknown waits, and takes waits beside what it had") {
  const TempDir folder;
  std::filesystem::create_directory(folder.path() / "accounting");
  folder.write("accounting/3600.json", read_file("tests/fixtures/accounting-format-1.json", 4096).value());
  UsageStore store(folder.path());
  const auto before = stored_until(store, 7200).whole.usage;
  CHECK(before.known_seconds == 3540);
  CHECK(before.core_seconds.at(lab).retiring == 90.5);
  CHECK(before.waits.at("main").known_seconds == 0);

  accounting::Waits waits{.known_seconds = 40, .partial_seconds = 20, .idle_job_seconds = 600};
  for (const auto waited : {std::optional<Count>(7), {1000}, {}}) waits.add_start(waited);
  REQUIRE(store.add(3600, {.waits = {{"main", waits}}}));
  const auto after = stored_until(UsageStore(folder.path()), 7200).whole.usage;
  CHECK(after.core_seconds.size() == 2);
  CHECK(after.core_seconds.at(lab).busy == 7080);
  CHECK(after.waits.at("main") == waits);
}

TEST_CASE("a report by day has every day since the first that is stored, and every group in each") {
  constexpr UnixTime day = 86400;
  const TempDir folder;
  UsageStore store(folder.path());
  const Usage hour{
      3600, {{lab, {.idle = 5}}, {{"main", "Far"}, {.idle = 2}}}, {{"gpu", {.known_seconds = 3600}}}};
  for (const auto start : {2 * day + 3600, 2 * day + 7200, 4 * day}) REQUIRE(store.add(start, hour));
  accounting::UsageQuestion question{
      .since = Seconds{5 * day}, .scope = {}, .by = accounting::UsageQuestion::By::day};
  const auto days = usage_report(store, question, 5 * day + 60).value().parts;
  REQUIRE(days.size() == 4);
  CHECK(days[0].from == 2 * day);
  CHECK(days[0].usage.core_seconds.at({"main", "(all)"}).idle == 14);
  CHECK(days[0].seconds_beyond(days[0].usage.waits.at("gpu").known_seconds) == 22 * 3600);
  CHECK(days[1].usage.waits == accounting::WaitsByGroup{{"gpu", {}}, {"main", {}}});
  CHECK(days[3].until == 5 * day + 60);

  question.scope.site = "Lab";
  const auto at_site = usage_report(store, question, 5 * day).value();
  CHECK(at_site.parts.size() == 3);
  CHECK(at_site.whole.usage.core_seconds.at({"main", "(all)"}).idle == 15);
  CHECK(at_site.whole.usage.waits.empty());
}

TEST_CASE("hours of usage go by their number, so a clock that is years ahead deletes none") {
  const TempDir folder;
  UsageStore store(folder.path());
  const auto hour = [](std::size_t number) { return static_cast<UnixTime>(number) * 3600; };
  const auto kept = [&] { return stored_until(store, hour(1)).whole.usage.known_seconds; };
  for (const auto number : {0, 1, 20000, 20001}) REQUIRE(store.add(hour(number), {60, {}}));
  CHECK(kept() == 120);

  const auto file = [&](std::size_t number) {
    return folder.path() / fmt::format("accounting/{}.json", hour(number));
  };
  for (std::size_t number = 2; number < UsageStore::most_hours - 2; ++number)
    create_hard_link(file(1), file(number));
  REQUIRE(store.add(hour(20002), {60, {}}));
  CHECK(kept() == 60);
}

}  // namespace
}  // namespace glidepath::testing
