#include "report/health/problem_log.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace glidepath::health {
namespace {

constexpr Seconds quiet_time = std::chrono::hours{1};
constexpr std::size_t most_lines = 4;  // Of one kind in one cycle.

using LinesByKind = std::map<ProblemKind, std::vector<std::string>>;

void write(log::Level level, LinesByKind lines_by_kind) {
  for (auto& [kind, lines] : lines_by_kind) {
    if (lines.size() > most_lines) {
      lines[most_lines - 1] += fmt::format(" (and {} more like this; see `glidepath status --problems`)",
                                           lines.size() - most_lines);
      lines.resize(most_lines);
    }
    for (const auto& line : lines) log::write(level, line);
  }
}

bool has(const Problems& problems, const GroupEntry& where, ProblemKind kind) {
  const auto found = problems.find(where);
  return found != problems.end() && std::ranges::contains(found->second.problems, kind, &Problem::name);
}

}  // namespace

void ProblemLog::update(const Problems& problems, UnixTime now) {
  LinesByKind ended;
  for (auto& [key, logged] : logged_) {
    const auto& [where, kind] = key;
    if (logged.ended || has(problems, where, kind)) continue;
    logged.ended = true;
    ended[kind].push_back(
        fmt::format("group {} at {}: problem {} is over", where.first, where.second.name, kind));
  }
  std::erase_if(logged_, [&](const auto& each) {
    return each.second.ended && now - each.second.at >= quiet_time.count();
  });

  LinesByKind begun;
  for (const auto& [where, at_entry] : problems) {
    for (const auto& [kind, since, detail, remedy] : at_entry.problems) {
      if (!logged_.try_emplace({where, kind}, Logged{.at = now}).second) continue;
      begun[kind].push_back(fmt::format("group {} at {}: problem {} since {}: {}. Try: {}", where.first,
                                        where.second.name, kind, since, detail, remedy));
    }
  }
  write(log::Level::info, std::move(ended));
  write(log::Level::warning, std::move(begun));
}

}  // namespace glidepath::health
