#include "simulation/fake_host.hpp"

#include <unistd.h>

#include <array>

#include "base/background_writer.hpp"
#include "base/crypto.hpp"

namespace glidepath::simulation {

void FakeDisk::enqueue(std::function<void()> job) {
  jobs_.push_back(std::move(job));
  work_soon();
}

void FakeDisk::work_soon() {
  timeline_.after(milliseconds{host_.disk_stalled ? 500 : timeline_.draw(1, 20)}, [this] {
    if (jobs_.empty()) return;
    if (host_.disk_stalled) return work_soon();
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    job();
  });
}

void FakeDisk::abandon_jobs() {
  if (!jobs_.empty() && timeline_.one_in(2)) jobs_.front()();
  jobs_.clear();
}

Result<> FakeDisk::write(const std::string& file, const std::string& text) {
  if (host_.disk_full) return fail("No space left on device");
  files_[file] = text;
  return {};
}

std::unique_ptr<process::Launcher::Child> FakeProcessTable::launch(
    process::Command command, std::function<void(process::Exit)> on_exit) {
  if (!host_.out_of_processes) return tools_.launch(std::move(command), std::move(on_exit));
  timeline_.after(milliseconds{1}, [on_exit] {
    on_exit({.how = process::Exit::How::not_started, .errors = "Resource temporarily unavailable"});
  });
  return std::make_unique<Child>();
}

void put_token(const Path& folder, const std::string& factory) {
  const auto claims = crypto::base64url(fmt::format(R"({{"sub":"{}"}})", factory));
  replace_file(folder / factory, fmt::format("e30.{}.c2ln", claims), 0600).value();
}

void write_to_stalled_log(std::string_view line) {
  constexpr std::size_t more_than_a_pipe_holds = 1U << 17U;
  // Never destroyed, since its thread waits for ever.
  static auto* const writer = [] {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw std::runtime_error(last_error());
    auto* const made = new BackgroundWriter(ends[1], more_than_a_pipe_holds);
    made->write(std::string(more_than_a_pipe_holds, '\n'));
    return made;
  }();
  writer->write(line);
}

}  // namespace glidepath::simulation
