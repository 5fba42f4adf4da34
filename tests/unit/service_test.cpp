#include <doctest/doctest.h>

#include "service/instruction.hpp"
#include "service/store.hpp"
#include "support/pool_fixture.hpp"
#include "support/temp_dir.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using Verb = service::Instruction::Verb;

TEST_CASE("state of format 1 opens whole") {
  const auto text = read_file("tests/fixtures/state-format-1.json", 4096).value();
  const auto state = service::decode_state(text).value();
  const auto& entry = state.groups.at("main").entries.at({"f:9618", "A@g@f"});
  CHECK(entry.history == demand::History{7, 3, 0});
  CHECK(entry.last_max == 42);
  CHECK(state.roster.discovered().at("s2").missing_for == Seconds{90});
  CHECK(state.orders.drains.at(0).level == Removal::all);
  CHECK(service::encode(state) == text);
}

TEST_CASE("a missing state is empty, and any other that cannot be read is a failure") {
  const TempDir folder;
  service::FileStore store(folder.path());
  CHECK(store.load().value().groups.empty());
  for (const auto* damaged : {"", "{", "[]", R"({"format":1})", R"({"format":0})", R"({"format":"1"})"}) {
    folder.write("state.json", damaged);
    CHECK(store.load().error().detail.contains("damaged"));
  }
  folder.write("state.json", R"({"format":2})");
  CHECK(store.load().error().detail.contains("newer version"));
}

TEST_CASE("a state_dir has one owner at a time") {
  const TempDir folder;
  {
    const auto first = service::lock_state_dir(folder.path() / "new");
    REQUIRE(first);
    CHECK(
        service::lock_state_dir(folder.path() / "new").error().contains(fmt::format("pid {};", ::getpid())));
  }
  CHECK(service::lock_state_dir(folder.path() / "new"));
}

TEST_CASE("an operator's command changes only what it names") {
  const auto config = config_with("groups: {main: {}}");
  service::State state;
  const auto obey = [&](const service::Instruction& instruction) {
    return service::obey(instruction, *config, {{"f", "Alpha@g@f"}}, 1000, state);
  };
  CHECK(obey({.verb = Verb::down, .scope = {"mian", ""}}).error() ==
        "unknown group 'mian'; did you mean 'main'?");
  CHECK(obey({.verb = Verb::drain, .scope = {"", "Alhpa"}}).error().contains("did you mean 'Alpha'?"));
  CHECK(obey({.verb = Verb::ignore, .source = "s11", .duration = Seconds{5}})
            .error()
            .contains("did you mean 's1'?"));
  CHECK_FALSE(obey({.verb = Verb::ignore, .source = "cm", .duration = Seconds{5}}));
  CHECK(service::encode(state) == service::encode({}));

  CHECK(obey({.verb = Verb::down}));
  CHECK(obey({.verb = Verb::down, .scope = {"", "Alpha"}, .duration = Seconds{60}}));
  CHECK(obey({.verb = Verb::up}).value().contains("still down: entry Alpha"));
  CHECK_FALSE(obey({.verb = Verb::up}));
  CHECK(obey({.verb = Verb::ignore, .source = "s1", .duration = Seconds{5}}));
  state.expire_orders(1006);
  CHECK(state.ignored_until.empty());
  CHECK(state.orders.downtimes.size() == 1);
}

TEST_CASE("a downtime file's periods carry over, and `up` spares those still to come") {
  const auto periods = service::parse_downtime_file(
      "# Downtime file\n1970-01-01T00:00:01+00:00 1970-01-01T00:00:02+00:00\r\n\n"
      "1970-01-01T01:10:00+01:00   None  # open\n1970-01-01T00:00:00-02:00\t1970-01-01T00:00:00-03:00\n");
  CHECK(service::parse_downtime_file("\n#\n1970-01-01T00:00:00 None").error().starts_with("line 3 "));

  const auto config = config_with("groups: {main: {}}");
  service::State state;
  for (int twice = 0; twice < 2; ++twice) {
    CHECK(service::obey({.verb = Verb::schedule, .periods = periods.value()}, *config, {}, 1000, state));
  }
  CHECK(state.orders.downtimes == std::vector<demand::Downtime>{{{}, 600, {}}, {{}, 7200, 10800}});
  CHECK(service::obey({.verb = Verb::up}, *config, {}, 1000, state));
  CHECK(state.orders.downtimes == std::vector<demand::Downtime>{{{}, 7200, 10800}});
}

TEST_CASE("durations read and print alike") {
  for (const auto* text : {"1s", "1m30s", "2h", "8d"})
    CHECK(format_duration(parse_duration(text).value()) == text);
  for (const auto* text : {"", "5", "s", "-1s", "1.5h", "0s", "99999999999d", "5 s"})
    CHECK_FALSE(parse_duration(text));
}
