#pragma once

#include <optional>

#include "base/json.hpp"
#include "report/overview.hpp"

/// The values behind the words of a status. Nothing for a word that only a newer service knows.
namespace glidepath::cli {

std::optional<Visibility> visibility_of(const Json& group);
std::optional<SourceId::Kind> kind_of_source(const Json& source);
std::optional<report::SourceState> state_of(const Json& source);
std::optional<report::Authentication> authentication_of(const Json& source);
std::optional<health::ProblemKind> kind_of_problem(const Json& problem);
std::optional<Removal> removal_named(const Json& word);

}  // namespace glidepath::cli
