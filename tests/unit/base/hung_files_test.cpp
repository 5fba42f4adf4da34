#include "base/hung_files.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <thread>

using namespace glidepath;
using namespace std::chrono_literals;

TEST_CASE("a path that hangs costs one wait and one thread, and serves again once it answers") {
  std::promise<void> mount_returns;
  const auto calls = std::make_shared<std::atomic<int>>(0);
  const auto read = [calls, returned = mount_returns.get_future().share()] {
    ++*calls;
    returned.wait();
    return 7;
  };
  CHECK(unless_hung("/mount", read, 10ms).error() == "cannot read /mount: its file system does not answer");
  for (int again = 0; again < 50; ++again) {
    CHECK_FALSE(unless_hung("/mount", read, 1h));
    CHECK_FALSE(unless_hung("/mount/file", read, 1h));
  }
  CHECK(*calls < 5);
  CHECK(unless_hung("/elsewhere", [] { return 1; }, 1h) == 1);

  mount_returns.set_value();
  while (unless_hung("/mount", read, 1h) != 7) std::this_thread::sleep_for(1ms);
  CHECK(unless_hung("/mount/file", read, 1h) == 7);
}
