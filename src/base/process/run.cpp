#include "base/process/run.hpp"

namespace glidepath::process {

Task<Exit> run(const Context& context, Command command) {
  struct Wait : std::suspend_always {
    struct Shared {
      std::coroutine_handle<> waiter;
      Exit exit;
    };
    Shared& shared;
    void await_suspend(std::coroutine_handle<> waiter) const { shared.waiter = waiter; }
  };
  // If this task is cancelled the child is killed, and its exit finds nobody to resume.
  const auto shared = std::make_shared<Wait::Shared>();
  const auto child = context.launcher.launch(std::move(command),
                                             [post = context.post, weak = std::weak_ptr(shared)](Exit exit) {
                                               post([weak, exit = std::move(exit)]() mutable {
                                                 const auto waiting = weak.lock();
                                                 if (!waiting) return;
                                                 waiting->exit = std::move(exit);
                                                 waiting->waiter.resume();
                                               });
                                             });
  co_await Wait{{}, *shared};
  co_return std::move(shared->exit);
}

}  // namespace glidepath::process
