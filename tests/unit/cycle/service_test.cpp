#include <doctest/doctest.h>

#include <ctime>

#include "base/json.hpp"
#include "cycle/operator_command.hpp"
#include "cycle/store.hpp"
#include "support/pool_fixture.hpp"
#include "support/temp_dir.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using Kind = SourceId::Kind;
using Verb = cycle::OperatorCommand::Verb;

namespace {

/// The fixtures of formats 2 and 3 have learnt the same, which format 4 keeps under other names.
nlohmann::json in_the_latest_format(const std::string& text) {
  auto state = nlohmann::json::parse(text);
  state["format"] = cycle::State::format;
  state["ads"] = state["ad_attributes"] = nlohmann::json::array();
  auto& learned = state["entries"][0]["learned"];
  for (const std::string name :
       {"slot_cpus", "slot_memory", "slot_gpus", "slot_disk", "slots", "slot_is_static"}) {
    learned["templates/0/" + name] = learned.at(name);
    learned.erase(name);
  }
  learned.update({{"templates", 1}, {"templates/0/weight", 1}, {"pilots_seen", 1}, {"free/4d/cycles", 4}});
  for (const auto* name : {"passed/a1/slot", "passed/a1/cycles"}) learned.erase(name);
  return state;
}

}  // namespace

TEST_CASE("state of format 1 opens whole") {
  const auto text = read_file("tests/fixtures/state-format-1.json", 4096).value();
  const auto state = cycle::decode_state(text).value();
  const auto& entry = state.groups.at("main").entries.at({"f:9618", "A@g@f"});
  CHECK(entry.history == IdleStreaks{7, 3, 0});
  CHECK(entry.last_max == 42);
  CHECK(state.known_schedds.discovered().at("s2").missing_for == Seconds{90});
  CHECK(state.orders.drains.at(0).level == Removal::all);
  CHECK(entry.matching_shapes == 2);
  CHECK(entry.shapes_in_error == std::map<ShapeId, bool>{{18446744073709551615U, true}});
  CHECK(state.removing == decltype(state.removing){{{"main", {"f:9618", "A@g@f"}}, std::nullopt}});
  CHECK(state.ignored_until.at({Kind::schedd, "s2"}) == 1800003600);
  CHECK(state.orders.downtimes == std::vector<Downtime>{{{"main", ""}, 1800000000, {}}});
  CHECK(state.orders.drains.at(0).scope == Scope{"", "A"});
  CHECK(state.orders.drains.at(0).end == 1800007200);
  CHECK(cycle::encode(cycle::decode_state(cycle::encode(state)).value()) == cycle::encode(state));
}

TEST_CASE("state of format 2 opens whole") {
  const auto text = read_file("tests/fixtures/state-format-2.json", 4096).value();
  const auto state = cycle::decode_state(text).value();
  CHECK(state.groups.at("main").last_slots.global == SlotTotals{900, 30});
  const auto& learned = state.groups.at("main").entries.begin()->second.learned;
  CHECK(learned.seconds_without_a_join == 0.25);
  CHECK(learned.passed_over.at(77).cycles == 4);
  CHECK(learned.refusals.at(0xffffffffffffffff) == Refusal{1800007200, 1});
  CHECK(learned.pilots.templates == std::vector{PilotTemplate{nullptr, {8, 16000, 1, 1000000}, 2, true, 1}});
  CHECK(state.groups.at("main").learned.streams.at({0xb2, 10, 0}).arrivals == 1.5);
  CHECK(state.optional_schedds.set_aside() == std::set{"s3"s});

  // It is written back with nothing lost. An ignored name stood for both kinds of source.
  auto expected = in_the_latest_format(text);
  expected["ignored"].push_back(expected["ignored"][0]);
  expected["ignored"][0]["kind"] = "schedd";
  expected["ignored"][1]["kind"] = "factory";
  const auto written = nlohmann::json::parse(cycle::encode(state));
  for (const auto& [key, value] : expected.items()) CHECK(written.at(key) == value);
}

TEST_CASE("the state that release 0.1.0's service wrote in format 2 opens whole") {
  const auto text = read_file("tests/fixtures/state-format-2-from-service.json", 16384).value();
  const auto written = nlohmann::json::parse(cycle::encode(cycle::decode_state(text).value()));
  const auto stored = nlohmann::json::parse(text);
  for (const auto* key : {"groups", "entries", "schedds", "removing", "downtimes", "drains", "set_aside"})
    CHECK(written.at(key) == stored.at(key));
  CHECK(written.at("ignored").at(0).at("until") == stored.at("ignored").at(0).at("until"));
}

TEST_CASE("state of format 3 opens whole") {
  const auto text = read_file("tests/fixtures/state-format-3.json", 4096).value();
  const auto state = cycle::decode_state(text).value();
  CHECK(state.removing.begin()->second == 12);
  CHECK(state.pilot_ids.begin()->second.at(0).without_queue == Seconds{120});
  CHECK(nlohmann::json::parse(cycle::encode(state)) == in_the_latest_format(text));
}

TEST_CASE("state of format 4 opens whole") {
  auto text = read_file("tests/fixtures/state-format-4.json", 65536).value();
  const auto state = cycle::decode_state(text).value();
  const auto& pilot = state.groups.at("main").entries.begin()->second.learned.pilots.templates.at(0);
  CHECK(pilot.ad->find("HAS_CVMFS")->expression() == "true");
  CHECK(nlohmann::json::parse(cycle::encode(state)) == nlohmann::json::parse(text));

  auto damaged = nlohmann::json::parse(text);
  damaged["ad_attributes"].erase(0);
  CHECK(cycle::decode_state(damaged.dump()).error().contains("damaged"));
}

TEST_CASE("a missing state is empty, and any other that cannot be read is a failure") {
  const TempDir folder;
  cycle::FileStore store(folder.path());
  CHECK(store.load().value().groups.empty());
  for (const auto* damaged : {"", "{", "[]", R"({"format":1})", R"({"format":0})", R"({"format":"1"})"}) {
    folder.write("state.json", damaged);
    CHECK(store.load().error().detail.contains("damaged"));
  }
  folder.write("state.json", R"({"format":99})");
  CHECK(store.load().error().detail.contains("newer version"));
}

TEST_CASE("the CPU time for stored JSON grows with its size, and not with the square") {
  std::function<void(int)> work;
  SUBCASE("a state with many pairs of group and entry") {
    work = [](int count) {
      cycle::State state;
      for (int each = 0; each < count; ++each) state.removing.try_emplace({"g", {"f", std::to_string(each)}});
      CHECK(cycle::decode_state(cycle::encode(state)).value().removing == state.removing);
    };
  }
  SUBCASE("an object with many keys, as accounting/sites.json is") {
    work = [](int count) {
      std::map<std::string, int> keys;
      for (int each = 0; each < count; ++each) keys[std::to_string(each)] = each;
      CHECK(parse_shallow(dump(keys)).size() == keys.size());
    };
  }
  const auto cpu_for = [&](int count) {
    const auto began = std::clock();
    work(count);
    return std::clock() - began;
  };
  // Twenty times the size should take 20 times as long. The square would be 400.
  const auto small = cpu_for(500);
  CHECK(cpu_for(10000) < 80 * small);
}

TEST_CASE("a state_dir has one owner at a time") {
  const TempDir folder;
  {
    const auto first = cycle::lock_state_dir(folder.path() / "new");
    REQUIRE(first);
    CHECK(cycle::lock_state_dir(folder.path() / "new").error().contains(fmt::format("pid {};", ::getpid())));
  }
  CHECK(cycle::lock_state_dir(folder.path() / "new"));
}

TEST_CASE("an operator's command changes only what it names") {
  const auto config = config_with("groups: {main: {}}");
  cycle::State state;
  state.offered["f"] = {{"Alpha@g@f", "CERN"}, {"Beta@g@f", "FNAL"}};
  state = cycle::decode_state(cycle::encode(state)).value();
  const auto before = cycle::encode(state);
  const auto apply = [&](const cycle::OperatorCommand& command) {
    return cycle::apply(command, *config, 1000, state);
  };
  for (const auto verb : {Verb::down, Verb::schedule, Verb::drain}) {
    CHECK(apply({.verb = verb, .scope = {.site = "CREN"}}).error().contains("did you mean 'CERN'?"));
    CHECK(apply({.verb = verb, .scope = {.site = "X*"}}).error().starts_with("unknown site"));
    CHECK(apply({.verb = verb, .scope = {"", "Beta", "CERN"}}).error() ==
          "entry 'Beta' is not at site 'CERN'");
  }
  CHECK(apply({.verb = Verb::down, .scope = {"mian", ""}}).error() ==
        "unknown group 'mian'; did you mean 'main'?");
  CHECK(apply({.verb = Verb::drain, .scope = {"", "Alhpa"}}).error().contains("did you mean 'Alpha'?"));
  CHECK(apply({.verb = Verb::ignore, .source = "s11", .duration = Seconds{5}})
            .error()
            .contains("did you mean 's1'?"));
  CHECK_FALSE(apply({.verb = Verb::ignore, .source = "cm", .duration = Seconds{5}}));
  CHECK(cycle::encode(state) == before);

  CHECK(apply({.verb = Verb::down}));
  CHECK(apply({.verb = Verb::down, .scope = {"", "Alpha"}, .duration = Seconds{60}}));
  CHECK(apply({.verb = Verb::up}).value().contains("still down: entry Alpha"));
  CHECK_FALSE(apply({.verb = Verb::up}));
  CHECK(apply({.verb = Verb::ignore, .source = "s1", .duration = Seconds{5}}));
  CHECK(state.orders.downtimes.at(0).holds_at(1));  // Even if the clock is set back.
  state.expire_orders(1006);
  CHECK(state.ignored_until.empty());
  CHECK(state.orders.downtimes.size() == 1);
}

TEST_CASE("a downtime file's periods carry over, and `up` spares those still to come") {
  const auto periods = cycle::parse_downtime_file(
      "# Downtime file\n1970-01-01T00:00:01+00:00 1970-01-01T00:00:02+00:00\r\n\n"
      "1970-01-01T01:10:00+01:00   None  # open\n1970-01-01T00:00:00-02:00\t1970-01-01T00:00:00-03:00\n");
  CHECK(cycle::parse_downtime_file("\n#\n1970-01-01T00:00:00 None").error().starts_with("line 3 "));

  const auto config = config_with("groups: {main: {}}");
  cycle::State state;
  for (int twice = 0; twice < 2; ++twice) {
    CHECK(cycle::apply({.verb = Verb::schedule, .periods = periods.value()}, *config, 1000, state));
  }
  CHECK(state.orders.downtimes == std::vector<Downtime>{{{}, 600, {}}, {{}, 7200, 10800}});
  CHECK(cycle::apply({.verb = Verb::up}, *config, 1000, state));
  CHECK(state.orders.downtimes == std::vector<Downtime>{{{}, 7200, 10800}});
}

TEST_CASE("an order says so if no Factory has ever listed the names to check it against") {
  cycle::State state;
  const auto answer = cycle::apply({.scope = {.site = "X"}}, *config_with("groups: {main: {}}"), 1000, state);
  CHECK(answer.value().contains("could not be checked, as Factory f"));
}

TEST_CASE("`ignore` sets aside one source, whatever else has its name") {
  auto head = std::string(config_head);
  const auto config = config_from(head.replace(head.find("s1, s2"), 6, "f, cm") + "groups: {main: {}}");
  cycle::State state;
  const auto apply = [&](Verb verb, const std::string& name, std::optional<Kind> kind = {}) {
    auto answer = cycle::apply({verb, name, kind, {}, Seconds{5}}, *config, 1000, state);
    state = cycle::decode_state(cycle::encode(state)).value();
    return answer;
  };
  using Ignored = std::map<SourceId, UnixTime>;
  CHECK(apply(Verb::ignore, "f").error().contains("add --kind schedd or --kind factory"));
  CHECK(apply(Verb::ignore, "f", Kind::factory));
  CHECK(state.ignored_until == Ignored{{{Kind::factory, "f"}, 1005}});
  CHECK_FALSE(apply(Verb::heed, "f", Kind::schedd));
  CHECK(apply(Verb::ignore, "f", Kind::schedd));
  CHECK(apply(Verb::heed, "f"));

  CHECK_FALSE(apply(Verb::ignore, "cm", Kind::factory));
  CHECK(apply(Verb::ignore, "cm"));  // The schedd on the central manager.
  CHECK(state.ignored_until == Ignored{{{Kind::schedd, "cm"}, 1005}});
}

TEST_CASE("a time that does not exist is refused wherever one is read") {
  for (const auto* time : {"2031-02-31T00:00:00Z", "2100-02-29T00:00:00Z", "2031-04-31 00:00:00+01:00",
                           "2031-01-01T10:20:61Z", "31-01-01T00:00:00Z", "2031-01-01T00:00:00+24:00"}) {
    CAPTURE(time);
    CHECK_FALSE(cycle::parse_downtime_file(fmt::format("{} None", time)));
    CHECK_FALSE(cycle::parse_downtime_file(fmt::format("1970-01-01T00:00:00Z {}", time)));
    CHECK_THROWS_WITH(
        config_with(fmt::format("groups: {{g: {{}}}}\ndowntimes: [{{site: A, until: '{}'}}]", time)),
        doctest::Contains("on a day that exists"));
  }
  CHECK(format_time(config::parse_time("2032-02-29T23:59:59Z").value()) == "2032-02-29T23:59:59Z");
}

TEST_CASE("durations read and print alike") {
  for (const auto* text : {"1s", "1m30s", "2h", "8d"})
    CHECK(format_duration(parse_duration(text).value()) == text);
  for (const auto* text : {"", "5", "s", "-1s", "1.5h", "0s", "99999999999d", "5 s"})
    CHECK_FALSE(parse_duration(text));
}
