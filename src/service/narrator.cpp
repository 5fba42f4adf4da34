#include "service/narrator.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "util/log.hpp"

namespace glidepath::service {

void Narrator::source(const safety::SourceId& source, const safety::Standing& before,
                      const Failure* now_failing) {
  const auto label =
      source.kind == safety::SourceId::Kind::publishing ? "publishing to " + source.label() : source.label();
  const auto* earlier = before.failure();
  if (now_failing == nullptr) {
    if (earlier != nullptr) log::info("{} has recovered", label);
  } else if (earlier == nullptr || earlier->kind != now_failing->kind ||
             earlier->remedy != now_failing->remedy) {
    log::error("{} is failing ({}): {}. Try: {}", label, to_string(now_failing->kind), now_failing->detail,
               now_failing->remedy);
  }
}

void Narrator::gate(const std::vector<safety::Reason>& reasons) {
  std::set<std::string> causes;
  for (const auto& reason : reasons) {
    // Every start passes through these, one source at a time.
    causes.insert(reason.name == "no_answer_yet"
                      ? "R1 no_answer_yet"
                      : fmt::format("{} {} ({})", reason.rule, reason.name, reason.source));
  }
  const auto now = fmt::format("{}", fmt::join(causes, ", "));
  if (now == std::exchange(gate_, now)) return;
  if (reasons.empty()) {
    log::info("gate open: removal is allowed");
  } else {
    log::info("gate closed: no removal because of {}", now);
  }
}

void Narrator::cycle(const Report& report) {
  std::set<std::string> told;
  const auto is_news = [&](const std::string& key) {
    return told.insert(key).second && !told_.contains(key);
  };
  for (const auto& warning : report.warnings) {
    if (is_news(warning)) log::warning("{}", warning);
  }

  Count entries = 0;
  Count idle = 0;
  Count removing = 0;
  const auto& [config, manifest, plans, all_rulings] = *report.decisions;
  for (const auto& [group, plan, rulings] : std::views::zip(config->groups, plans, all_rulings)) {
    if (plan->view == demand::View::blind && is_news("blind " + group.name)) {
      log::warning("group {} is blind (R3): it asks for nothing new until the pool and a schedd answer",
                   group.name);
    }
    for (const auto& [entry, ruling] : std::views::zip(plan->entries, rulings)) {
      const auto where = fmt::format("group {} at {}", group.name, entry.entry->id.name);
      for (const auto& reason : ruling.reasons) {
        if (!is_news(fmt::format("{} {}", where, reason.name))) continue;
        log::info("{}: {} {} ({}): {}. Try: {}", where, reason.rule, reason.name, reason.source,
                  reason.detail, reason.remedy);
      }
      if (ruling.permit && is_news(fmt::format("{} {}", where, to_string(ruling.permit->level())))) {
        log::info("{}: removal {} is permitted", where, to_string(ruling.permit->level()));
      }
      ++entries;
      idle += std::min(entry.size.idle, entry.size.max);
      removing += ruling.permit ? 1 : 0;
    }
  }
  told_ = std::move(told);
  if (report.asleep) return;
  log::info("cycle {}: entries={} idle_pilots={} removing={} gate={}", report.cycle, entries, idle, removing,
            report.gate_reasons.empty() ? "open" : "closed");
}

}  // namespace glidepath::service
