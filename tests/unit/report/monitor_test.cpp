#include "report/monitor/monitor.hpp"

#include <doctest/doctest.h>

#include <future>

#include "base/http/fetch.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "observed_pool.hpp"
#include "report/monitor/metrics.hpp"
#include "support/reserved_port.hpp"
#include "support/temp_dir.hpp"

namespace glidepath::testing {
namespace {

using namespace std::chrono_literals;
using monitor::ChartHistory;
using Kind = SourceId::Kind;

const Instant start = Instant{} + 24h;
const std::vector<Reason> closed{{Reason::Kind::source_failed, "schedd s1", "refused", "mend it"}};

cycle::Status report_at(Instant now, Count cycle) {
  static const auto config = config_with("groups: {main: {}}");  // A cycle a minute, and a lease of five.
  cycle::Status report;
  report.config = config;
  report.now.instant = now;
  report.cycle = cycle;
  report.gate_reasons = closed;
  return report;
}

TEST_CASE("the service is alive until its supervisor stops answering") {
  monitor::StatusCache cache(60s);
  cache.mark_polled(start);
  CHECK(cache.liveness(start + 60s));
  CHECK(cache.status(start).error() == "the service is starting");
  cache.note_answer(report_at(start, 1));
  CHECK(cache.status(start + 90s));

  cache.mark_polled(start + 90s);
  CHECK(cache.liveness(start + 151s).error() == "the supervisor has not answered for 1m1s");
  CHECK_FALSE(cache.status(start + 151s));
  cache.note_answer(report_at(start + 152s, 1));
  CHECK(cache.liveness(start + 152s));
}

TEST_CASE("a supervisor that answers but ends no cycle is not alive") {
  monitor::StatusCache cache(60s);
  cache.note_answer(report_at(start, 1));
  cache.note_answer(report_at(start + 8min, 1));
  CHECK(cache.liveness(start + 8min));
  auto later = report_at(start + 9min, 1);
  cache.note_answer(later);
  CHECK(cache.liveness(start + 9min).error() == "no cycle has ended for 9m");

  SUBCASE("until it ends one") { ++later.cycle; }
  SUBCASE("until a reload begins one") { later.config = config_with("interval: 1s\ngroups: {main: {}}"); }
  cache.note_answer(later);
  CHECK(cache.liveness(start + 9min));
}

TEST_CASE("the history is bounded, keeps what is unknown apart from zero, and can be stored") {
  ObservedPool pool;
  pool.add_jobs(2);
  auto seeing = pool.status_at(0);
  pool.pool_fails = true;
  auto blind = pool.status_at(0);
  ChartHistory history;
  for (UnixTime time = 0; time < static_cast<UnixTime>(ChartHistory::capacity) + 10; ++time) {
    history.add_gate(time, time % 4 == 1 ? closed : std::vector<Reason>{});
    auto& status = time % 4 == 1 ? blind : seeing;
    status.now.unix_time = time;
    history.add_cycle(report::build_report(status));
  }
  auto json = history.to_json();
  CHECK(json["times"].size() == ChartHistory::capacity);
  CHECK(json["groups"][0]["slots"][2] == 0);
  CHECK(json["groups"][0]["slots"][3].is_null());
  CHECK(json["groups"][0]["request_max"][3] == 0);
  CHECK(dump(json["blocked"].front()) ==
        R"({"from":9,"until":10,"reasons":["source_failed"],"sources":["schedd s1"]})");
  CHECK(json["blocked"].back()["until"].is_null());

  pool.config = config_with("groups: {new: {}}");
  pool.pool_fails = false;
  pool.factory_fails = true;
  history.add_cycle(report::build_report(pool.status_at(11)));  // The clock was set back.
  json = history.to_json();
  CHECK(json["times"].size() == ChartHistory::capacity);
  CHECK(json["times"].back() == ChartHistory::capacity + 9);
  CHECK(ChartHistory::from_json(json).to_json() == json);
  const auto around = [](const Json& list) { return dump(Json::array({list[0], list[1], list[2]})); };
  CHECK(around(json["times"]) == "[11,11,12]");
  CHECK(around(json["groups"][1]["configured"]) == "[false,true,false]");
  CHECK(around(json["groups"][1]["idle_jobs"]) == "[null,2,null]");
  CHECK(around(json["groups"][1]["request_idle"]) == "[null,null,null]");
  CHECK(around(json["groups"][1]["at_least"]["request_idle"]) == "[null,0,null]");
}

TEST_CASE("no jump of the clock erases any of the history") {
  ChartHistory history;
  history.add_gate(7000, closed);
  history.add_gate(7100, {});
  const ObservedPool pool;
  for (const UnixTime time : {70'000'000, 7200, 7260, 3720, 7380})
    history.add_cycle(report::build_report(pool.status_at(time)));
  CHECK(dump(history.to_json()["times"]) == "[3720,7200,7260,7380,70000000]");
  CHECK(history.to_json()["blocked"].size() == 1);
}

TEST_CASE("text from an ad cannot break out of a label, or make a series twice") {
  auto report = report_at(start, 1);
  for (const auto* name : {"a\"} 1\nforged{x=\"\\", "caf\xe9", "caf\xe8", "\x1b[2J\r\x7f\u009b"}) {
    report.sources[{Kind::schedd, name}].latest = Failure{Failure::Kind::vanished, "", ""};
  }
  report.sources[{Kind::schedd, "waiting"}];
  report.gate_reasons.push_back(report.gate_reasons.front());

  const auto text = monitor::metrics_of(report::build_report(report), {});
  const auto starting = [&](std::string_view start_of_line) {
    return std::ranges::count_if(split(text, "\n"),
                                 [&](auto line) { return line.starts_with(start_of_line); });
  };
  CHECK(starting(R"(glidepath_source_up{kind="schedd",source="a\"} 1\nforged{x=\"\\"} 0)") == 1);
  CHECK(starting("glidepath_source_up{kind=\"schedd\",source=\"caf\uFFFD\"} 0") == 1);
  CHECK(starting(R"(glidepath_source_up{kind="schedd",source="\\x1b[2J\\x0d\\x7f\\xc2\\x9b"} 0)") == 1);
  CHECK(starting("glidepath_source_up") == 3);
  CHECK(dump("\x1b\x7f\u009b\u00a0\u00db") == "\"\\u001b\\u007f\\u009b\u00a0\u00db\"");
  CHECK(starting("glidepath_gate_reason") == 1);
  CHECK(starting("forged") == 0);
}

/// A monitor of a fake supervisor, which answers its first question when the test says so, and no other.
struct Watched {
  explicit Watched(Duration between_questions, Duration patience)
      : monitor(observer, nullptr, between_questions, patience) {
    REQUIRE(monitor.listen_if(http::Listen{"127.0.0.2", port}, [] { return Result<>(); }));
    monitor.watch([this](auto reply) {
      if (++questions == 1) first_question.set_value(std::move(reply));
    });
  }

  [[nodiscard]] std::string get(std::string_view path) const {
    const auto body = http::fetch(fmt::format("http://127.0.0.2:{}{}", port, path), 60s);
    return body ? *body : body.error();
  }

  [[nodiscard]] bool comes_to_say(std::string_view path, std::string_view text) const {
    for (const auto end = Now::from_system().instant + 60s; Now::from_system().instant < end;) {
      if (get(path).contains(text)) return true;
      std::this_thread::sleep_for(10ms);
    }
    return false;
  }

  ReservedPort reserved;
  std::uint16_t port = reserved.number();
  std::atomic<int> questions = 0;
  std::promise<std::function<void(cycle::Status)>> first_question;
  TempDir state_dir;
  report::Observer observer{state_dir.path()};
  monitor::Monitor monitor;
};

TEST_CASE("a follower is not ready while it lacks files of the leader's stage") {
  auto status = report_at(start, 7);
  status.follows = true;
  auto& at = status.ha.emplace().factories["f"];
  at = {.own = {},
        .is_watching = true,
        .peer = safety::Rival{{.writer = {}, .leads = 1}, safety::Rival::Life::alive}};
  std::string_view answer = "ok\n";
  SUBCASE("lacking") { answer = "answered 503"; }
  SUBCASE("copied") { at.own.stage.copied = "index"; }
  SUBCASE("alone") { at.peer.reset(); }
  Watched watched(1h, 1h);
  watched.first_question.get_future().get()(status);
  REQUIRE(watched.comes_to_say("/metrics", "glidepath_info"));
  CHECK(watched.get("/readyz").contains(answer));
}

TEST_CASE("however much clients ask, the supervisor is asked no more") {
  Watched watched(1h, 1h);
  CHECK(watched.get("/healthz") == "ok\n");
  CHECK(watched.get("/readyz").contains("answered 503"));
  CHECK(watched.get("/api/v1/status").contains("answered 503"));
  watched.first_question.get_future().get()(report_at(start, 7));
  REQUIRE(watched.comes_to_say("/readyz", "ok\n"));
  for (int i = 0; i < 20; ++i) {
    CHECK(watched.get("/metrics").contains("glidepath_cycles_total 7\n"));
    CHECK(watched.get("/api/v1/status").contains(R"("cycle":7)"));
  }
  CHECK(watched.questions == 1);
}

TEST_CASE("a supervisor that has fallen silent fails the probes, and its last figures are not served") {
  Watched watched(1ms, 50ms);
  watched.first_question.get_future().get()(report_at(start, 7));
  while (watched.questions < 2) std::this_thread::sleep_for(1ms);
  REQUIRE(watched.comes_to_say("/healthz", "answered 503"));
  CHECK(watched.get("/readyz").contains("answered 503"));
  CHECK(watched.get("/api/v1/status").contains("answered 503"));
  CHECK(watched.get("/metrics").contains("glidepath_alive 0\n"));
  CHECK_FALSE(watched.get("/metrics").contains("glidepath_gate_open"));
}

TEST_CASE("a server answers quick requests while it makes a slow response, and can stop meanwhile") {
  std::promise<void> begun;
  std::promise<void> may_end;
  const auto slow = [&] {
    begun.set_value();
    may_end.get_future().wait();
    return http::Response{};
  };
  using Reply = std::variant<http::Response, http::Server::SlowResponse>;
  const ReservedPort port;
  auto server = http::Server::start(
                    "a test", {"127.0.0.1", port.number()},
                    [&](std::string_view target) { return target == "/slow" ? Reply(slow) : Reply(); }, {})
                    .value();
  const auto url = fmt::format("http://127.0.0.1:{}", port.number());
  const std::jthread client([&] { std::ignore = http::fetch(url + "/slow", 60s); });
  begun.get_future().wait();
  CHECK(http::fetch(url + "/quick", 60s));
  const std::jthread stopping([&] { server.reset(); });
  may_end.set_value();
}

}  // namespace
}  // namespace glidepath::testing
