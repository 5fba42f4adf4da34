#pragma once

#include <coroutine>
#include <exception>
#include <utility>
#include <variant>

namespace glidepath {

/// A lazy coroutine that yields a T. Destroying it cancels it, along with whatever it awaits.
///
/// CAF 0.17 has no coroutines, and Asio's must run on Asio's thread. These run wherever they are
/// resumed, which is inside the actor that owns them.
template <class T>
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct promise_type {
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(Handle done) noexcept { return done.promise().caller; }
    };

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void return_value(T value) { outcome.template emplace<T>(std::move(value)); }
    void unhandled_exception() { outcome = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::variant<std::exception_ptr, T> outcome;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// Runs an outermost task up to its first wait.
  void start() { handle_.resume(); }
  [[nodiscard]] bool done() const { return handle_.done(); }

  /// The value of a finished task. Rethrows what it threw.
  T result() {
    auto& outcome = handle_.promise().outcome;
    if (auto* value = std::get_if<T>(&outcome)) return std::move(*value);
    std::rethrow_exception(std::get<std::exception_ptr>(outcome));
  }

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) noexcept {
    handle_.promise().caller = caller;
    return handle_;
  }
  T await_resume() { return result(); }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace glidepath
