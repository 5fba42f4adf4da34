#include "demand/cause_tally.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/classad/source_text.hpp"
#include "base/text.hpp"

namespace glidepath::demand {
namespace {

constexpr std::size_t entries_named = 3;
constexpr std::ptrdiff_t causes_named = 3;
constexpr std::size_t longest_clause_shown = 500;

}  // namespace

void CauseTally::add(std::string_view cause, std::string_view entry) {
  auto found = causes_.find(cause);
  if (found == causes_.end()) found = causes_.emplace(cause, Entries{}).first;
  ++found->second.count;
  if (found->second.first.size() < entries_named) found->second.first.emplace_back(entry);
}

std::string CauseTally::text() const {
  auto causes = std::ranges::to<std::vector<std::pair<std::string_view, Entries>>>(causes_);
  std::ranges::stable_sort(causes, std::greater{}, [](const auto& each) { return each.second.count; });
  const auto left_out = std::max<Count>(std::ssize(causes) - causes_named, 0);
  if (left_out > 0) causes.erase(causes.begin() + causes_named - 1, causes.end() - 1);

  std::vector<std::string> parts;
  for (const auto& [cause, entries] : causes) {
    const auto more = entries.count - std::ssize(entries.first);
    parts.push_back(fmt::format("{} at {}{}", cause, fmt::join(entries.first, ", "),
                                more > 0 ? fmt::format(" and {} more", more) : ""));
  }
  if (left_out > 0) parts.push_back(counted(left_out, "other cause") + " elsewhere");
  return fmt::to_string(fmt::join(parts, "; "));
}

std::string quoted_clause(std::string_view clause) {
  return fmt::format("`{}`", printable(library::as_usually_written(clause.substr(0, longest_clause_shown))));
}

std::string does_not_hold(std::string_view clause) { return quoted_clause(clause) + " does not hold"; }

}  // namespace glidepath::demand
