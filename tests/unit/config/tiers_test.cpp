#include <doctest/doctest.h>

#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using namespace std::chrono_literals;

namespace {

/// The tiers begin on line 7.
config::Loaded load_tiers(const std::string& tiers, const std::string& groups = "{main: {}, gpu: {}}") {
  return config::load("/etc/g.yaml", fmt::format("{}groups: {}\ntiers:\n  {}\n", config_head, groups, tiers));
}

config::Tier tier_with(const std::string& keys) {
  const auto loaded = load_tiers(fmt::format("paid: {{entries: 'true', {}}}", keys));
  REQUIRE_MESSAGE(loaded.config, loaded.errors.front());
  return loaded.config->tiers.at(0);
}

void check_refusal(const config::Loaded& loaded, const std::string& message) {
  CHECK_FALSE(loaded.config);
  REQUIRE(loaded.errors.size() == 1);
  CHECK_MESSAGE(loaded.errors.front().contains(message), loaded.errors.front());
}

std::string period_of(const std::string& budget, const std::string& time) {
  const auto [begin, end] = tier_with(fmt::format("budget: {{amount: 1, {}}}", budget))
                                .budget.value()
                                .period_at(config::parse_time(time).value());
  return format_time(begin) + ' ' + (end ? format_time(*end) : "on");
}

}  // namespace

TEST_CASE("tiers keep the file's order, and need only their entries") {
  const auto config = load_tiers(R"(pledged: {entries: Site == "A"}
  cloud:
    entries: Site == "B"
    groups: gpu
    after: 1h30m
    max_cores: 0
    price: 0.5 * entry.GLIDEIN_CPUS + Extra
    budget: {amount: 2.5e6, spent_file: bills/spent.json, spent_file_max_age: 6h})")
                          .config;
  REQUIRE(config);
  const auto& pledged = config->tiers.at(0);
  CHECK(pledged.name == "pledged");
  CHECK((pledged.covers("main") && pledged.after == 0s));
  CHECK((!pledged.max_cores && !pledged.price && !pledged.budget));

  const auto& cloud = config->tiers.at(1);
  CHECK((cloud.covers("gpu") && !cloud.covers("main")));
  CHECK(cloud.max_cores == 0);
  CHECK(cloud.read_of_entries() == AttributeNames{"Extra", "GLIDEIN_CPUS", "Site"});
  CHECK(cloud.budget.value().amount == 2'500'000);
  CHECK(cloud.budget.value().spent_file == "/etc/bills/spent.json");
  CHECK(cloud.budget.value().spent_file_max_age == 6h);
  CHECK(config->tier_waits() == std::vector<Seconds>{30min, 1h, 90min});
}

TEST_CASE("a tier's `after` may be zero, in any unit") {
  for (const auto* zero : {"0s", "0m", "0h0m", "0"}) CHECK(tier_with("after: "s + zero).after == 0s);
  CHECK(tier_with("after: 0h5m").after == 5min);
}

TEST_CASE("a bad value in a tier is refused with its line and key") {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"afetr: 1h", "afetr: unknown key; did you mean 'after'?"},
      {"after: 60", "after: '60' is not a duration"},
      {"after: -1h", "after: '-1h' is not a duration"},
      {"after: 1.5h", "after: '1.5h' is not a duration"},
      {"after: ", "after: has no value"},
      {"groups: [mian]", "groups[0]: there is no group 'mian'; did you mean 'main'?"},
      {"groups: []", "groups: names no group"},
      {"groups: ", "groups: names no group"},
      {"max_cores: -1", "max_cores: '-1' is not a whole number"},
      {"max_cores: 1.5", "max_cores: '1.5' is not a whole number"},
      {"max_cores: ", "max_cores: has no value"},
      {"price: $3", "price: not a valid ClassAd expression"},
      {"price: -1", "price: '-1' is not a number from 0 to 1e9"},
      {"price: 2e9", "price: '2e9' is not a number from 0 to 1e9"},
      {"price: 1 / 0", "price: '1 / 0' is not a number from 0 to 1e9"},
      {R"(price: '"3"')", "is not a number from 0 to 1e9"},
      {"price: undefined", "price: 'undefined' is not a number from 0 to 1e9"},
      {"price: true", "price: 'true' is not a number from 0 to 1e9"},
      {R"x(price: 'real("INF")')x", "is not a number from 0 to 1e9"},
      {"price: job.RequestCpus", "price: reads only the entry"},
      {"price: TARGET.Cpus", "price: reads only the entry"},
      {"price: time() / 1e9", "price: may not read the clock"},
      {"price: random()", "price: may not read the clock or chance"},
      {"budget: 500", "budget: expected a mapping"},
      {"budget: {}", "budget.amount: is required"},
      {"budget: ", "budget.amount: is required"},
      {"budget: {amount: -5}", "budget.amount: '-5' is not a number from 0 to 1e12"},
      {"budget: {amount: '5,000'}", "with no unit or separator"},
      {"budget: {amount: 5k}", "with no unit or separator"},
      {"budget: {amount: nan}", "budget.amount: 'nan' is not a number"},
      {"budget: {amount: inf}", "budget.amount: 'inf' is not a number"},
      {"budget: {amount: 1e999}", "budget.amount: '1e999' is not a number"},
      {"budget: {amount: ''}", "budget.amount: '' is not a number"},
      {"budget: {amount: 1, from: 2030-02-30}", "budget.from: '2030-02-30' is not a day that exists"},
      {"budget: {amount: 1, from: 01/02/2030}", "budget.from: '01/02/2030' is not a day"},
      {"budget: {amount: 1, until: 2030-13-01}", "budget.until: '2030-13-01' is not a day"},
      {"budget: {amount: 1, until: 2030}", "budget.until: '2030' is not a day"},
      {"budget: {amount: 1, until: '2030-01-31T08:00:00'}", "or a time with a zone"},
      {"budget: {amount: 1, from: 2030-02-01, until: 2030-01-31}", "budget.until: is before `from`"},
      {"budget: {amount: 1, renews: montly}",
       "budget.renews: unknown value 'montly'; did you mean 'monthly'?"},
      {"budget: {amount: 1, spent_file: ''}", "budget.spent_file: is not a usable path"},
      {"budget: {amount: 1, spent_file_max_age: 1h}", "budget.spent_file_max_age: needs a spent_file"},
      {"budget: {amount: 1, spent_file: a, spent_file_max_age: 0s}", "the least is 1s"},
  };
  for (const auto& mistake : mistakes) {
    CAPTURE(mistake.first);
    const auto loaded = load_tiers("paid:\n    entries: 'true'\n    " + mistake.first);
    check_refusal(loaded, mistake.second);
    CHECK(loaded.errors.front().starts_with("/etc/g.yaml:9: tiers.paid."));
  }
}

TEST_CASE("a tier needs a plain name and entries that do not change by themselves") {
  check_refusal(load_tiers("paid: {after: 1h}"), "tiers.paid.entries: is required");
  check_refusal(load_tiers("paid: {entries: Site ==}"), "tiers.paid.entries: not a valid ClassAd expression");
  check_refusal(load_tiers("paid: {entries: time() > 5}"), "tiers.paid.entries: may not read the clock");
  check_refusal(load_tiers("a b: {entries: 'true'}"), "a tier's name may use only letters");
  check_refusal(load_tiers("- {entries: 'true'}"), "tiers: expected a mapping");
  check_refusal(load_tiers("a: {entries: 'true'}\n  a: {entries: 'false'}"), "is already set on line 7");

  std::string many;
  for (int i = 0; i <= 20; ++i) many += fmt::format("t{}: {{entries: 'true'}}\n  ", i);
  check_refusal(load_tiers(many), "tiers: has 21 tiers, and the limit is 20");
}

TEST_CASE("a tier that covers a classic group is refused") {
  const std::string groups = "{main: {}, old: {policy: classic}, off: {policy: classic, enabled: false}}";
  check_refusal(load_tiers("paid: {entries: 'true'}", groups),
                "tiers.paid: tiers need `policy: packing`, and this one covers old, under `classic`");
  check_refusal(load_tiers("paid: {entries: 'true', groups: [main, old]}", groups), "this one covers old,");
  CHECK(load_tiers("paid: {entries: 'true', groups: [main, off]}", groups).config);
}

TEST_CASE("a budget's period has its last day whole") {
  CHECK(period_of("from: 2030-01-10, until: 2030-01-10", "2031-01-01T00:00:00Z") ==
        "2030-01-10T00:00:00Z 2030-01-11T00:00:00Z");
  CHECK(period_of("from: '2030-01-10T08:00:00+01:00', until: '2030-03-01T12:00:00Z'",
                  "2030-02-01T00:00:00Z") == "2030-01-10T07:00:00Z 2030-03-01T12:00:00Z");
  CHECK(period_of("renews: never", "2030-02-01T00:00:00Z") == "1970-01-01T00:00:00Z on");

  const config::Period period{10, 20};
  CHECK((!period.contains(9) && period.contains(10) && period.contains(19) && !period.contains(20)));
}

TEST_CASE("a monthly budget has a period for each calendar month of its term") {
  const std::string monthly = "renews: monthly";
  CHECK(period_of(monthly, "2030-12-31T23:59:59Z") == "2030-12-01T00:00:00Z 2031-01-01T00:00:00Z");
  CHECK(period_of(monthly, "2031-01-01T00:00:00Z") == "2031-01-01T00:00:00Z 2031-02-01T00:00:00Z");
  CHECK(period_of(monthly, "2032-02-29T12:00:00Z") == "2032-02-01T00:00:00Z 2032-03-01T00:00:00Z");

  const auto bounded = monthly + ", from: 2030-01-15, until: 2030-03-10";
  for (const auto* time : {"2029-06-01T00:00:00Z", "2030-01-31T23:59:59Z"})
    CHECK(period_of(bounded, time) == "2030-01-15T00:00:00Z 2030-02-01T00:00:00Z");
  for (const auto* time : {"2030-03-01T00:00:00Z", "2030-03-11T00:00:00Z", "2031-07-01T00:00:00Z"})
    CHECK(period_of(bounded, time) == "2030-03-01T00:00:00Z 2030-03-11T00:00:00Z");
  CHECK(period_of(monthly + ", until: 2030-01-31", "2030-02-01T00:00:00Z") ==
        "2030-01-01T00:00:00Z 2030-02-01T00:00:00Z");
}
