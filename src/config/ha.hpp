#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/count.hpp"
#include "base/time.hpp"

namespace glidepath::config {

class Field;

/// Two instances that run one file, of which one leads. docs/reference/ha.md has the rules.
struct Ha {
  std::vector<std::string> instances;  // Two, the preferred one first.
  std::string instance;
  Seconds takeover_after{30};

  /// A digest of each top-level key, without what may differ between two hosts.
  std::map<std::string, std::string> digests{};

  [[nodiscard]] Count preference() const { return instance == instances.at(0) ? 0 : 1; }
  [[nodiscard]] const std::string& peer() const { return instances.at(1 - preference()); }

  [[nodiscard]] static Duration between_beats(Duration takeover) { return takeover / 6; }
  [[nodiscard]] Duration between_beats() const { return between_beats(takeover_after); }

  /// One beat may fail, and the next still renew the tenure.
  [[nodiscard]] Duration beat_timeout() const { return 2 * between_beats(); }

  /// For how long a proven beat lets a leader write. The rest of `takeover_after` is for its tools to end.
  [[nodiscard]] static Duration tenure(Duration takeover) { return 4 * between_beats(takeover); }
  [[nodiscard]] Duration tenure() const { return tenure(takeover_after); }
};

/// `text` is the whole file.
std::optional<Ha> read_ha(const Field& field, const std::string& host, const std::string& text);

}  // namespace glidepath::config
