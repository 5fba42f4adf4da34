#include "simulation/ha/run.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "simulation/ha/troubles.hpp"

namespace glidepath::simulation::ha {
namespace {

using Verb = cycle::OperatorCommand::Verb;

class Run {
 public:
  Run(std::uint64_t seed, const Path& folder, bool verbose, Counts& counts)
      : world_(seed, folder, verbose), counts_(counts) {
    for (auto* const each : {&a_, &b_}) {
      each->tools.on_write_launched = [this, each](const FakeTools::Write& write) {
        oracle_.write_launched(*each, write);
        troubles_.on_write_launched(*each, write);
      };
      each->tools.on_write_landed = std::bind_front(&LeaderOracle::write_landed, &oracle_, std::cref(*each));
    }
    log_ = log::redirect([this](log::Level, std::string_view line) {
      const auto* const who = a_.harness.is_at_work() ? "a" : b_.harness.is_at_work() ? "b" : "another";
      world_.journal.tell(fmt::format("{} logs: {}", who, line));
    });
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() {
    for (auto* const each : instances()) each->kill();
    log::redirect(log_);
  }

  Outcome play() {
    try {
      begin();
      fail_over();
      weather_troubles();
      recover();
      carry_a_downtime_over();
    } catch (const Violation&) {
      return {world_.violation, world_.journal.trace()};
    }
    count_spending();
    return {{}, world_.journal.trace()};
  }

 private:
  std::vector<Instance*> instances() {
    std::vector all{&a_, &b_, troubles_.third()};
    std::erase(all, nullptr);
    return all;
  }

  Instance& peer_of(const Instance& one) { return &one == &a_ ? b_ : a_; }

  // ---- Time

  void step(Duration length) {
    const auto harnesses = std::ranges::to<std::vector>(
        instances() | std::views::transform([](Instance* each) { return &each->harness; }));
    Harness::run_until(world_.now() + length, harnesses);
    if (world_.now() >= next_turn_) turn();
    a_.look();
    b_.look();
    oracle_.look();
    troubles_.look();
    if (!world_.violation.empty()) throw Violation(world_.violation);
  }

  void turn() {
    world_.model.turn();
    next_turn_ = world_.now() + std::min<Duration>(settings_.interval, std::chrono::minutes{2});
    if (settings_.tier) judge_spending(*settings_.tier);
  }

  /// Returns whether `is_over` came to hold.
  bool pass(Duration length, const std::function<bool()>& is_over = [] { return false; }) {
    const Duration longest_step = std::min(settings_.interval, settings_.takeover_after) / 10;
    for (const auto end = world_.now() + length; world_.now() < end && !is_over();)
      step(std::min(longest_step, end - world_.now()));
    return is_over();
  }

  void require(bool holds, std::string_view otherwise) {
    world_.require(holds, otherwise);
    if (!holds) throw Violation(world_.violation);
  }

  void expect(std::string_view what, Duration within, const std::function<bool()>& holds) {
    require(pass(within, holds), fmt::format("it took over {} until {}", format_duration(within), what));
  }

  Instance& await_a_leader(Duration within) {
    expect("one instance led everywhere", within, [&] { return oracle_.sole_leader() != nullptr; });
    return *oracle_.sole_leader();
  }

  // ---- The paid tier

  /// Counts each pilot that has started for all of its walltime, since nothing will stop it.
  [[nodiscard]] double bill() const {
    const auto sum = std::ranges::fold_left(world_.model.sites | std::views::transform(&Site::billed),
                                            Duration{}, std::plus());
    return std::chrono::duration<double, std::ratio<3600>>(sum).count();
  }

  void judge_spending(const PaidTier& tier) {
    int cores = 0;
    for (const auto& site : world_.model.sites | std::views::filter([](const Site& each) {
                              return each.walltime.has_value();
                            })) {
      for (const auto& pilots : site.pilots | std::views::values)
        cores += pilots.waiting + pilots.queued + pilots.running;
    }
    most_cores_ = std::max(most_cores_, cores);
    world_.journal.tell(fmt::format("the paid tier has {} of {} cores, and has cost {:.2f} of {}", cores,
                                    tier.max_cores, bill(), tier.budget));
    world_.require(cores <= tier.max_cores, "max_cores is exceeded");
    world_.require(bill() <= tier.budget, "the budget is overspent");
  }

  void count_spending() {
    if (!settings_.tier) return;
    ++counts_.budgets;
    if (bill() > 0.75 * settings_.tier->budget) ++counts_.budgets_mostly_spent;
    if (most_cores_ == settings_.tier->max_cores) ++counts_.max_cores_reached;
  }

  // ---- The acts

  void begin() {
    world_.model.schedds[0].jobs = 20;
    turn();
    auto& first = timeline_.one_in(2) ? a_ : b_;
    first.start();
    pass(world_.some_time(timeline_.one_in(4) ? 2 * settings_.takeover_after : Duration(Seconds{1})));
    peer_of(first).start();
    await_a_leader(2 * settings_.takeover_after);
    pass(2 * settings_.interval);
    troubles_.change_the_queues();
    pass(settings_.takeover_after + world_.some_time(settings_.settle()));
  }

  /// One thing befalls the leader, while all else is well.
  void fail_over() {
    auto& leader = await_a_leader({});
    auto& factories = world_.model.factories;
    const auto cut_off = [&](Fault fault) {
      for (const auto& each : factories) leader.set_link(each, fault);
    };
    switch (timeline_.draw(0, 7)) {
      case 0: leader.kill(); break;
      case 1: leader.freeze(static_cast<Freeze>(timeline_.draw(0, 2))); break;
      case 2: cut_off(Fault::frozen); break;
      case 3: cut_off(Fault::refused); break;
      case 4: cut_off(Fault::loses_publishes); break;
      case 5: cut_off(Fault::loses_replies); break;
      default: pass_the_lead_on(leader, timeline_.one_in(2));
    }
    expect_requests_of(peer_of(leader), 2 * settings_.takeover_after);
    pass(world_.some_time(settings_.settle()));
    cut_off(Fault::none);
    leader.thaw();
    leader.start();
    // So that the troubles meet a leader whose gate is open.
    if (timeline_.one_in(2)) pass(settings_.settle());
  }

  void expect_requests_of(const Instance& heir, Duration within) {
    expect("the requests were the follower's", within, [&] {
      return std::ranges::all_of(world_.model.factories,
                                 [&](const Collector& each) { return oracle_.has_the_requests(heir, each); });
    });
  }

  void pass_the_lead_on(Instance& leader, bool by_a_stop) {
    const auto erased = oracle_.requests_erased();
    by_a_stop ? leader.stop() : leader.hand_over();
    require(by_a_stop || leader.has_agreed(), "`handover` was refused");
    expect_requests_of(peer_of(leader), settings_.takeover_after / 2);
    require(oracle_.requests_erased() == erased, "a collector lacked our requests while the lead passed on");
  }

  void weather_troubles() {
    for (int left = timeline_.draw(3, 7); left > 0; --left) {
      ++counts_.faults;
      if (timeline_.one_in(4)) troubles_.change_the_queues();
      troubles_.draw();
      const auto pause = timeline_.draw(0, 3);
      pass(world_.some_time(pause == 0 ? settings_.settle() + 2 * settings_.takeover_after
                                       : pause * settings_.takeover_after / 2));
    }
    pass(world_.some_time(settings_.settle() + settings_.takeover_after));
    troubles_.end_all();
  }

  /// The request at the site that never starts a pilot. Empty if there is none.
  [[nodiscard]] Ad first_request() const {
    for (const auto* each : world_.model.requests_at(world_.model.factories[0])) {
      if (each->text("ReqGlidein") == world_.model.sites[0].entry) return *each;
    }
    return {};
  }

  [[nodiscard]] bool asks_for_pilots() const { return first_request()["ReqIdleGlideins"].integer() > 0; }

  void recover() {
    world_.journal.tell("recovery");
    const auto patience = 2 * settings_.longest_backoff() + 3 * settings_.takeover_after;
    world_.model.schedds[0].jobs = 45;  // A count that no earlier request can have carried.
    for (auto* const each : {&a_, &b_}) {
      each->reload(8);
      each->apply({.verb = Verb::cancel_drain});
    }
    pass(settings_.takeover_after / 2);
    for (auto* const each : {&a_, &b_}) each->apply({.verb = Verb::up, .scope = {.entry = "A"}});
    await_a_leader(patience);
    expect("growth reached the Factory", patience,
           [&] { return first_request()["GlideinMonitorIdle"].integer() == 45 && asks_for_pilots(); });
    pass(settings_.interval);
    world_.model.schedds[0].jobs = 0;
    expect("removal resumed", patience + 4 * settings_.settle(),
           [&] { return oracle_.sole_leader() != nullptr && is_removal(first_request()); });
  }

  void carry_a_downtime_over() {
    world_.journal.tell("a downtime");
    world_.model.schedds[0].jobs = 45;
    auto& ordered = timeline_.one_in(2) ? a_ : b_;
    ordered.apply({.verb = Verb::down, .scope = {.entry = "A"}});
    pass(settings_.takeover_after / 2 + settings_.interval);
    require(ordered.has_agreed(), "`down` was refused");
    ordered.stop();
    expect_requests_of(peer_of(ordered), settings_.longest_backoff());
    expect("the jobs were counted", settings_.longest_backoff(),
           [&] { return first_request()["GlideinMonitorIdle"].integer() == 45; });
    require(!pass(settings_.interval, [&] { return asks_for_pilots(); }),
            "a downtime does not hold on the other instance");
  }

  World world_;
  Timeline& timeline_ = world_.timeline;
  const Settings& settings_ = world_.settings;
  Counts& counts_;
  log::Sink log_;
  Instance a_{world_, "a"};
  Instance b_{world_, "b"};
  LeaderOracle oracle_{world_, a_, b_, counts_};
  Troubles troubles_{world_, a_, b_, oracle_};
  Duration next_turn_{};
  int most_cores_ = 0;
};

}  // namespace

Outcome run(std::uint64_t seed, const Path& folder, bool verbose, Counts& counts) {
  return Run(seed, folder, verbose, counts).play();
}

}  // namespace glidepath::simulation::ha
