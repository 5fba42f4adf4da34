#include "simulation/run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "config/load.hpp"
#include "report/build_report.hpp"
#include "report/health/problem_tracker.hpp"
#include "simulation/fake_host.hpp"
#include "simulation/fake_tools.hpp"
#include "simulation/harness.hpp"
#include "simulation/journal.hpp"
#include "simulation/oracle.hpp"
#include "simulation/status_oracle.hpp"

namespace glidepath::simulation {
namespace {

using Verb = cycle::OperatorCommand::Verb;

Settings draw_settings(Timeline& timeline) {
  constexpr std::array types{"no", "wait", "idle", "idle", "all", "all"};
  return {.query_timeout = Seconds{timeline.one_in(4) ? 14 : 4},  // It may exceed the interval.
          .budget_percent = timeline.one_in(4) ? 10 : 100,
          .removal_type = types.at(static_cast<std::size_t>(timeline.draw(0, 5))),
          .track_requests = !timeline.one_in(5),
          .second_factory_leases = !timeline.one_in(4),
          .packing = timeline.one_in(2)};
}

class Run {
 public:
  Run(std::uint64_t seed, Path folder, bool verbose)
      : folder_(std::move(folder)), timeline_(seed), journal_(timeline_, verbose) {
    for (const auto& factory : model_.factories) put_token(folder_, factory.name);
    world_.seed = seed;
    world_.planning_lanes = 1 + seed % 2;
    service_.two_groups = timeline_.one_in(3);
    world_.on_disk_thread = [this](std::function<void()> job) { disk_.enqueue(std::move(job)); };
    world_.on_cycle = [this](const cycle::CyclePtr& cycle) {
      if (cycle->ruled_at - cycle->input->now.instant > Seconds{1} && --slow_plans_allowed_ < 0)
        outcome_.violation = "a stuck actor slowed more than one cycle";
      if (started_without_drain_ && !cycle->input->orders.drains.empty())
        outcome_.violation = "a drain that was shown as over has come back";
      const auto& input = *cycle->input;
      problems_.update(input, *cycle->decisions, report::pool_use(input.snapshot, *input.setup.config));
    };
    world_.unix_time = [this] { return our_time(); };
    world_.draft_plan = [this](const demand::PlanInput& input, GroupMemory memory) {
      if (service_.planner_throws) throw std::runtime_error("a simulated crash");
      return demand::draft_plan(input, std::move(memory));
    };
    tools_.on_failure_reported = [this](const Daemon& daemon) { oracle_.failure_reported(daemon); };
    tools_.on_write_launched = [this](const FakeTools::Write& write) {
      for (const auto& request : write.ads | std::views::filter(is_request))
        on_request_sent(write.collector, request);
    };
    log_ = log::redirect([this](log::Level, std::string_view line) {
      if (service_.log_stalled) write_to_stalled_log(line);
      tell(fmt::format("log: {}", line));
    });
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
      if (timeline_.one_in(8)) be_refused();
      pass(timeline_.draw(40, 80));
      if (timeline_.one_in(4)) expect_lost_request_back();
      for (int left = timeline_.draw(1, 4); left > 0; --left) {
        draw_fault();
        pass(timeline_.one_in(2) ? timeline_.draw(1, 15) : timeline_.draw(15, 90));
      }
      while (!repairs_.empty()) pass(1);
      recover();
      if (settings_.budget_percent < 100) ebb_again();
      stop();
    } catch (const Violation& violation) {
      outcome_.violation = fmt::format("at {}: {}", format_duration(timeline_.now()), violation.what());
    }
    outcome_.removals_sent = oracle_.removals_sent();
    outcome_.turns_judged = oracle_.turns_judged();
    outcome_.removals_beside_jobs = oracle_.removals_beside_jobs();
    outcome_.exact_figures = status_oracle_.exact_figures_judged();
    outcome_.unserved_moments = status_oracle_.unserved_moments_judged();
    outcome_.trace = journal_.trace();
    return outcome_;
  }

 private:
  [[nodiscard]] UnixTime our_time() const { return timeline_.unix_time() + our_skew_; }
  int draw_jobs() { return std::array{0, 0, 3, 20, 160}.at(static_cast<std::size_t>(timeline_.draw(0, 4))); }

  void tell(const std::string& event) { journal_.tell(event); }

  /// Lets whole seconds go by. Faults begin and end, and the model moves, only between them.
  void pass(int seconds) {
    for (; seconds > 0; --seconds) {
      service_.disturbed =
          !repairs_.empty() || std::ranges::any_of(service_.ignored_until, [&](const auto& each) {
            return timeline_.now() < each.second;
          });
      oracle_.look();
      status_oracle_.look();
      if (timeline_.now() % (settings_.interval / 2) == Seconds{2}) judge_status();
      harness_.run_until(timeline_.now() + Seconds{1});
      if (!outcome_.violation.empty()) throw Violation(outcome_.violation);
      if (service_.running && !stopping_ && harness_.ending())
        throw Violation("the supervisor ended by itself");
      watch_drain();
      while (!repairs_.empty() && repairs_.begin()->first <= timeline_.now())
        repairs_.extract(repairs_.begin()).mapped()();
      if (timeline_.now() % Model::report_interval == Seconds{3}) model_.turn();
      if (timeline_.now() % settings_.interval == Seconds{7} && service_.has_second_writer) {
        model_.write_as_a_python_frontend(model_.factories[0]);
        may_leave_requests_ = true;
      }
    }
  }

  // ---- The service

  void on_request_sent(const Collector& collector, const Ad& request) {
    tell("sent " + summary_of(request));
    if (!lease_end(request)) ++requests_sent_;  // A lease is renewed in every cycle.
    try {
      oracle_.request_sent(collector, request);
    } catch (const Violation& violation) {  // Thrown on, it would pass for a crash of the actor.
      if (outcome_.violation.empty()) outcome_.violation = violation.what();
    }
  }

  void judge_status() {
    if (!service_.running) return status_oracle_.judge({});
    report::Observations observed;
    observed.problems = problems_.problems();
    const auto status = report::build_report(harness_.report(), report::Detail::full, observed);
    if (status.requests.summary != std::exchange(headline_, status.requests.summary))
      tell("status: " + headline_);
    status_oracle_.judge(status);
  }

  [[nodiscard]] cycle::Setup setup() const {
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
                    "policy: {}\nhealth: {{patience: {}s}}\ncredentials: [{{type: scitoken, file: f1, "
                    "trust_domain: f1}}, "
                    "{{type: scitoken, file: f2, trust_domain: f2}}]\nstage: {{url: 'http://stage/'}}\n"
                    "safety: {{query_timeout: {}s, settle: {}s, lease: {}s, collector_warmup: {}s, "
                    "removal_budget: {}%}}\n"
                    "monitor: {{ads: {}}}\njobs: JobUniverse {}\nmatch: job.RequestMemory <= "
                    "entry.Memory\ngroups: {{main: {}, {}}}\n",
                    settings_.interval.count(), fmt::join(collectors, ","),
                    discovers_schedds_ ? "all" : "[s1, s2]", factory("f1", true),
                    service_.uses_second_factory ? factory("f2", settings_.second_factory_leases) : "",
                    settings_.packing ? "packing" : "classic", settings_.patience.count(),
                    settings_.query_timeout.count(), settings_.settle.count(), settings_.lease.count(),
                    settings_.warmup.count(), settings_.budget_percent, announces_,
                    other_expression_ ? "=?= 5" : "== 5", group,
                    service_.two_groups ? "other: " + group : ""));
    if (!loaded.config) throw std::logic_error(loaded.errors.front());
    const WebAddress web{"-", "-", "-", "-", "-", "-"};
    return {loaded.config, std::make_shared<Manifest>(Manifest{{"main", web}, {"other", web}})};
  }

  void start() {
    service_.running = true;
    started_without_drain_ = !service_.may_drain;
    oracle_.fresh_start();
    problems_ = health::ProblemTracker::from_json(problems_.to_json());
    harness_.start(setup());
  }

  void check_traffic(const cycle::RequestCounts& traffic, bool all_answered) const {
    if ((traffic.overdue + traffic.replaced > 0 && !ever_stuck_) || (all_answered && traffic.open > 0)) {
      throw Violation(fmt::format("{} requests are open, {} timed out, and {} actors were replaced",
                                  traffic.open, traffic.overdue, traffic.replaced));
    }
  }

  void stop() {
    stopping_ = true;
    tools_.crash_next_caller = false;
    service_.running = false;
    const auto answers = [&](const Collector& each) {
      return each.fault == Fault::none && !service_.out_of_processes;
    };
    harness_.stick_an_actor(0);
    const std::array answered{answers(model_.factories[0]),
                              answers(model_.factories[1]) && service_.uses_second_factory};
    harness_.stop();
    pass(4);
    stopping_ = false;
    harness_.unstick();
    disk_.abandon_jobs();
    if (!harness_.ending() || !*harness_.ending()) throw Violation("it did not stop cleanly within 4s");
    check_traffic((*harness_.ending())->traffic, true);
    if (tools_.children() > 0 || harness_.actors_alive() > 0)
      throw Violation("it left a child process or an actor behind");
    for (std::size_t i = 0; i < answered.size(); ++i) {
      if (answered[i] && answers(model_.factories[i]) && !may_leave_requests_ &&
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
    const auto fault = timeline_.any_of(special);
    may_leave_requests_ |= fault == Fault::delays_publishes;
    for_a_while(
        fmt::format("{} has fault {}", daemon.name, std::to_underlying(fault)), [&] { daemon.fault = fault; },
        [&daemon] { daemon.fault = Fault::none; });
  }

  /// From the start, and for long enough that the status must say so.
  void be_refused() {
    tell("fault: the Factories refuse us");
    model_.factories_refuse_us = true;
    pass(170);
    model_.factories_refuse_us = false;
  }

  void lose_token(const Collector& factory) {
    for_a_while(
        factory.name + " lacks its token",
        [&] {
          service_.lacks_token.insert(factory.name);
          std::filesystem::remove(folder_ / factory.name);
        },
        [this, &factory] {
          put_token(folder_, factory.name);
          service_.lacks_token.erase(factory.name);
        });
  }

  void end_service(bool cleanly) {
    if (!service_.running) return;
    const auto end = [&] {
      if (cleanly) return stop();
      check_traffic(harness_.report().traffic, false);
      service_.running = false;
      harness_.kill();
      disk_.abandon_jobs();
    };
    for_a_while(cleanly ? "SIGTERM" : "SIGKILL", end, [this] { start(); });
  }

  void ignore(const std::string& source) {
    const Seconds length{timeline_.draw(20, 120)};
    tell("ignore " + source);
    if (!service_.running || service_.disk_stalled) return;
    harness_.apply({.verb = Verb::ignore, .source = source, .duration = length},
                   [this, source, length](const Result<std::string>& answer) {
                     if (answer) service_.ignored_until[source] = timeline_.now() + length;
                   });
    pass(1);
  }

  void ignore_as_it_fails(Schedd& schedd) {
    schedd.jobs = 20;
    break_daemon(schedd, {});
    ignore(schedd.name);
  }

  /// What we send then differs from what the collector holds.
  void lose_publishes_as_the_queues_change(Collector& factory) {
    break_daemon(factory, std::vector(40, Fault::loses_publishes));
    for (auto& schedd : model_.schedds) schedd.jobs = schedd.jobs > 0 ? 0 : 20;
  }

  void stick_an_actor() {
    ever_stuck_ = true;
    ++slow_plans_allowed_;
    for_a_while(
        "an actor is stuck",
        [this] {
          service_.actor_stuck = true;
          harness_.stick_an_actor(timeline_.draw(1, 40));
        },
        [this] {
          service_.actor_stuck = false;
          harness_.unstick();
        });
  }

  /// Reloads that change nothing, just as the queues empty.
  void storm_of_reloads() {
    model_.schedds[0].jobs = 20;
    pass(25);
    tell("a storm of reloads");
    for (auto& schedd : model_.schedds) schedd.jobs = 0;
    for (int left = 15; left > 0; --left) {
      if (service_.running) harness_.reload(setup());
      pass(1);
    }
  }

  void drain() {
    if (!service_.running || service_.may_drain) return;
    service_.may_drain = true;
    started_without_drain_ = false;
    for_a_while(
        "a drain",
        [this] {
          harness_.apply({.verb = timeline_.one_in(3) ? Verb::drain : Verb::drain_all}, [](const auto&) {});
        },
        [this] { cancel_drain(); });
  }

  void cancel_drain() {
    if (!service_.may_drain) return;
    if (service_.running) harness_.apply({.verb = Verb::cancel_drain}, [](const auto&) {});
    repairs_.emplace(timeline_.now() + Seconds{5}, [this] { cancel_drain(); });
  }

  /// Often ends the service the moment that its status shows a drain as over. The drain must not come back.
  void watch_drain() {
    if (!service_.running || !service_.may_drain) return;
    const auto status = harness_.report();
    const bool draining = !status.orders.drains.empty();
    // Until the state has been read, and while a write hangs, the status is not the last word.
    const auto& state = std::ranges::find(status.sources, SourceId::Kind::state, [](const auto& each) {
                          return each.first.kind;
                        })->second;
    if (draining || !state.healthy() || service_.disk_stalled) return;
    tell("the drain is over");
    service_.may_drain = false;
    if (!timeline_.one_in(3)) end_service(timeline_.one_in(2));
  }

  void draw_fault() {
    ++outcome_.faults;
    status_oracle_.disturb();
    oracle_.fault_began();
    auto& schedd = timeline_.any_of(model_.schedds);
    auto& site = timeline_.any_of(model_.sites);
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
        [&] { break_daemon(timeline_.any_of(model_.pool), {}); },
        [&] { std::ranges::for_each(model_.pool, [&](Collector& each) { break_daemon(each, {}); }); },
        [&] { break_daemon(timeline_.any_of(model_.factories), {Fault::slow, Fault::frozen}); },
        [&] {
          break_daemon(
              timeline_.any_of(model_.factories),
              std::vector(8, timeline_.one_in(2) ? Fault::loses_publishes : Fault::delays_publishes));
        },
        [&] { set_for_a_while(schedd.name + " vanishes", schedd.listed, false); },
        [&] { set_for_a_while(schedd.name + " is curbed", schedd.curbed); },
        [&] { set_for_a_while(schedd.name + " has an odd job", schedd.has_odd_job); },
        [&] { set_for_a_while(site.entry + " hides its pilots", site.pilots_hidden); },
        [&] { set_for_a_while(site.entry + " breaks the match", site.memory_is_text); },
        [&] { set_for_a_while(site.entry + " holds pilots", site.holds_pilots); },
        [&] { set_for_a_while(site.entry + " fails pilots", site.fails_pilots); },
        [&] { set_for_a_while(site.entry + " kills its pilots", site.kills_pilots); },
        [&] { lose_token(timeline_.any_of(model_.factories)); },
        [&] { set_for_a_while("the disk is full", service_.disk_full); },
        [&] { set_for_a_while("the planner throws", service_.planner_throws); },
        [&] { set_for_a_while("the disk stalls", service_.disk_stalled); },
        [&] { set_for_a_while("the log stalls", service_.log_stalled); },
        [&] { set_for_a_while("no process is left", service_.out_of_processes); },
        [&] { stick_an_actor(); },
        [&] { stick_an_actor(); },
        [&] { set_for_a_while("a Python Frontend has our name", service_.has_second_writer); },
        [&] { storm_of_reloads(); },
        [&] { drain(); },
        [&] { drain(); },
        [&] { end_service(false); },
        [&] { end_service(true); },
        [&] { ignore(timeline_.one_in(3) ? timeline_.any_of(model_.factories).name : schedd.name); },
        [&] { ignore_as_it_fails(schedd); },
        [&] { lose_publishes_as_the_queues_change(timeline_.any_of(model_.factories)); },
        once("pool collectors restart", [&] { restart_all(model_.pool); }),
        once("Factory collectors restart", [&] { restart_all(model_.factories); }),
        once("a request is lost", [&] { lose_a_request(timeline_.any_of(model_.factories)); }),
        once("an actor crashes", [&] { tools_.crash_next_caller = true; }),
        once("our clock jumps", [&] { jump_clock(); }),
        once("the queues change",
             [&] { std::ranges::for_each(model_.schedds, [&](Schedd& each) { each.jobs = draw_jobs(); }); }),
        once("reload: another expression", [&] { reload(other_expression_); }),
        once("reload: a group comes or goes", [&] { reload(service_.two_groups); }),
        once("reload: a Factory comes or goes", [&] { reload(service_.uses_second_factory); }),
        once("reload: another limit",
             [&] {
               ++max_idle_;
               if (service_.running) harness_.reload(setup());
             }),
    };
    timeline_.any_of(faults)();
    oracle_.fault_began();
  }

  void jump_clock() {
    // An `ignore` is by the wall clock, and one that has run out stays so if that goes back.
    if (service_.ignored_until.empty()) our_skew_ += timeline_.draw(-86400, 86400);
  }

  /// Returns where it stood among the collector's ads, if there was any.
  std::optional<std::string> lose_a_request(Collector& collector) {
    auto requests = model_.requests_at(collector);
    if (requests.empty()) return std::nullopt;
    auto key = "glideclient " + timeline_.any_of(requests)->text("Name");
    collector.ads.erase(key);
    return key;
  }

  // ---- Recovery

  void expect_lost_request_back() {
    auto& collector = timeline_.any_of(model_.factories);
    const auto key = lose_a_request(collector).value();
    tell("lost: " + key);
    pass(static_cast<int>(settings_.interval.count()) + 2);
    if (!collector.ads.contains(key)) throw Violation("the next cycle did not send the lost " + key);
  }

  /// With nothing changing, a cycle sends few requests, and yet none comes near its expiry.
  void expect_steady_publishing(int cycles) {
    requests_sent_ = 0;
    for (int left = cycles; left > 0; --left) {
      pass(static_cast<int>(settings_.interval.count()));
      expect_every_request("refreshing", 0, [](const Ad& request, UnixTime now) {
        return share_of_life(request, now) < 0.67;
      });
    }
    // Packing's forecast changes its requests for an hour after the queue has.
    if (!settings_.packing && 2 * requests_sent_ > cycles * requests_wanted())
      throw Violation(fmt::format("{} quiet cycles sent {} requests", cycles, requests_sent_));
  }

  [[nodiscard]] int requests_wanted() const {
    return (service_.uses_second_factory ? 3 : 2) * (service_.two_groups ? 2 : 1);
  }

  void expect_every_request(const char* what, int seconds,
                            const std::function<bool(const Ad&, UnixTime)>& holds) {
    for (int waited = 0; waited <= seconds; ++waited) {
      int found = 0;
      for (std::size_t i = 0; i < (service_.uses_second_factory ? 2U : 1U); ++i) {
        const auto& factory = model_.factories[i];
        for (const auto* request : model_.requests_at(factory))
          found += holds(*request, timeline_.unix_time() + factory.skew) ? 1 : 0;
      }
      if (found == requests_wanted()) return;
      pass(1);
    }
    throw Violation(fmt::format("{} has not reached every request within {}s", what, seconds));
  }

  void recover() {
    tell("recovery");
    // A count that no earlier request can have carried.
    model_.schedds[0].jobs = 45;
    model_.schedds[1].jobs = 0;
    // Packing asks only some of the entries, and goes on asking for the jobs that it expects.
    std::set<std::string> asking;
    expect_every_request("growth", 600, [&](const Ad& request, UnixTime) {
      if (request["GlideinMonitorIdle"].integer() != 45) return false;
      const bool asks = request["ReqIdleGlideins"].integer() > 0;
      if (asks) asking.insert(request.text("ClientName"));
      return settings_.packing ? asking.contains(request.text("ClientName")) : asks;
    });
    if (settings_.packing && timeline_.one_in(3)) {
      tell("most jobs go");  // So a part of each queue is a surplus, and the rest is needed.
      model_.schedds[0].jobs = 3;
      pass(120);
    }
    model_.schedds[0].jobs = 0;
    expect_every_request("removal", 600, [&](const Ad& request, UnixTime now) {
      const auto& pilots = std::ranges::find(model_.sites, request.text("ReqGlidein"), &Site::entry)
                               ->pilots[request.text("ClientName")];
      const auto wanted = request["ReqIdleGlideins"].integer().value();
      return request["GlideinMonitorIdle"].integer() == 0 && (wanted == 0 || settings_.packing) &&
             (pilots.waiting + pilots.queued <= wanted || removal_in_force(request, now) != "NO");
    });
  }

  /// Turns that have gone unused must end, so the budget holds the second time too.
  void ebb_again() {
    model_.schedds[0].jobs = 45;
    pass(140);
    expect_steady_publishing(12);
    model_.schedds[0].jobs = 0;
    pass(130);
  }

  Path folder_;
  log::Sink log_;
  Outcome outcome_;
  Timeline timeline_;
  Journal journal_;
  Settings settings_ = draw_settings(timeline_);
  bool discovers_schedds_ = timeline_.one_in(2);
  bool announces_ = timeline_.one_in(10);
  bool other_expression_ = false;
  int max_idle_ = settings_.max_idle;
  UnixTime our_skew_ = 0;
  bool stopping_ = false;
  bool may_leave_requests_ = false;
  bool ever_stuck_ = false;
  bool started_without_drain_ = false;
  int slow_plans_allowed_ = 0;
  int requests_sent_ = 0;
  std::multimap<Duration, std::function<void()>> repairs_;

  Circumstances service_;
  Model model_{timeline_};
  Oracle oracle_{model_, settings_, service_};
  StatusOracle status_oracle_{model_, settings_, service_};
  health::ProblemTracker problems_;  // The service keeps one on a thread, which a simulation cannot have.
  std::string headline_;
  FakeTools tools_{model_};
  FakeProcessTable processes_{timeline_, service_, tools_};
  FakeDisk disk_{timeline_, service_};
  actors::Environment world_{.launcher = processes_, .store = disk_};
  Harness harness_{timeline_, world_};
};

}  // namespace

Outcome run(std::uint64_t seed, const Path& folder, bool verbose) {
  return Run(seed, folder, verbose).play();
}

}  // namespace glidepath::simulation
