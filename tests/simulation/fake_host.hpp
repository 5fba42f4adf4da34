#pragma once

#include <deque>
#include <functional>
#include <map>

#include "base/process/launcher.hpp"
#include "cycle/store.hpp"
#include "simulation/circumstances.hpp"
#include "simulation/timeline.hpp"

/// Fakes of what the service's own host gives it, each of which can run out or stall.
namespace glidepath::simulation {

class FakeDisk final : public cycle::Store {
 public:
  FakeDisk(Timeline& timeline, const Circumstances& host) : timeline_(timeline), host_(host) {}

  /// Stands for the thread that does the service's work on the store.
  void enqueue(std::function<void()> job);

  /// The service has ended. What it was writing may or may not have landed.
  void abandon_jobs();

  void wipe() { files_.clear(); }

 private:
  void work_soon();
  Result<std::optional<std::string>> read(const std::string& file) override { return files_[file]; }
  Result<> write(const std::string& file, const std::string& text) override;

  Timeline& timeline_;
  const Circumstances& host_;
  std::deque<std::function<void()>> jobs_;
  std::map<std::string, std::optional<std::string>> files_;
};

/// Starts no child while the host has no process left.
class FakeProcessTable final : public process::Launcher {
 public:
  FakeProcessTable(Timeline& timeline, const Circumstances& host, process::Launcher& tools)
      : timeline_(timeline), host_(host), tools_(tools) {}

  std::unique_ptr<Child> launch(process::Command command,
                                std::function<void(process::Exit)> on_exit) override;

 private:
  Timeline& timeline_;
  const Circumstances& host_;
  process::Launcher& tools_;
};

/// Each Factory's entries are in a trust domain of their own, whose token is in a file of that name.
void put_token(const Path& folder, const std::string& factory);

/// Gives the line to the service's real log writer, whose pipe is full and is never read.
void write_to_stalled_log(std::string_view line);

}  // namespace glidepath::simulation
