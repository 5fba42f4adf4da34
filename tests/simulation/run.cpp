#include "simulation/run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <ranges>

#include "simulation/fake_tools.hpp"
#include "simulation/harness.hpp"
#include "simulation/oracle.hpp"
#include "util/log.hpp"

namespace glidepath::simulation {
namespace {

class FakeDisk final : public service::Store {
 public:
  explicit FakeDisk(const bool& full) : full_(full) {}

 private:
  Result<std::optional<std::string>> read() override { return content_; }
  Result<> write(const std::string& text) override {
    if (full_) return fail("No space left on device");
    content_ = text;
    return {};
  }

  const bool& full_;
  std::optional<std::string> content_;
};

Settings draw_settings(Timeline& timeline) {
  constexpr std::array types{"no", "wait", "idle", "idle", "all", "all"};
  return {.query_timeout = Seconds{timeline.one_in(4) ? 14 : 4},  // It may exceed the interval.
          .budget_percent = timeline.one_in(4) ? 10 : 100,
          .removal_type = types.at(static_cast<std::size_t>(timeline.draw(0, 5))),
          .track_requests = !timeline.one_in(5),
          .second_factory_leases = !timeline.one_in(4)};
}

class Run {
 public:
  Run(std::uint64_t seed, Path folder, bool verbose)
      : folder_(std::move(folder)), verbose_(verbose), timeline_(seed) {
    world_.seed = seed;
    world_.planning_lanes = 1 + seed % 2;
    world_.unix_time = [this] { return our_time(); };
    world_.plan = [this](const demand::Brief& brief, demand::GroupMemory memory) {
      if (service_.planner_throws) throw std::runtime_error("a simulated crash");
      return demand::plan_group(brief, std::move(memory));
    };
    tools_.on_failure_reported = [this](const Daemon& daemon) { oracle_.failure_reported(daemon); };
    tools_.on_request_sent = [this](const Collector& collector, const Ad& request) {
      tell(fmt::format("sent {}: {} idle, {} max, {}", request.text("Name"),
                       request["ReqIdleGlideins"].literal(), request["ReqMaxGlideins"].literal(),
                       request["ReqRemoveExcess"].literal()));
      try {
        oracle_.request_sent(collector, request);
      } catch (const Violation& violation) {  // Thrown on, it would pass for a crash of the actor.
        if (outcome_.violation.empty()) outcome_.violation = violation.what();
      }
    };
    log_ = log::redirect([this](log::Level, std::string_view line) { tell(fmt::format("log: {}", line)); });
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() {
    harness_.kill();
    log::redirect(log_);
  }

  Outcome play() {
    try {
      for (auto& schedd : model_.schedds) schedd.jobs = draw_jobs();
      model_.turn();
      start();
      pass(timeline_.draw(40, 80));
      for (int left = timeline_.draw(1, 4); left > 0; --left) {
        draw_fault();
        pass(timeline_.one_in(2) ? timeline_.draw(1, 15) : timeline_.draw(15, 90));
      }
      while (!repairs_.empty()) pass(1);
      recover();
      stop();
    } catch (const Violation& violation) {
      outcome_.violation = fmt::format("at {}: {}", format_duration(timeline_.now()), violation.what());
    }
    outcome_.removals_sent = oracle_.removals_sent();
    return outcome_;
  }

 private:
  [[nodiscard]] UnixTime our_time() const { return timeline_.unix_time() + our_skew_; }
  int draw_jobs() { return std::array{0, 0, 20, 160}.at(static_cast<std::size_t>(timeline_.draw(0, 3))); }

  template <class T>
  T& any_of(std::vector<T>& items) {
    return items[static_cast<std::size_t>(timeline_.draw(0, static_cast<int>(items.size()) - 1))];
  }

  void tell(const std::string& event) {
    outcome_.trace =
        outcome_.trace * 31 + stable_hash(event) + static_cast<std::uint64_t>(timeline_.now().count());
    if (verbose_)
      std::cout << fmt::format("{:8.3f} {}\n", std::chrono::duration<double>(timeline_.now()).count(), event);
  }

  /// Lets whole seconds go by. Faults begin and end, and the model moves, only between them.
  void pass(int seconds) {
    for (; seconds > 0; --seconds) {
      oracle_.look();
      harness_.run_until(timeline_.now() + Seconds{1});
      if (!outcome_.violation.empty()) throw Violation(outcome_.violation);
      if (service_.running && !stopping_ && harness_.ending())
        throw Violation("the supervisor ended by itself");
      while (!repairs_.empty() && repairs_.begin()->first <= timeline_.now())
        repairs_.extract(repairs_.begin()).mapped()();
      if (timeline_.now() % Model::report_interval == Seconds{3}) model_.turn();
    }
  }

  // ---- The service

  [[nodiscard]] service::Setup setup() const {
    const auto collectors = model_.pool | std::views::transform(&Collector::name);
    const auto factory = [](const char* name, bool lease) {
      return fmt::format("{{collector: {}, identity: {}, my_identity: {}, token_dir: none, lease: {}}},",
                         name, Model::factory_identity, Model::my_identity, lease);
    };
    const auto group =
        fmt::format("{{idle_glideins_per_entry: {{max: {}}}, removal: {{type: '{}', track_requests: {}}}}}",
                    max_idle_, settings_.removal_type, settings_.track_requests);
    const auto loaded = config::load(
        folder_ / "glidepath.yaml",
        fmt::format("name: vo\ninterval: {}s\npool: {{collectors: [{}], schedds: {}, token_dir: "
                    "none}}\nfactories: [{}{}]\n"
                    "credentials: {{type: scitoken, file: pilot.scitoken}}\nstage: {{url: 'http://stage/'}}\n"
                    "safety: {{query_timeout: {}s, settle: {}s, lease: {}s, collector_warmup: {}s, "
                    "removal_budget: {}%}}\n"
                    "monitor: {{ads: {}}}\njobs: JobUniverse {}\nmatch: job.RequestMemory <= "
                    "entry.Memory\ngroups: {{main: {}, {}}}\n",
                    settings_.interval.count(), fmt::join(collectors, ","),
                    discovers_schedds_ ? "all" : "[s1, s2]", factory("f1", true),
                    service_.uses_second_factory ? factory("f2", settings_.second_factory_leases) : "",
                    settings_.query_timeout.count(), settings_.settle.count(), settings_.lease.count(),
                    settings_.warmup.count(), settings_.budget_percent, announces_,
                    other_expression_ ? "=?= 5" : "== 5", group, two_groups_ ? "other: " + group : ""));
    if (!loaded.config) throw std::logic_error(loaded.errors.front());
    const stage::WebAddress web{"-", "-", "-", "-", "-", "-"};
    return {loaded.config, std::make_shared<stage::Manifest>(stage::Manifest{{"main", web}, {"other", web}})};
  }

  void start() {
    service_.running = true;
    oracle_.fresh_start();
    harness_.start(setup());
  }

  static void check_traffic(const service::Traffic& traffic, bool all_answered) {
    if (traffic.overdue > 0 || traffic.answered > traffic.asked ||
        (all_answered && traffic.answered < traffic.asked)) {
      throw Violation(fmt::format("of {} requests, {} were answered and {} timed out", traffic.asked,
                                  traffic.answered, traffic.overdue));
    }
  }

  void stop() {
    stopping_ = true;
    tools_.crash_next_caller = false;
    service_.running = false;
    const auto answers = [](const Collector& each) { return each.fault == Fault::none; };
    const std::array answered{answers(model_.factories[0]),
                              answers(model_.factories[1]) && service_.uses_second_factory};
    harness_.stop();
    pass(4);
    stopping_ = false;
    if (!harness_.ending() || !*harness_.ending()) throw Violation("it did not stop cleanly within 4s");
    check_traffic((*harness_.ending())->traffic, true);
    if (tools_.children() > 0 || harness_.actors_alive() > 0)
      throw Violation("it left a child process or an actor behind");
    for (std::size_t i = 0; i < answered.size(); ++i) {
      if (answered[i] && answers(model_.factories[i]) && !ever_delayed_ &&
          !model_.requests_at(model_.factories[i]).empty()) {
        throw Violation("it stopped without withdrawing its requests");
      }
    }
  }

  void reload(bool& setting) {
    setting = !setting;
    if (!service_.running) return;
    oracle_.fresh_start();
    harness_.reload(setup());
  }

  // ---- Faults

  /// Does `begin` now, and `end` after a while.
  void for_a_while(const std::string& what, const std::function<void()>& begin, std::function<void()> end) {
    tell("fault: " + what);
    const Seconds length{timeline_.one_in(3) ? timeline_.draw(1, 15) : timeline_.draw(15, 130)};
    begin();
    repairs_.emplace(timeline_.now() + length, [this, what, end = std::move(end)] {
      tell("over: " + what);
      end();
    });
  }

  void set_for_a_while(const std::string& what, bool& flag, bool value = true) {
    for_a_while(what, [&] { flag = value; }, [&flag, value] { flag = !value; });
  }

  void break_daemon(Daemon& daemon, std::vector<Fault> special) {
    for (int common = 1; common <= std::to_underlying(Fault::partial_reply); ++common)
      special.push_back(Fault(common));
    const auto fault = any_of(special);
    ever_delayed_ |= fault == Fault::delays_publishes;
    for_a_while(
        fmt::format("{} has fault {}", daemon.name, std::to_underlying(fault)), [&] { daemon.fault = fault; },
        [&daemon] { daemon.fault = Fault::none; });
  }

  void end_service(bool cleanly) {
    if (!service_.running) return;
    const auto end = [&] {
      if (cleanly) return stop();
      check_traffic(harness_.report().traffic, false);
      service_.running = false;
      harness_.kill();
    };
    for_a_while(cleanly ? "SIGTERM" : "SIGKILL", end, [this] { start(); });
  }

  void ignore(const std::string& source) {
    const Seconds length{timeline_.draw(20, 120)};
    tell("ignore " + source);
    if (!service_.running ||
        !harness_.instruct(
            {.verb = service::Instruction::Verb::ignore, .source = source, .duration = length}))
      return;
    service_.ignored_until[source] = timeline_.now() + length;
  }

  void draw_fault() {
    ++outcome_.faults;
    oracle_.fault_began();
    auto& schedd = any_of(model_.schedds);
    auto& site = any_of(model_.sites);
    const auto once = [&](const char* what, std::function<void()> act) {
      return [=, this] {
        tell(what);
        act();
      };
    };
    const auto restart_all = [&](std::vector<Collector>& collectors) {
      for (auto& each : collectors) {
        if (!timeline_.one_in(4)) model_.restart(each);
      }
    };
    std::vector<std::function<void()>> faults{
        [&] { break_daemon(schedd, {Fault::totals_differ, Fault::impostor}); },
        [&] { break_daemon(schedd, {Fault::totals_differ, Fault::slow, Fault::frozen}); },
        [&] { break_daemon(any_of(model_.pool), {}); },
        [&] { std::ranges::for_each(model_.pool, [&](Collector& each) { break_daemon(each, {}); }); },
        [&] { break_daemon(any_of(model_.factories), {Fault::slow, Fault::frozen}); },
        [&] {
          break_daemon(
              any_of(model_.factories),
              std::vector(8, timeline_.one_in(2) ? Fault::loses_publishes : Fault::delays_publishes));
        },
        [&] { set_for_a_while(schedd.name + " vanishes", schedd.listed, false); },
        [&] { set_for_a_while(schedd.name + " is curbed", schedd.curbed); },
        [&] { set_for_a_while(schedd.name + " has an odd job", schedd.has_odd_job); },
        [&] { set_for_a_while(site.entry + " hides its pilots", site.pilots_hidden); },
        [&] { set_for_a_while(site.entry + " breaks the match", site.memory_is_text); },
        [&] { set_for_a_while("the disk is full", service_.disk_full); },
        [&] { set_for_a_while("the planner throws", service_.planner_throws); },
        [&] { end_service(false); },
        [&] { end_service(true); },
        [&] { ignore(timeline_.one_in(3) ? any_of(model_.factories).name : schedd.name); },
        once("pool collectors restart", [&] { restart_all(model_.pool); }),
        once("Factory collectors restart", [&] { restart_all(model_.factories); }),
        once("an actor crashes", [&] { tools_.crash_next_caller = true; }),
        once("our clock jumps", [&] { jump_clock(); }),
        once("the queues change",
             [&] { std::ranges::for_each(model_.schedds, [&](Schedd& each) { each.jobs = draw_jobs(); }); }),
        once("reload: another expression", [&] { reload(other_expression_); }),
        once("reload: a group comes or goes", [&] { reload(two_groups_); }),
        once("reload: a Factory comes or goes", [&] { reload(service_.uses_second_factory); }),
        once("reload: another limit",
             [&] {
               ++max_idle_;
               if (service_.running) harness_.reload(setup());
             }),
    };
    any_of(faults)();
  }

  void jump_clock() {
    // An `ignore` is by the wall clock, and one that has run out stays so if that goes back.
    if (service_.ignored_until.empty()) our_skew_ += timeline_.draw(-86400, 86400);
  }

  // ---- Recovery

  void expect_every_request(const char* what, const std::function<bool(const Ad&, UnixTime)>& holds) {
    const auto wanted = (service_.uses_second_factory ? 3 : 2) * (two_groups_ ? 2 : 1);
    for (int waited = 0; waited < 600; ++waited) {
      int found = 0;
      for (std::size_t i = 0; i < (service_.uses_second_factory ? 2U : 1U); ++i) {
        const auto& factory = model_.factories[i];
        for (const auto* request : model_.requests_at(factory))
          found += holds(*request, timeline_.unix_time() + factory.skew) ? 1 : 0;
      }
      if (found == wanted) return;
      pass(1);
    }
    throw Violation(fmt::format("{} did not resume within ten minutes of the last fault", what));
  }

  void recover() {
    tell("recovery");
    // A count that no earlier request can have carried.
    model_.schedds[0].jobs = 45;
    model_.schedds[1].jobs = 0;
    expect_every_request("growth", [](const Ad& request, UnixTime) {
      return request["GlideinMonitorIdle"].integer() == 45 && request["ReqIdleGlideins"].integer() > 0;
    });
    model_.schedds[0].jobs = 0;
    expect_every_request(
        "removal", [](const Ad& request, UnixTime now) { return removal_in_force(request, now) != "NO"; });
  }

  Path folder_;
  bool verbose_;
  log::Sink log_;
  Outcome outcome_;
  Timeline timeline_;
  Settings settings_ = draw_settings(timeline_);
  bool discovers_schedds_ = timeline_.one_in(2);
  bool two_groups_ = timeline_.one_in(5);
  bool announces_ = timeline_.one_in(10);
  bool other_expression_ = false;
  int max_idle_ = 8;
  UnixTime our_skew_ = 0;
  bool stopping_ = false;
  bool ever_delayed_ = false;
  std::multimap<Duration, std::function<void()>> repairs_;

  Circumstances service_;
  Model model_{timeline_};
  Oracle oracle_{model_, settings_, service_};
  FakeTools tools_{model_};
  FakeDisk disk_{service_.disk_full};
  actors::World world_{.launcher = tools_, .store = disk_};
  Harness harness_{timeline_, world_};
};

}  // namespace

Outcome run(std::uint64_t seed, const Path& folder, bool verbose) {
  return Run(seed, folder, verbose).play();
}

}  // namespace glidepath::simulation
