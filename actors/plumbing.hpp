#pragma once

#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <caf/typed_response_promise.hpp>
#include <optional>
#include <tuple>

#include "actors/environment.hpp"
#include "actors/protocols.hpp"
#include "condor/session.hpp"

/// What every actor needs and CAF 0.17 lacks.
namespace glidepath::actors {

/// The duty to answer one request. CAF stays silent about a promise that is dropped, so that its
/// requester would wait; this one answers with a failure when its task is cancelled or its actor dies.
template <class T>
class PendingReply {
 public:
  using Promise = caf::typed_response_promise<Reply<T>>;

  template <class Self>
  explicit PendingReply(Self* self) : promise_(self->template make_response_promise<Reply<T>>()) {}
  PendingReply(PendingReply&& other) noexcept : promise_(std::exchange(other.promise_, std::nullopt)) {}
  PendingReply& operator=(PendingReply&&) = delete;
  ~PendingReply() {
    (*this)(source_failure(Failure::Kind::crashed, "its actor ended or was interrupted",
                           "look for an earlier error in the log"));
  }

  /// For the handler to return, which tells CAF that the answer comes later.
  [[nodiscard]] Promise later() const { return *promise_; }

  void operator()(SourceResult<T> answer) {
    if (auto promise = std::exchange(promise_, std::nullopt))
      promise->deliver(Reply<T>{{}, std::move(answer)});
  }

 private:
  std::optional<Promise> promise_;
};

using Done = std::monostate;

/// A place for one running task. What the task throws is thrown in the actor, and ends it.
class TaskSlot {
 public:
  /// Cancels the task that was here.
  void start(Task<Done> task) {
    task_.emplace(std::move(task)).start();
    collect();
  }

  /// To be called after each Resume.
  void collect() {
    if (task_ && task_->done()) std::exchange(task_, std::nullopt)->result();
  }

  /// Answers the current request with the result of `task`.
  template <class T, class Self, class U>
  typename PendingReply<T>::Promise answer(Self* self, Task<SourceResult<U>> task) {
    PendingReply<T> reply(self);
    auto later = reply.later();
    start(forward(std::move(task), std::move(reply)));
    return later;
  }

  void cancel() { task_.reset(); }
  [[nodiscard]] bool busy() const { return task_.has_value(); }

 private:
  template <class T, class U>
  static Task<Done> forward(Task<SourceResult<U>> task, PendingReply<T> reply) {
    reply(co_await task);
    co_return {};
  }

  std::optional<Task<Done>> task_;
};

inline Resume resume_with(std::function<void()> function) {
  return {{}, std::make_shared<std::function<void()>>(std::move(function))};
}

/// Every child's handler of a Ping.
inline constexpr auto pong = [](const Ping&) { return Reply<void>{}; };

template <class Self>
process::Context context_of(Self* self, Environment& environment) {
  return {.launcher = environment.launcher,
          .now = [self, &environment] { return Now{self->clock().now(), environment.unix_time()}; },
          // Weak, or the actor would keep itself alive.
          .post =
              [address = self->address()](std::function<void()> function) {
                caf::anon_send(caf::actor_cast<caf::actor>(address), resume_with(std::move(function)));
              }};
}

/// Spawns an ordinary class that has `Handle`, a constructor and `behavior()`.
///
/// The class lives in the actor's state, because CAF destroys that when the actor ends; it never
/// destroys a class derived from an actor that still holds a promise.
template <class Class, class... Args>
typename Class::Handle spawn_class(caf::actor_system& system, Args... args) {
  struct Slot {
    std::optional<Class> object;
  };
  using Self = typename Class::Handle::template stateful_pointer<Slot>;
  const auto start = [](Self self, std::tuple<Args...> held) {
    self->set_exception_handler([](caf::scheduled_actor*, std::exception_ptr& thrown) -> caf::error {
      try {
        std::rethrow_exception(thrown);
      } catch (const std::exception& error) {
        return caf::make_error(caf::sec::runtime_error, std::string(error.what()));
      }
    });
    const auto build = [&](Args&... each) -> Class& {
      return self->state.object.emplace(self, std::move(each)...);
    };
    return std::apply(build, held).behavior();
  };
  return system.spawn(start, std::tuple<Args...>(std::move(args)...));
}

}  // namespace glidepath::actors
