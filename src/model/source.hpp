#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/enum.hpp"

namespace glidepath {

/// Anything whose failure closes the gate.
struct SourceId {
  NESTED_NAMED_ENUM(Kind, pool, schedd, factory,
                    publishing,  // To a Factory collector: a good read says nothing about it.
                    group, state,
                    heartbeat)  // At a Factory collector, with `ha`.

  /// How the supervisor, the gate and the commands treat each kind of source.
  struct Traits {
    Kind shown_as;                // Operators name it, see it and ignore it as this kind.
    bool is_remote = false;       // A daemon, and not a part of this service.
    bool is_read = false;         // It is queried in every cycle.
    bool can_be_ignored = false;  // By `glidepath ignore`.
    bool always_has_actor = false;
    bool answer_outlives_reload = false;  // Even one that changes the sources or the expressions.
    std::string_view log_prefix{};
    std::string_view until_first_answer = "has not answered yet";
  };

  static constexpr Traits traits_of(Kind kind) {
    using enum Kind;
    switch (kind) {
      case pool: return {.shown_as = pool, .is_remote = true, .is_read = true, .always_has_actor = true};
      case schedd:
      case factory:
        return {.shown_as = kind,
                .is_remote = true,
                .is_read = true,
                .can_be_ignored = true,
                .always_has_actor = true};
      case publishing:
        return {.shown_as = factory,
                .is_remote = true,
                .log_prefix = "publishing to ",
                .until_first_answer = "no publish has been read back yet"};
      case heartbeat:
        return {.shown_as = factory,
                .is_remote = true,
                .answer_outlives_reload = true,
                .log_prefix = "the heartbeat at ",
                .until_first_answer = "no heartbeat has been read back yet"};
      case group: return {.shown_as = group, .always_has_actor = true};
      case state: return {.shown_as = state, .answer_outlives_reload = true};
    }
    std::unreachable();
  }

  Kind kind;
  std::string name;

  [[nodiscard]] Traits traits() const { return traits_of(kind); }
  [[nodiscard]] SourceId as_shown() const { return {traits().shown_as, name}; }
  [[nodiscard]] std::string_view kind_name() const { return to_string(traits().shown_as); }
  [[nodiscard]] std::string label() const { return fmt::format("{} {}", kind_name(), name); }
  auto operator<=>(const SourceId&) const = default;
};

}  // namespace glidepath
