#include "condor/processes.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "util/files.hpp"

using namespace glidepath;
using condor::Exit;

namespace {

condor::Command shell(const std::string& script) {
  return {.arguments = {"sh", "-c", script}, .timeout = Seconds{120}};
}

}  // namespace

TEST_CASE("a child gets its input and attachment, and none of our environment or descriptors") {
  const Descriptor inheritable(::dup2(0, 77));
  auto command = shell("cat - /dev/fd/3; echo \"[$HOME$ONLY]\" >&2; test ! -e /dev/fd/77 && exit 9");
  command.input = "in";
  command.attachment = "side";
  command.environment = {"ONLY=this"};
  const auto exit = condor::Processes().run(command);
  CHECK(exit.how == Exit::How::exited);
  CHECK(exit.code == 9);
  CHECK(exit.output == "inside");
  CHECK(exit.errors == "[this]\n");
}

TEST_CASE("every way to end is told apart") {
  condor::Processes processes;
  CHECK(processes.run(shell("kill -9 $$")).how == Exit::How::signalled);
  CHECK(processes.run({.arguments = {"no-such-tool"}, .timeout = Seconds{1}}).how == Exit::How::not_started);

  auto hanging = shell("sleep 1000 & sleep 1000");
  hanging.timeout = std::chrono::milliseconds{50};
  CHECK(processes.run(hanging).how == Exit::How::timed_out);

  auto talkative = shell("yes");
  talkative.output_limit = 100'000;
  const auto exit = processes.run(talkative);
  CHECK(exit.how == Exit::How::too_much_output);
  CHECK(exit.output.size() <= 100'000);
}

TEST_CASE("what a child leaves behind does not keep us waiting") {
  CHECK(condor::Processes().run(shell("sleep 1000 & echo done")).succeeded());
}

TEST_CASE("letting go of a child kills it, and its end is still reported") {
  condor::Processes processes;
  std::promise<Exit> ended;
  processes.launch(shell("sleep 1000"), [&](Exit exit) { ended.set_value(std::move(exit)); }).reset();
  const auto exit = ended.get_future().get();
  CHECK(exit.how == Exit::How::signalled);
  CHECK(exit.code == SIGKILL);
}

TEST_CASE("children that start as others end are not mistaken for them") {
  condor::Processes processes;
  std::atomic<int> succeeded = 0;
  {
    std::vector<std::jthread> callers(8);
    for (auto& caller : callers) {
      caller = std::jthread([&] {
        for (int i = 0; i < 40; ++i) succeeded += processes.run(shell("echo a")).succeeded() ? 1 : 0;
      });
    }
  }
  CHECK(succeeded == 320);
}
