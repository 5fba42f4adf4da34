#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace glidepath {

struct Failure {
  enum class Kind : std::uint8_t {
    authentication,
    authorisation,
    connectivity,
    timeout,
    malformed_reply,  // Also a reply that cannot be proven whole.
    young_collector,
    vanished,
    crashed,
    storage,
  };

  Kind kind;
  std::string detail;
  std::string remedy;
};

inline std::string_view to_string(Failure::Kind kind) {
  constexpr std::array names{"authentication",  "authorisation", "connectivity", "timeout", "malformed_reply",
                             "young_collector", "vanished",      "crashed",      "storage"};
  return names.at(std::to_underlying(kind));
}

/// What a source says. Nothing turns the failure into an empty value: unknown is never zero.
template <class T = void>
using SourceResult = std::expected<T, Failure>;

inline std::unexpected<Failure> source_failure(Failure::Kind kind, std::string detail, std::string remedy) {
  return std::unexpected(Failure{kind, std::move(detail), std::move(remedy)});
}

}  // namespace glidepath
