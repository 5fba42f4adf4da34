#include "simulation/ha/troubles.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::simulation::ha {

Troubles::Troubles(World& world, Instance& a, Instance& b, LeaderOracle& oracle)
    : world_(world), pair_{&a, &b}, oracle_(oracle) {}

void Troubles::draw() {
  auto& timeline = world_.timeline;
  auto& model = world_.model;
  auto& one = mostly_the_leader();
  auto& factory = timeline.any_of(model.factories);
  const auto on_both = [&](const auto& act) { return [&, act] { std::ranges::for_each(pair_, act); }; };
  const std::vector<std::function<void()>> troubles{
      [&] { cut(one, factory, any_cut()); },
      [&] { cut(either(), factory, any_cut()); },
      [&] { cut_all(either(), model.factories); },
      [&] { cut_all(one, model.pool); },
      [&] { cut_all(one, model.schedds); },
      [&] { cut(either(), timeline.any_of(model.schedds), any_cut()); },
      [&] { split_the_factories(); },
      [&] { break_for_both(factory); },
      [&] { break_for_both(timeline.any_of(model.schedds)); },
      [&] { freeze(either()); },
      [&] { freeze_between_messages(one); },
      [&] { trap_ = {&one, is_request}; },
      [&] { trap_ = {&one, is_request}; },
      [&] { trap_ = {&one, is_removal}; },
      [&] { trap_ = {&one, is_removal}; },
      [&] { trap_ = {&either(), is_heartbeat}; },
      [&] { end(one); },
      [&] { end(either()); },
      on_both([&](Instance* each) { end(*each); }),
      [&] { restart_some(model.factories); },
      [&] { restart_some(model.factories); },
      [&] { restart_some(model.pool); },
      [&] { one.hand_over(); },
      [&] {
        either().jump_clock(
            Seconds{timeline.one_in(2) ? timeline.draw(-60, 60) : timeline.draw(-86400, 86400)});
      },
      [&] { either().reload(8); },
      [&] {
        one.reload(9);
        later([&one] { one.reload(8); });
      },
      [&] {
        world_.journal.tell(one.name + " has a full disk");
        one.host.disk_full = true;
        later([&one] { one.host.disk_full = false; });
      },
      [&] { order(either()); },
      [&] { order(one); },
      [&] { run_a_third(); },
      [&] { forge_heartbeats(); },
  };
  timeline.any_of(troubles)();
}

void Troubles::change_the_queues() {
  // Only waiting jobs spend a budget, and only empty queues bring removals.
  const bool is_empty = world_.timeline.one_in(4) == world_.settings.tier.has_value();
  world_.model.schedds[0].jobs = is_empty ? 0 : 20;
  world_.journal.tell(is_empty ? "no job waits" : "jobs wait");
}

void Troubles::look() {
  if (third_) third_->look();
  if (shared_faults_ > 0) std::ranges::for_each(pair_, &Instance::disturb);
  while (!repairs_.empty() && repairs_.begin()->first <= world_.now())
    repairs_.extract(repairs_.begin()).mapped()();
}

void Troubles::end_all() {
  trap_.reset();
  repeats_end_ = world_.now();
  for (auto* const each : pair_) each->harness.after_each_message = [] {};
  while (!repairs_.empty()) repairs_.extract(repairs_.begin()).mapped()();
}

Instance& Troubles::mostly_the_leader() {
  auto* const leader = oracle_.sole_leader();
  return leader != nullptr && !world_.timeline.one_in(5) ? *leader : either();
}

// Often about as long as a tenure or a takeover, where the races are.
Duration Troubles::a_while() {
  const auto& settings = world_.settings;
  return world_.some_time(world_.timeline.one_in(2) ? 2 * settings.takeover_after
                                                    : 2 * settings.takeover_after + 8 * settings.interval);
}

void Troubles::repeat_for_a_while(const std::string& what, Duration period,
                                  const std::function<void()>& act) {
  const auto length = a_while();
  for (Duration delay{}; delay < length; delay += period) {
    world_.timeline.after(delay, [this, what, act] {
      if (world_.now() >= repeats_end_) return;
      world_.journal.tell(what);
      act();
    });
  }
}

// ---- The network

Fault Troubles::any_cut() {
  constexpr std::array cuts{Fault::frozen,          Fault::frozen,        Fault::refused,
                            Fault::loses_publishes, Fault::loses_replies, Fault::slow};
  return world_.timeline.any_of(cuts);
}

void Troubles::cut(Instance& instance, const Daemon& daemon, Fault fault, Duration at_least) {
  instance.set_link(daemon, fault);
  later([&] { instance.set_link(daemon, Fault::none); }, at_least);
}

template <class Daemons>
void Troubles::cut_all(Instance& instance, const Daemons& daemons) {
  const auto fault = any_cut();
  for (const auto& each : daemons) instance.set_link(each, fault);
  later([&] {
    for (const auto& each : daemons) instance.set_link(each, Fault::none);
  });
}

void Troubles::split_the_factories() {
  const auto first = static_cast<std::size_t>(world_.timeline.draw(0, 1));
  cut(*pair_[0], world_.model.factories[first], any_cut());
  cut(*pair_[1], world_.model.factories[1 - first], any_cut());
}

void Troubles::break_for_both(Daemon& daemon) {
  daemon.fault = world_.timeline.one_in(2) ? Fault::frozen : Fault::refused;
  world_.journal.tell(daemon.name + " fails");
  ++shared_faults_;
  later([this, &daemon] {
    world_.journal.tell(daemon.name + " works");
    daemon.fault = Fault::none;
    --shared_faults_;
  });
}

void Troubles::restart_some(std::vector<Collector>& collectors) {
  for (auto& each : collectors) {
    if (world_.timeline.one_in(4)) continue;
    world_.journal.tell(each.name + " restarts");
    world_.model.restart(each);
  }
}

// ---- The hosts

void Troubles::freeze(Instance& instance, Duration at_least) {
  instance.freeze(static_cast<Freeze>(world_.timeline.draw(0, 2)));
  later([&] { instance.thaw(); }, at_least);
}

void Troubles::freeze_between_messages(Instance& instance) {
  instance.harness.after_each_message = [this, &instance, left = world_.timeline.draw(1, 100)]() mutable {
    if (--left == 0) freeze(instance);
  };
}

void Troubles::on_write_launched(Instance& writer, const FakeTools::Write& write) {
  if (!trap_ || trap_->victim != &writer || std::ranges::none_of(write.ads, trap_->is_bait)) return;
  trap_.reset();
  // Mostly for so long that the write comes after a takeover.
  const auto at_least = world_.timeline.one_in(4) ? Seconds{0} : world_.settings.takeover_after;
  world_.timeline.one_in(3) ? cut(writer, write.collector, Fault::frozen, at_least)
                            : freeze(writer, at_least);
}

void Troubles::end(Instance& instance) {
  world_.timeline.one_in(2) ? instance.kill() : instance.stop();
  // With both ledgers gone, nobody could know what a budget has left.
  const bool wipes = world_.timeline.one_in(4) && std::exchange(may_wipe_, !world_.settings.tier);
  later([this, &instance, wipes] {
    if (instance.listens() || instance.is_frozen()) return;
    instance.kill();
    // Nor could an instance that is wiped while the other is away tell that from a first start.
    if (wipes && (!world_.settings.tier || oracle_.peer_of(instance).runs())) {
      world_.journal.tell(instance.name + " has lost its state folder");
      instance.disk.wipe();
    }
    instance.start();
  });
}

void Troubles::order(Instance& instance) {
  using Verb = cycle::OperatorCommand::Verb;
  if (world_.timeline.one_in(2))
    return instance.apply(
        {.verb = world_.timeline.one_in(3) ? Verb::up : Verb::down, .scope = {.entry = "A"}});
  instance.apply({.verb = Verb::drain});
  later([&] { instance.apply({.verb = Verb::cancel_drain}); });
}

// ---- Strangers

void Troubles::run_a_third() {
  // Another Glidepath has a ledger of its own, and would spend the budget again.
  if (third_ || world_.settings.tier || world_.timeline.one_in(2)) {
    auto& collector = world_.timeline.any_of(world_.model.factories);
    return repeat_for_a_while("a Python Frontend writes at " + collector.name, world_.settings.interval,
                              [this, &collector] {
                                if (world_.model.requests_at(collector).empty()) return;
                                world_.model.write_as_a_python_frontend(collector);
                                oracle_.third_wrote(collector);
                              });
  }
  third_.emplace(world_, "").tools.on_write_landed = [this](const FakeTools::Write& write) {
    if (std::ranges::any_of(write.ads, is_request)) oracle_.third_wrote(write.collector);
  };
  third_->start();
  later([this] { world_.timeline.one_in(2) ? third_->kill() : third_->stop(); });
}

void Troubles::forge_heartbeats() {
  auto& collector = world_.timeline.any_of(world_.model.factories);
  const auto& victim = either();
  const auto period = world_.settings.takeover_after / world_.timeline.draw(1, 12);
  repeat_for_a_while(
      fmt::format("a stranger overwrites the heartbeat of {} at {}", victim.name, collector.name), period,
      [this, &collector, &victim] {
        // A run that the peer has never read can be hidden for good, as docs/reference/ha.md says.
        const auto has_been_read = [&](const Instance* each) {
          return each->sound_for() > world_.settings.takeover_after;
        };
        if (victim.listens() && !std::ranges::all_of(pair_, has_been_read)) return;
        for (const auto& ad : collector.ads | std::views::values) {
          if (is_heartbeat(ad) && is_marked_by(victim, ad))
            collector.store(ad, "stranger@factory", world_.timeline.unix_time());
        }
      });
}

}  // namespace glidepath::simulation::ha
