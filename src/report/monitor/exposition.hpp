#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "base/count.hpp"

/// Prometheus's text format.
namespace glidepath::monitor {

/// Labels as they stand between the braces.
class Labels {
 public:
  /// `value` may be any text from an ad.
  [[nodiscard]] Labels with(std::string_view name, std::string_view value) const;

  template <class Enum>
    requires std::is_enum_v<Enum>
  [[nodiscard]] Labels with(std::string_view name, Enum value) const {
    return with(name, to_string(value));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// Gathers samples in any order, and writes each metric's together, as the format demands.
class Exposition {
 public:
  /// `name` and `help` must be literals. A value that is unknown adds nothing.
  void add(std::string_view name, std::string_view help, const Labels& labels, std::optional<double> value);

  struct Histogram {
    std::map<Count, Count> up_to;  // How many samples are at most each bound.
    Count count = 0;
    Count sum = 0;
  };
  void add_histogram(std::string_view name, std::string_view help, const Labels& labels,
                     const Histogram& histogram);

  [[nodiscard]] std::string text() const;

 private:
  struct Metric {
    std::string text;
    std::unordered_set<std::string> series;
  };

  /// Where to write a new series. Null if it is there already.
  std::string* begin_series(std::string_view name, std::string_view help, std::string_view type,
                            const Labels& labels);

  std::map<std::string_view, Metric> metrics_;
};

}  // namespace glidepath::monitor
