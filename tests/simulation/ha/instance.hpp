#pragma once

#include <optional>
#include <string>

#include "simulation/fake_host.hpp"
#include "simulation/fake_tools.hpp"
#include "simulation/ha/world.hpp"
#include "simulation/harness.hpp"

namespace glidepath::simulation::ha {

enum class Freeze : std::uint8_t {
  process,  // SIGSTOP for the service. Its tools go on.
  group,    // SIGSTOP for its tools too.
  machine,  // A suspension, in which the monotonic clock stands still as well.
};

/// One host, with its own disk, clocks, processes and links, and the service on it.
class Instance {
 public:
  /// With no name, a service that has our `name` and no `ha`.
  Instance(World& world, std::string name);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { kill(); }

  void start();
  void stop();  // It has ended within five seconds.
  void kill();
  void freeze(Freeze how);
  void thaw();
  void jump_clock(Seconds by);
  void reload(int max_idle);

  /// These two journal the answer, and say whether the last one was a yes.
  void apply(const cycle::OperatorCommand& command);
  void hand_over();
  [[nodiscard]] bool has_agreed() const { return has_agreed_; }

  /// Must be called at each step of a run.
  void look();

  /// Something has happened that the service may need a while to get over.
  void disturb() { sound_since_ = world_.now(); }

  /// For how long nothing has been wrong with it.
  [[nodiscard]] Duration sound_for() const { return is_sound() ? world_.now() - sound_since_ : Duration{}; }

  [[nodiscard]] bool runs() const { return host.running; }
  [[nodiscard]] bool is_frozen() const { return frozen_.has_value(); }
  [[nodiscard]] bool listens() const { return runs() && !is_frozen() && !stop_by_; }

  /// The latest moment at which it was frozen, or its links were changed.
  [[nodiscard]] Duration last_held_up() const { return is_frozen() ? world_.now() : last_held_up_; }
  void set_link(const Daemon& daemon, Fault fault);

  const std::string name;
  Circumstances host;
  FakeTools tools;
  FakeDisk disk;

 private:
  struct Frozen {
    Freeze how;
    Duration since;
  };

  [[nodiscard]] bool is_sound() const { return listens() && tools.has_sound_links() && !host.disk_full; }
  [[nodiscard]] cycle::Setup setup() const;
  [[nodiscard]] std::function<void(Result<std::string>)> note_answer();
  void tell(std::string_view event);

  World& world_;
  FakeProcessTable processes_;
  actors::Environment environment_{.launcher = processes_, .store = disk};
  int max_idle_ = 8;
  UnixTime skew_;
  std::optional<Frozen> frozen_;
  std::optional<Duration> stop_by_;
  Duration sound_since_ = -std::chrono::days{1};
  Duration last_held_up_ = -std::chrono::days{1};
  Duration clock_set_back_ = -std::chrono::days{1};
  bool has_agreed_ = false;

 public:
  Harness harness;
};

inline bool is_marked_by(const Instance& instance, const Ad& ad) {
  return ad.text("GlidepathWriter").starts_with(instance.name + '/');
}

}  // namespace glidepath::simulation::ha
