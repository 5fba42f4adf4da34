#pragma once

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "../../support/temp_dir.hpp"
#include "base/log.hpp"
#include "config/load.hpp"
#include "config/staging.hpp"
#include "publish/stage/stage.hpp"

namespace glidepath::testing {

/// The parts of a configuration that staging tests vary. Each is one line of YAML.
struct StageKeys {
  std::string top{};    // On line 1.
  std::string group{};  // On line 2, inside the group `main`.
  std::string stage{};  // On line 3.
};

/// An operator's folder, with the stage inside it, and the log.
class StageFixture {
 public:
  StageFixture()
      : previous_sink_(
            log::redirect([this](log::Level, std::string_view line) { logged.append(line) += '\n'; })) {}
  StageFixture(const StageFixture&) = delete;
  StageFixture& operator=(const StageFixture&) = delete;
  ~StageFixture() { log::redirect(previous_sink_); }

  [[nodiscard]] config::Loaded load(const StageKeys& keys) const {
    return config::load(
        home.path() / "glidepath.yaml",
        fmt::format(R"({}
groups: {{main: {{{}}}}}
stage: {{{}}}
name: vo
state_dir: state
pool: {{collectors: [cm1, "cm2:9619"], schedds: all, token_dir: tokens/pool, pilot_signing_key: KEY}}
factories: [{{collector: factory, identity: f@x, my_identity: vo@x, token_dir: tokens/factory}}]
credentials: [{{type: scitoken, file: pilot.scitoken}}]
)",
                    keys.top, keys.group,
                    keys.stage.contains("url:") ? keys.stage : "url: 'http://vo/stage/', " + keys.stage));
  }

  [[nodiscard]] config::Config configure(const StageKeys& keys = {}) const {
    const auto loaded = load(keys);
    REQUIRE_MESSAGE(loaded.config, fmt::to_string(fmt::join(loaded.errors, "\n")));
    return *loaded.config;
  }

  Manifest build(const StageKeys& keys = {}) const {
    const auto manifest = stage::build(configure(keys));
    REQUIRE_MESSAGE(manifest, manifest.error_or(""));
    return *manifest;
  }

  /// The one file in `folder` whose name starts with `stem` and a dot.
  static Path find(const Path& folder, const std::string& stem) {
    std::vector<Path> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().filename().string().starts_with(stem + ".")) found.push_back(entry);
    }
    REQUIRE_MESSAGE(found.size() == 1, stem);
    return found.front();
  }

  static std::string read(const Path& path) { return read_file(path, config::StagedFile::largest).value(); }

  TempDir home;
  Path root = home.path() / "state/stage";
  Path group = root / "group_main";
  std::string logged;

 private:
  log::Sink previous_sink_;
};

/// For `CHECK(text == Has{"words"})`, which prints both sides when it fails.
struct Has {
  std::string words;
  friend bool operator==(const std::string& text, const Has& has) { return text.contains(has.words); }
  friend std::ostream& operator<<(std::ostream& out, const Has& has) {
    return out << "..." << has.words << "...";
  }
};

}  // namespace glidepath::testing
