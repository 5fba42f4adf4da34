#include "condor/projects.hpp"

#include <ranges>

namespace glidepath::condor {

std::uint32_t ProjectFinder::place_of(std::span<const std::string_view> cells, Queue& queue) {
  key_.clear();
  for (const auto cell : cells) key_.append(cell).push_back('\0');
  const auto [found, is_new] = places_.try_emplace(key_, static_cast<std::uint32_t>(queue.projects.size()));
  if (!is_new) return found->second;

  Ad job;
  for (const auto& [name, cell] : std::views::zip(attributes(), cells)) {
    auto value = Value::from_literal(cell);
    job.set(name, is_readable(value) ? std::move(value) : Value(Value::Error{}));
  }
  queue.projects.push_back(account_name(project_.evaluate(job)));
  return found->second;
}

}  // namespace glidepath::condor
