#include "cli/status/values.hpp"

namespace glidepath::cli {
namespace {

/// Finds the value, up to `last`, that the service renders as `word`.
template <class Enum>
std::optional<Enum> named(const Json& word, Enum last, auto render) {
  for (unsigned number = 0; word.is_string() && number <= std::to_underlying(last); ++number) {
    const auto value = static_cast<Enum>(number);
    if (render(value) == word.get_ref<const std::string&>()) return value;
  }
  return std::nullopt;
}

constexpr auto report_name = [](auto value) { return report::name_of(value); };
constexpr auto own_name = [](auto value) { return to_string(value); };

}  // namespace

std::optional<Visibility> visibility_of(const Json& group) {
  return named(group.at("view"), Visibility::blind, own_name);
}

std::optional<SourceId::Kind> kind_of_source(const Json& source) {
  return named(source.at("kind"), SourceId::Kind::state,
               [](SourceId::Kind kind) { return SourceId{kind, {}}.kind_name(); });
}

std::optional<report::SourceState> state_of(const Json& source) {
  return named(source.at("state"), report::SourceState::failing, own_name);
}

std::optional<report::Authentication> authentication_of(const Json& source) {
  return named(source.at("authentication"), report::Authentication::ssl, report_name);
}

std::optional<health::ProblemKind> kind_of_problem(const Json& problem) {
  return named(problem.at("name"), health::ProblemKind::not_sent, own_name);
}

std::optional<Removal> removal_named(const Json& word) { return named(word, Removal::all, own_name); }

}  // namespace glidepath::cli
