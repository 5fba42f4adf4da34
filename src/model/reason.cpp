#include "model/reason.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace glidepath {
namespace {

struct Words {
  std::string_view name;
  std::string_view rule;
};

// In the order of Reason::Kind.
constexpr auto words = std::to_array<Words>({
    {"source_failed", "R1"},      {"no_answer_yet", "R1"}, {"settling", "R4"},
    {"stale_answer", "R5"},       {"all_automatic", "R6"}, {"all_busy", "R6"},
    {"all_unseen", "R6"},         {"all_ignored", "R6"},   {"young_collector", "R7"},
    {"schedd_vanished", "R8"},    {"collapse", "R9"},      {"pilots_unseen", "R10"},
    {"curbed_schedd", "R10"},     {"skipped_ad", "R10"},   {"match_error", "R10"},
    {"missing_attribute", "R10"}, {"budget", "R11"},       {"no_surplus", "R12"},
    {"jobs_waiting", "R13"},
});
static_assert(words.size() == std::to_underlying(Reason::Kind::jobs_waiting) + 1);

}  // namespace

std::string_view Reason::name() const { return words.at(std::to_underlying(kind)).name; }
std::string_view Reason::rule() const { return words.at(std::to_underlying(kind)).rule; }

std::optional<Reason::Kind> Reason::kind_named(std::string_view name) {
  const auto* const found = std::ranges::find(words, name, &Words::name);
  return found == words.end() ? std::nullopt : std::optional(static_cast<Kind>(found - words.begin()));
}

}  // namespace glidepath
