#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace glidepath {

/// Why a removal was blocked or lowered. docs/safety.md lists the names and the rules.
struct Reason {
  enum class Kind : std::uint8_t {
    source_failed,
    no_answer_yet,
    settling,
    stale_answer,
    all_automatic,
    all_busy,
    all_unseen,
    all_ignored,
    young_collector,
    schedd_vanished,
    collapse,
    pilots_unseen,
    curbed_schedd,
    skipped_ad,
    match_error,
    missing_attribute,
    budget,
    no_surplus,
    jobs_waiting,
  };

  Kind kind = Kind::source_failed;
  std::string source;
  std::string detail;
  std::string remedy;

  [[nodiscard]] std::string_view name() const;

  /// Such as "R10".
  [[nodiscard]] std::string_view rule() const;

  static std::optional<Kind> kind_named(std::string_view name);
};

}  // namespace glidepath
