#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/enum.hpp"

namespace glidepath {

/// Why a removal was blocked or lowered. docs/reference/safety.md lists the names and the rules.
struct Reason {
  NESTED_NAMED_ENUM(Kind, source_failed, no_answer_yet, settling, stale_answer, all_automatic, all_busy,
                    all_unseen, all_ignored, young_collector, schedd_vanished, collapse, pilots_unseen,
                    curbed_schedd, skipped_ad, match_error, missing_attribute, budget, no_surplus,
                    jobs_waiting, not_sole_leader, second_writer)

  Kind kind = Kind::source_failed;
  std::string source;
  std::string detail;
  std::string remedy;

  [[nodiscard]] std::string_view name() const { return to_string(kind); }

  /// The usual states of a quiet entry and of a busy one, which need no operator.
  [[nodiscard]] bool is_routine() const { return kind == Kind::no_surplus || kind == Kind::jobs_waiting; }

  [[nodiscard]] std::string_view rule() const {
    using enum Kind;
    switch (kind) {
      case source_failed:
      case no_answer_yet: return "R1";
      case settling: return "R4";
      case stale_answer: return "R5";
      case all_automatic:
      case all_busy:
      case all_unseen:
      case all_ignored: return "R6";
      case young_collector: return "R7";
      case schedd_vanished: return "R8";
      case collapse: return "R9";
      case pilots_unseen:
      case curbed_schedd:
      case skipped_ad:
      case match_error:
      case missing_attribute: return "R10";
      case budget: return "R11";
      case no_surplus: return "R12";
      case jobs_waiting: return "R13";
      case not_sole_leader:
      case second_writer: return "R14";
    }
    std::unreachable();
  }
};

}  // namespace glidepath
