#pragma once

#include <string>
#include <utility>

#include "base/enum.hpp"
#include "base/result.hpp"

namespace glidepath {

struct Failure {
  NESTED_NAMED_ENUM(Kind, authentication, authorisation, connectivity, timeout,
                    malformed_reply,  // Also a reply that cannot be proven whole.
                    young_collector, vanished, crashed, storage)

  Kind kind;
  std::string detail;
  std::string remedy;
};

/// What a source says. Nothing turns the failure into an empty value: unknown is never zero.
template <class T = void>
using SourceResult = std::expected<T, Failure>;

inline std::unexpected<Failure> source_failure(Failure::Kind kind, std::string detail, std::string remedy) {
  return std::unexpected(Failure{kind, std::move(detail), std::move(remedy)});
}

}  // namespace glidepath

// Dropping one is an error; see base/result.hpp.
extern template class __attribute__((warn_unused_result)) std::expected<void, glidepath::Failure>;
