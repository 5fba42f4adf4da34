#include <doctest/doctest.h>

#include "report/accounting/usage_report.hpp"
#include "support/temp_dir.hpp"

namespace glidepath::testing {
namespace {

using accounting::Accounts;
using accounting::TimeRange;
using accounting::Usage;
using accounting::UsageFiles;
using accounting::UsageStore;
using By = accounting::UsageQuestion::By;
const accounting::UsageKey lab{"main", "Lab"};
constexpr UnixTime whole_day = 86400;

/// With the hour that begins at `last`.
accounting::UsageReport stored_until(const UsageStore& store, UnixTime last, UnixTime from = 0,
                                     By by = By::both) {
  return usage_report(store, {.by = by}, {from, last + 1}).value();
}

std::map<std::string, double> cores_by_account(const accounting::UsageReport& report) {
  std::map<std::string, double> cores;
  for (const auto& [key, use] : report.whole.usage.core_seconds) cores[key.account] += use.cores();
  return cores;
}

Accounts hour_of_alice(double busy) {
  return {.sites = {3600, {{{"main", "Lab", "paid"}, {.busy = busy}}}},
          .owners = {0, {{{"main", "", "alice"}, {.busy = busy}}}}};
}

TEST_CASE("the store of usage survives a restart, and neither counts nor replaces a bad hour") {
  const TempDir folder;
  const Accounts minute{{60, {{lab, {.busy = 120, .idle = 60}}}}};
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
  CHECK(before.gpus_known_seconds + before.absent_known_seconds == 0);
  CHECK(cores_by_account(stored_until(store, 7200, 0, By::tier)) ==
        std::map<std::string, double>{{"(none)", 10770.5}});
  CHECK(cores_by_account(stored_until(store, 7200, 0, By::owner)) ==
        std::map<std::string, double>{{"(unknown)", 7080}, {"(idle)", 3690.5}});

  accounting::Waits waits{.known_seconds = 40, .partial_seconds = 20, .idle_job_seconds = 600};
  for (const auto waited : {std::optional<Count>(7), {1000}, {}}) waits.add_start(waited);
  REQUIRE(store.add(3600, {.sites = {.waits = {{"main", waits}}}}));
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
  for (const auto start : {2 * day + 3600, 2 * day + 7200, 4 * day}) REQUIRE(store.add(start, {hour}));
  accounting::UsageQuestion question{.by = By::day};
  const auto days = usage_report(store, question, {0, 5 * day + 60}).value().parts;
  REQUIRE(days.size() == 4);
  CHECK(days[0].from == 2 * day);
  CHECK(days[0].usage.core_seconds.at({"main", "(all)"}).idle == 14);
  CHECK(days[0].seconds_beyond(days[0].usage.waits.at("gpu").known_seconds) == 22 * 3600);
  CHECK(days[1].usage.waits == accounting::WaitsByGroup{{"gpu", {}}, {"main", {}}});
  CHECK(days[3].until == 5 * day + 60);

  question.scope.site = "Lab";
  const auto at_site = usage_report(store, question, {0, 5 * day}).value();
  CHECK(at_site.parts.size() == 3);
  CHECK(at_site.whole.usage.core_seconds.at({"main", "(all)"}).idle == 15);
  CHECK(at_site.whole.usage.waits.empty());
}

TEST_CASE("hours of usage go by their number, so a clock that is years ahead deletes none") {
  const TempDir folder;
  UsageStore store(folder.path());
  const auto hour = [](std::size_t number) { return static_cast<UnixTime>(number) * 3600; };
  const auto kept = [&] { return stored_until(store, hour(1)).whole.usage.known_seconds; };
  for (const auto number : {0, 1, 20000, 20001}) REQUIRE(store.add(hour(number), {{60, {}}}));
  CHECK(kept() == 120);

  const auto file = [&](std::size_t number) {
    return folder.path() / fmt::format("accounting/{}.json", hour(number));
  };
  for (std::size_t number = 30000; number < 30000 + UsageFiles::most_files.back() - 4; ++number)
    create_hard_link(file(1), file(number));
  REQUIRE(store.add(hour(20002), {{60, {}}}));
  CHECK(kept() == 60);
  CHECK(stored_until(store, hour(23)).whole.usage.known_seconds == 120);
}

TEST_CASE("days and months of usage outlast their hours, and each hour counts once in any range") {
  const TempDir folder;
  UsageFiles files(folder.path(), {1, 1, 0});
  const auto busy = [&](TimeRange range) {
    std::pair<double, int> sum_and_files;
    const auto add = [&](TimeRange, const Usage& usage) {
      sum_and_files.first += total_of(usage.core_seconds).busy;
      ++sum_and_files.second;
    };
    CHECK(files.read(range, accounting::Span::month, add).value().reasons.empty());
    return sum_and_files;
  };
  // Twice a day, from 1 January 1970 to 9 February.
  for (UnixTime time = 0; time < 40 * whole_day; time += whole_day / 2)
    REQUIRE(files.add(time, hour_of_alice(1).sites));
  CHECK_FALSE(exists(folder.path() / "0.json"));
  CHECK(busy({0, 31 * whole_day}) == std::pair(62.0, 1));
  CHECK(busy({0, 40 * whole_day}) == std::pair(80.0, 1 + 8 + 2));
  CHECK(busy({whole_day, 3 * whole_day}) == std::pair(4.0, 2));
  CHECK(busy({29 * whole_day + 3600, 32 * whole_day + 3600}) == std::pair(6.0, 4));

  SUBCASE("a clock that is set back adds to the sums too") {
    REQUIRE(files.add(30 * whole_day, hour_of_alice(100).sites));
    CHECK(busy({0, 31 * whole_day}).first == 162);
    CHECK(busy({30 * whole_day, 31 * whole_day}).first == 102);
  }
  SUBCASE("a damaged sum is read from its parts") {
    folder.write("month-0.json", "{");
    Count known = 0;
    const auto add = [&](TimeRange, const Usage& usage) { known += usage.known_seconds; };
    CHECK(files.read({0, 31 * whole_day}, accounting::Span::month, add).value().reasons.size() == 1);
    CHECK(known == 62 * 3600);
  }
}

TEST_CASE("every figure of a row is stored, and every way of dividing the hours has the same total") {
  const TempDir folder;
  auto accounts = hour_of_alice(100);
  const accounting::Use all{1, 2, 3, 4, 5, 6, 7, 8.25, 9};
  accounts.sites.core_seconds[{"gpu", "Far"}] = all;
  accounts.projects.core_seconds = {{{"main", "", ""}, {.busy = 70}},
                                    {{"gpu", "", "dark"}, {.busy = 1, .busy_gpus = 4}}};
  REQUIRE(UsageStore(folder.path()).add(0, accounts));
  const UsageStore store(folder.path());
  CHECK(stored_until(store, 0).whole.usage.core_seconds.at({"gpu", "Far"}) == all);
  for (const auto by : all_values<By>) {
    const auto total = total_of(stored_until(store, 0, 0, by).whole.usage.core_seconds);
    CHECK(std::pair(total.cores(), total.gpus()) == std::pair(110.0, 18.0));
  }
  using Cores = std::map<std::string, double>;
  CHECK(cores_by_account(stored_until(store, 0, 0, By::tier)) == Cores{{"paid", 100}, {"(none)", 10}});
  CHECK(cores_by_account(stored_until(store, 0, 0, By::project)) ==
        Cores{{"(none)", 70}, {"dark", 1}, {"(unknown)", 30}, {"(idle)", 5}, {"(absent)", 4}});
  CHECK(
      cores_by_account(usage_report(store, {.scope = {.group = "main"}, .by = By::owner}, {0, 60}).value()) ==
      Cores{{"alice", 100}});

  folder.write("accounting/0.json", "{");
  CHECK(cores_by_account(stored_until(store, 0, 0, By::owner)).empty());
}

TEST_CASE("a sum lacks an hour only while that cannot be read, says so, and lacks it for owners too") {
  constexpr UnixTime later = 40 * whole_day;
  const TempDir folder;
  UsageStore store(folder.path());
  const auto check = [&](double cores, std::size_t warnings) {
    for (const auto by : {By::site, By::day, By::owner}) {
      const auto report = stored_until(store, 31 * whole_day - 1, 0, by);
      CHECK(total_of(report.whole.usage.core_seconds).cores() == cores);
      CHECK(report.unreadable.size() == warnings);
    }
    CHECK(cores_by_account(stored_until(store, 31 * whole_day - 1, 0, By::owner))["alice"] == cores);
  };
  for (const UnixTime hour : {0, 3600, 7200}) REQUIRE(store.add(hour, hour_of_alice(1)));
  const auto hour = folder.path() / "accounting/3600.json";
  const auto sound = read_file(hour, 4096).value();
  folder.write("accounting/3600.json", "{");
  REQUIRE(store.add(later, hour_of_alice(1)));
  REQUIRE(exists(folder.path() / "accounting/month-0.json"));
  check(2, 1);

  SUBCASE("it is removed") {
    std::filesystem::remove(hour);
    check(2, 1);
  }
  SUBCASE("it is mended, added to, and then goes for its age") {
    folder.write("accounting/3600.json", sound);
    check(3, 0);
    REQUIRE(store.add(3600, hour_of_alice(1)));
    check(4, 0);
    UsageFiles cramped(folder.path() / "accounting", {1, 1, 0});
    for (UnixTime each = 1; each < 80; ++each) REQUIRE(cramped.add(later + each * 3600, {}));
    REQUIRE_FALSE(exists(hour));
    check(4, 0);
  }
}

TEST_CASE("a report says when owners have hours that the sites' sum never saw") {
  const TempDir folder;
  UsageStore store(folder.path());
  for (const UnixTime hour : {0, 3600}) REQUIRE(store.add(hour, hour_of_alice(1)));
  CHECK_FALSE(stored_until(store, 3600, 0, By::owner).jobs_exceed_sites);
  std::filesystem::remove(folder.path() / "accounting/0.json");
  REQUIRE(store.add(whole_day, hour_of_alice(1)));
  CHECK(stored_until(store, whole_day, 0, By::owner).jobs_exceed_sites);
}

TEST_CASE("a flood of project names is folded, and pushes out no earlier day") {
  const TempDir folder;
  UsageStore store(folder.path());
  const auto add_day = [&](UnixTime day) {
    auto accounts = hour_of_alice(100);
    accounts.projects.core_seconds[{"main", "", "dark"}].busy = 100;
    REQUIRE(store.add(day * whole_day, accounts));
  };
  for (UnixTime day = 0; day < 40; ++day) add_day(day);
  // Few and overlong names fill the room as many would, in less time.
  Json::array_t rows{{"main", "", 100, 0, 0, "dark"}};
  for (char name = 'a'; name < 'k'; ++name) rows.push_back({"main", "", 1, 0, 0, std::string(100'000, name)});
  const auto flood = dump(Json{{"format", 1}, {"known_seconds", 0}, {"core_seconds", rows}});
  for (UnixTime day = 59; day < 100; ++day)
    folder.write(fmt::format("accounting/projects/day-{}.json", day * whole_day), flood);
  add_day(100);
  CHECK(exists(folder.path() / "accounting/projects/day-0.json"));

  accounting::UsageRows sum;
  const auto add = [&](TimeRange, const Usage& usage) {
    for (const auto& [key, use] : usage.core_seconds) sum[key] += use;
  };
  REQUIRE(store.projects().read({59 * whole_day, 61 * whole_day}, accounting::Span::day, add));
  CHECK(total_of(sum).busy == 220);
  CHECK(sum[{"main", "", "(other)"}].busy >= 10);
}

TEST_CASE("beyond the most rows, the smallest accounts are folded together and no hour is lost") {
  accounting::UsageRows rows{{{"main", "", "gpu-user"}, {.busy = 1, .busy_gpus = 1}}};
  for (int owner = 1; owner <= 5; ++owner) rows[{"main", "", std::to_string(owner)}].busy = owner;
  for (int twice = 0; twice < 2; ++twice) accounting::fold_smallest(rows, 3);
  CHECK(rows == accounting::UsageRows{{{"main", "", "(other)"}, {.busy = 6}},
                                      {{"main", "", "4"}, {.busy = 4}},
                                      {{"main", "", "5"}, {.busy = 5}},
                                      {{"main", "", "gpu-user"}, {.busy = 1, .busy_gpus = 1}}});
}

TEST_CASE("a report's period may be given as people write it") {
  constexpr UnixTime march = 1835481600;  // 2028-03-01, after a leap day.
  constexpr UnixTime now = march + 5400;
  const auto at = [](UnixTime time) { return TimeRange{time, time}; };
  const std::map<std::string, TimeRange> ranges{{"2028-02", {march - 29 * whole_day, march}},
                                                {"2028-02-29", {march - whole_day, march}},
                                                {"yesterday", {march - whole_day, march}},
                                                {"today", {march, march + whole_day}},
                                                {"90m", at(march)},
                                                {"2028-03-01T00:01", at(march + 60)},
                                                {"2028-03-01 00:00:07 UTC", at(march + 7)},
                                                {"2028-03-01T00:00Z", at(march)},
                                                {"2028-03-01 01:00+01:00", at(march)}};
  for (const auto& each : ranges)
    CHECK_MESSAGE(accounting::parse_when(each.first, now) == each.second, each.first);
  for (const auto* bad : {"", "2027-02-29", "2028-13", "01-02", "2028", "0s", "2028-03-01T25:00", "soon"})
    CHECK_FALSE(accounting::parse_when(bad, now));

  using Question = accounting::UsageQuestion;
  CHECK(Question{}.range_at(now) == TimeRange{march + 3600 - 7 * whole_day, now});
  CHECK(Question{.until = march}.range_at(now) == TimeRange{march - 7 * whole_day, march});
  CHECK(Question{.since = march - 1, .until = march + 1}.range_at(now) ==
        TimeRange{march - 3600, march + 3600});
  CHECK(Question{.since = march, .until = march + whole_day}.range_at(now) == TimeRange{march, now});
  CHECK_FALSE(Question{.since = march, .until = march}.range_at(now));
  CHECK_FALSE(Question{.since = now + 1}.range_at(now));
}

}  // namespace
}  // namespace glidepath::testing
