#include "demand/cause_tally.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/classad/source_text.hpp"
#include "base/text.hpp"
#include "model/operator_orders.hpp"

namespace glidepath::demand {
namespace {

constexpr std::size_t entries_named = 3;
constexpr std::ptrdiff_t causes_named = 3;
constexpr std::size_t longest_clause_shown = 500;

}  // namespace

const std::string& EntryNames::site(std::size_t entry) const {
  for (const auto* each : entries_ | std::views::drop(sites_.size()))
    sites_.push_back(fmt::format("{:.100}", site_of(*each)));
  return sites_[entry];
}

std::string EntryNames::of(const EntrySet& entries) const {
  const auto count = entries.count();
  if (count <= entries_named) {
    std::vector<std::string> names;
    for_each_in(entries, [&](std::size_t i) {
      const auto name = entries_[i]->id.short_name();
      names.push_back(name.contains(site(i)) ? name : fmt::format("{} of {}", name, site(i)));
    });
    return fmt::to_string(fmt::join(names, ", "));
  }
  if (entries.all()) return fmt::format("all {} entries", count);
  std::vector<std::string_view> sites;
  for (auto i = entries.find_first(); i != EntrySet::npos && sites.size() <= entries_named;
       i = entries.find_next(i)) {
    if (!std::ranges::contains(sites, site(i))) sites.push_back(site(i));
  }
  return fmt::format("{} entries of {}{}", count, fmt::join(sites | std::views::take(entries_named), ", "),
                     sites.size() > entries_named ? " and other sites" : "");
}

EntrySet& CauseTally::entries_with(std::string_view cause) {
  const auto found = causes_.find(cause);
  return (found != causes_.end() ? found : causes_.emplace(cause, names_.size()).first)->second;
}

void CauseTally::add(std::string_view cause, const EntrySet& entries) {
  if (entries.any()) entries_with(cause) |= entries;
}

std::string CauseTally::text(std::string_view form) const {
  auto causes = std::ranges::to<std::vector<std::pair<std::string_view, EntrySet>>>(causes_);
  std::ranges::stable_sort(causes, std::greater{}, [](const auto& each) { return each.second.count(); });
  const auto left_out = std::max<Count>(std::ssize(causes) - causes_named, 0);
  if (left_out > 0) causes.erase(causes.begin() + causes_named - 1, causes.end() - 1);

  std::vector<std::string> parts;
  parts.reserve(causes_named + 1);
  for (const auto& [cause, entries] : causes)
    parts.push_back(fmt::format(fmt::runtime(form), cause, names_.of(entries)));
  if (left_out > 0) parts.push_back(counted(left_out, "other cause") + " elsewhere");
  return fmt::to_string(fmt::join(parts, "; "));
}

std::string quoted_clause(std::string_view clause) {
  return fmt::format("`{}`", printable(library::as_usually_written(clause.substr(0, longest_clause_shown))));
}

std::string does_not_hold(std::string_view clause) { return quoted_clause(clause) + " does not hold"; }

}  // namespace glidepath::demand
