#include "simulation/ha/instance.hpp"

#include "config/load.hpp"

namespace glidepath::simulation::ha {

Instance::Instance(World& world, std::string name)
    : name(std::move(name)),
      tools(world.model),
      disk(world.timeline, host),
      world_(world),
      processes_(world.timeline, host, tools),
      skew_(world.timeline.one_in(2) ? 0 : world.timeline.draw(-7200, 7200)),
      harness(world.timeline, environment_) {
  environment_.on_disk_thread = [this](std::function<void()> job) { disk.enqueue(std::move(job)); };
  environment_.unix_time = [this] { return world_.timeline.unix_time() + skew_; };
}

void Instance::tell(std::string_view event) { world_.journal.tell(fmt::format("{} {}", name, event)); }

cycle::Setup Instance::setup() const {
  const auto loaded = config::load(world_.folder / "glidepath.yaml", world_.configuration(name, max_idle_));
  if (!loaded.config) throw std::logic_error(loaded.errors.front());
  return {loaded.config, std::make_shared<Manifest>(Manifest{{"main", {"-", "-", "-", "-", "-", "-"}}})};
}

void Instance::start() {
  if (runs()) return;
  tell("starts");
  host.running = true;
  environment_.seed = static_cast<std::uint64_t>(world_.timeline.draw(1, 1 << 30));
  harness.start(setup());
}

void Instance::stop() {
  if (!listens()) return;
  tell("gets SIGTERM");
  stop_by_ = world_.now() + Seconds{5};
  harness.stop();
}

void Instance::kill() {
  if (!runs()) return;
  tell("ends");
  host.running = false;
  stop_by_.reset();
  // A frozen service has messages waiting, which must come to nothing.
  host.out_of_processes = true;
  harness.kill();
  host.out_of_processes = false;
  tools.progress.drop_held();
  thaw();
  disk.abandon_jobs();
  disturb();
}

void Instance::freeze(Freeze how) {
  if (!listens()) return;
  // No clock can show a suspension that makes up for a step backwards.
  if (how == Freeze::machine && world_.now() - clock_set_back_ < world_.settings.takeover_after)
    how = Freeze::group;
  tell(std::array{"gets SIGSTOP", "gets SIGSTOP with its tools", "is suspended"}.at(std::to_underlying(how)));
  frozen_ = {how, world_.now()};
  harness.freeze();
  if (how != Freeze::process) tools.progress.pause();
}

void Instance::thaw() {
  const auto frozen = std::exchange(frozen_, std::nullopt);
  if (!frozen) return;
  tell("thaws");
  last_held_up_ = world_.now();
  disturb();
  harness.thaw(frozen->how == Freeze::machine ? Duration{} : world_.now() - frozen->since);
  tools.progress.resume();
}

void Instance::set_link(const Daemon& daemon, Fault fault) {
  tell(fmt::format("has fault {} on the way to {}", std::to_underlying(fault), daemon.name));
  last_held_up_ = world_.now();
  disturb();
  tools.set_link(daemon.name, fault);
}

void Instance::jump_clock(Seconds by) {
  if (is_frozen()) return;
  tell(fmt::format("has its clock moved by {}s", by.count()));
  skew_ += by.count();
  if (by < Seconds{0}) clock_set_back_ = world_.now();
  if (by > Seconds{0}) disturb();  // It looks like a suspension, and so ends a tenure.
}

void Instance::reload(int max_idle) {
  if (runs() && !listens()) return;
  tell("reloads");
  max_idle_ = max_idle;
  if (runs()) harness.reload(setup());
}

std::function<void(Result<std::string>)> Instance::note_answer() {
  has_agreed_ = false;
  return [this](const Result<std::string>& answer) {
    has_agreed_ = answer.has_value();
    tell(answer ? "answers: " + *answer : "refuses: " + answer.error());
  };
}

void Instance::apply(const cycle::OperatorCommand& command) {
  if (listens()) harness.apply(command, note_answer());
}

void Instance::hand_over() {
  if (!listens()) return;
  harness.hand_over(note_answer());
  if (has_agreed_) disturb();
}

void Instance::look() {
  if (!is_sound()) disturb();
  if (!runs()) return;
  if (const auto& ending = harness.ending()) {
    world_.require(stop_by_ && *ending, name + "'s supervisor ended by itself");
    world_.require(tools.children() == 0 && harness.actors_alive() == 0,
                   name + " left a child process or an actor behind");
    kill();
  }
  world_.require(!stop_by_ || world_.now() < *stop_by_, name + " did not stop in time");
}

}  // namespace glidepath::simulation::ha
