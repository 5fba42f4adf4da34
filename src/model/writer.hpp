#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "config/config.hpp"

namespace glidepath {

/// The mark of one run of a service, which its requests and its heartbeats carry: INSTANCE/HOME/RUN. An ad of
/// the Python Frontend has the empty one.
struct Writer {
  static constexpr const char* attribute = "GlidepathWriter";

  std::string mark;

  static Writer of(const config::Config& config, std::uint64_t run) {
    const auto home = stable_hash(config.host + ':' + config.state_dir.string());
    return {fmt::format("{}/{:016x}/{:016x}", config.ha ? config.ha->instance : config.host, home, run)};
  }

  /// Its `ha.instance`, or else its host.
  [[nodiscard]] std::string instance() const { return mark.substr(0, mark.find('/')); }

  /// Begins the marks of all runs on the same host and state_dir.
  [[nodiscard]] std::string home() const { return mark.substr(0, mark.rfind('/') + 1); }

  auto operator<=>(const Writer&) const = default;
};

}  // namespace glidepath
