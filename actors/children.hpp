#pragma once

#include <map>
#include <optional>
#include <vector>

#include "actors/plumbing.hpp"

namespace glidepath::actors {

/// The supervisor's children: one actor for each source, and the only way to ask one anything.
class Children {
 public:
  Children(SupervisorActor::pointer supervisor, World& world) : supervisor_(supervisor), world_(world) {}
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children();

  [[nodiscard]] std::vector<safety::SourceId> sources() const;
  [[nodiscard]] bool is_running(const safety::SourceId& source) const;

  /// Starts an actor for the source, unless one runs. Not every kind of source has one.
  void start(const safety::SourceId& source);

  /// Ends the source's actor.
  void dismiss(const safety::SourceId& source);

  /// Lets the source's actor end by itself, which is then no crash.
  void release(const safety::SourceId& source);

  /// Notes that an actor has ended, and returns its source if that was a crash.
  std::optional<safety::SourceId> bury(const caf::actor_addr& actor);

  /// Calls `on_answer` exactly once, whatever becomes of the child.
  template <class Handle, class T, class Request>
  void ask(const safety::SourceId& source, Request request, Duration timeout,
           std::function<void(Answer<T>)> on_answer) {
    if (!is_running(source)) return on_answer(crash("its actor is waiting to be restarted"));
    ++traffic_.asked;
    supervisor_->request(caf::actor_cast<Handle>(actors_.at(source)), timeout + slack, std::move(request))
        .then(
            [this, on_answer](Outcome<T>& outcome) {
              ++traffic_.answered;
              on_answer(std::move(outcome.answer));
            },
            [this, on_answer](const caf::error& error) { on_answer(std::unexpected(failure_of(error))); });
  }

  [[nodiscard]] const service::Traffic& traffic() const { return traffic_; }
  [[nodiscard]] bool all_answered() const { return traffic_.asked == traffic_.answered + traffic_.overdue; }

  static std::unexpected<Failure> crash(std::string detail);

 private:
  /// A child's own deadline should come first, since it can say more about why.
  static constexpr std::chrono::milliseconds slack{500};

  Failure failure_of(const caf::error& error);

  SupervisorActor::pointer supervisor_;
  World& world_;
  std::map<safety::SourceId, caf::actor> actors_;  // Null between a crash and the restart.
  service::Traffic traffic_;
};

}  // namespace glidepath::actors
