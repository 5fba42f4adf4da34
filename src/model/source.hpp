#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace glidepath {

/// Anything whose failure closes the gate.
struct SourceId {
  enum class Kind : std::uint8_t {
    pool,
    schedd,
    factory,
    publishing,  // To a Factory collector: a good read says nothing about it.
    group,
    state,
  };

  Kind kind;
  std::string name;

  [[nodiscard]] std::string_view kind_name() const {
    constexpr std::array names{"pool", "schedd", "factory", "factory", "group", "state"};
    return names.at(std::to_underlying(kind));
  }
  [[nodiscard]] std::string label() const { return fmt::format("{} {}", kind_name(), name); }
  auto operator<=>(const SourceId&) const = default;
};

}  // namespace glidepath
