#pragma once

#include <functional>
#include <map>

#include "simulation/ha/leader_oracle.hpp"

namespace glidepath::simulation::ha {

/// Draws what befalls a pair, and ends each trouble after a while.
class Troubles {
 public:
  Troubles(World& world, Instance& a, Instance& b, LeaderOracle& oracle);

  void draw();
  void change_the_queues();

  /// Must be called at each step of a run.
  void look();
  void end_all();

  void on_write_launched(Instance& writer, const FakeTools::Write& write);

  /// A service that has our name and no `ha`, while one runs.
  [[nodiscard]] Instance* third() { return third_ ? &*third_ : nullptr; }

 private:
  /// Waits for the next write of one kind.
  struct Trap {
    Instance* victim;
    bool (*is_bait)(const Ad&);
  };

  [[nodiscard]] Instance& either() { return *world_.timeline.any_of(pair_); }
  [[nodiscard]] Instance& mostly_the_leader();
  [[nodiscard]] Duration a_while();
  void later(std::function<void()> repair, Duration at_least = {}) {
    repairs_.emplace(world_.now() + at_least + a_while(), std::move(repair));
  }
  void repeat_for_a_while(const std::string& what, Duration period, const std::function<void()>& act);

  void cut(Instance& instance, const Daemon& daemon, Fault fault, Duration at_least = {});
  template <class Daemons>
  void cut_all(Instance& instance, const Daemons& daemons);
  [[nodiscard]] Fault any_cut();
  void split_the_factories();
  void break_for_both(Daemon& daemon);
  void freeze(Instance& instance, Duration at_least = {});
  void freeze_between_messages(Instance& instance);
  void end(Instance& instance);
  void restart_some(std::vector<Collector>& collectors);
  void order(Instance& instance);
  void run_a_third();
  void forge_heartbeats();

  World& world_;
  std::array<Instance*, 2> pair_;
  LeaderOracle& oracle_;
  std::optional<Instance> third_;
  std::optional<Trap> trap_;
  std::multimap<Duration, std::function<void()>> repairs_;
  Duration repeats_end_ = Duration::max();
  int shared_faults_ = 0;
  bool may_wipe_ = true;
};

}  // namespace glidepath::simulation::ha
