#include <doctest/doctest.h>

#include "observed_pool.hpp"
#include "report/accounting/usage_store.hpp"
#include "support/temp_dir.hpp"

namespace glidepath::testing {
namespace {

using accounting::Usage;
using accounting::UsageStore;
const accounting::GroupSite lab{"main", "Lab"};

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
  CHECK(store.sum(0, 7200)->usage.core_seconds.at(lab).busy == 360);
  CHECK(store.sum(7200, 9000)->usage.known_seconds == 60);

  folder.write("accounting/7200.json", R"({"format":2})");
  folder.write("accounting/0.json", R"({"format":1,"known_seconds":9,"core_seconds":[[1]]})");
  const auto sum = store.sum(0, 7200).value();
  CHECK(sum.usage.known_seconds == 120);
  CHECK(sum.unreadable.size() == 2);

  folder.write("accounting/sites.json", "{");
  CHECK(store.load_sites().empty());
  CHECK(store.save_sites({{"A", "Lab"}}).error().contains("left untouched"));
  CHECK(store.add(0, minute).error().contains("is damaged"));
  CHECK(store.add(7200, minute).error().contains("has format 2"));
  CHECK(read_file(folder.path() / "accounting/7200.json", 99) == R"({"format":2})");

  std::filesystem::remove(folder.path() / "accounting/7200.json");
  REQUIRE(store.add(7200, minute));
  CHECK(store.sum(7200, 7200)->usage.known_seconds == 120);
}

TEST_CASE("hours of usage go by their number, so a clock that is years ahead deletes none") {
  const TempDir folder;
  UsageStore store(folder.path());
  const auto hour = [](std::size_t number) { return static_cast<UnixTime>(number) * 3600; };
  const auto kept = [&] { return store.sum(0, hour(1))->usage.known_seconds; };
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
