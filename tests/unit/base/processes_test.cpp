#include "base/process/processes.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "base/background_writer.hpp"
#include "base/files.hpp"
#include "base/process/allowance.hpp"
#include "base/text.hpp"

using namespace glidepath;
using process::Exit;

namespace {

process::Command shell(const std::string& script) {
  return {.arguments = {"sh", "-c", script}, .timeout = Seconds{120}};
}

}  // namespace

TEST_CASE("a child gets its input and attachment, and none of our environment or descriptors") {
  const Descriptor inheritable(::dup2(0, 77));
  auto command = shell("cat - /dev/fd/3; echo \"[$HOME$ONLY]\" >&2; test ! -e /dev/fd/77 && exit 9");
  command.input = "in";
  command.attachment = "side";
  command.environment = {"ONLY=this"};
  const auto exit = process::Processes().run(command);
  CHECK(exit.how == Exit::How::exited);
  CHECK(exit.code == 9);
  CHECK(exit.output == "inside");
  CHECK(exit.errors == "[this]\n");
}

TEST_CASE("every way to end is told apart") {
  process::Processes processes;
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
  CHECK(process::Processes().run(shell("sleep 1000 & echo done")).succeeded());
}

TEST_CASE("an agent that leaves the child's group and keeps its pipes does not keep us waiting either") {
  const auto exit = process::Processes().run(shell(
      "{ setsid sh -c 'echo $$ >&2; echo up; exec sleep 1000' & } | read up; head -c 200000 /dev/zero"));
  ::kill(static_cast<pid_t>(parse_integer(trim(exit.errors)).value()), SIGKILL);
  CHECK(exit.succeeded());
  CHECK(exit.output.size() == 200000);
}

TEST_CASE("readers and clients together leave room for writes, whatever the limits") {
  for (const std::size_t limit : {128U, 256U, 512U, 1024U, 524288U}) {
    const auto may = process::Allowance::within(limit, limit);
    CHECK(2 * may.stage_connections + may.monitor_connections + may.control_connections +
              4 * may.schedd_reads <=
          limit * 7 / 10);
    CHECK(may.schedd_reads + 48 + 32 <= limit);
  }
}

TEST_CASE("a writer drops and counts what a stalled reader has no room for, and loses nothing else") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  BackgroundWriter writer(writing.get(), 4096);
  const auto line = std::string(99, 'x') + '\n';
  Count accepted = 0;
  while (writer.flush(std::chrono::milliseconds{20}) || writer.dropped() == 0)
    accepted += writer.write(line) ? 1 : 0;
  CHECK(writer.dropped() == 1);

  std::array<char, 4096> block{};
  for (auto left = accepted * 100; left > 0;) left -= ::read(reading.get(), block.data(), block.size());
  CHECK(writer.flush(Seconds{120}));
}

TEST_CASE("letting go of a child kills it, and its end is still reported") {
  process::Processes processes;
  std::promise<Exit> ended;
  processes.launch(shell("sleep 1000"), [&](Exit exit) { ended.set_value(std::move(exit)); }).reset();
  const auto exit = ended.get_future().get();
  CHECK(exit.how == Exit::How::signalled);
  CHECK(exit.code == SIGKILL);
}

TEST_CASE("children that start as others end are not mistaken for them") {
  process::Processes processes;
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
