#include "cycle/event_log.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"

namespace glidepath::cycle {
namespace {

// A topic may take so many lines at once, and then one in each such time.
constexpr int burst = 8;
constexpr Duration time_per_line = std::chrono::minutes{5};

constexpr Duration recall_interval = std::chrono::hours{1};

std::string label_of(const SourceId& source) {
  return fmt::format("{}{}", source.traits().log_prefix, source.label());
}

void log_failure(const SourceId& source, std::string_view is, const Failure& failure) {
  log::error("{} {} failing ({}): {}. Try: {}", label_of(source), is, to_string(failure.kind), failure.detail,
             failure.remedy);
}

}  // namespace

/// What one cycle has to say on one topic that the log has not said yet.
struct EventLog::Event {
  std::string topic{};
  log::Level level = log::Level::info;
  bool can_wait = true;
  std::vector<std::string> keys{};   // One for each item.
  std::vector<std::string> lines{};  // For the first few.
};

Count EventLog::allow(const std::string& topic, Count wanted) {
  auto& whole_at = allowance_whole_at_[topic];
  whole_at = std::max(whole_at, now_);
  const auto allowed = std::min<Count>(wanted, (now_ + burst * time_per_line - whole_at) / time_per_line);
  whole_at += allowed * time_per_line;
  return allowed;
}

void EventLog::source(const SourceId& source, const Failure* now_failing) {
  const auto told = failing_.find(source);
  const bool changed = told == failing_.end()
                           ? now_failing != nullptr
                           : now_failing == nullptr || now_failing->kind != told->second.kind ||
                                 now_failing->remedy != told->second.remedy;
  if (!changed || allow(label_of(source), 1) == 0) return;
  if (now_failing == nullptr) {
    log::info("{} has recovered", label_of(source));
    failing_.erase(told);
  } else {
    log_failure(source, "is", failing_[source] = *now_failing);
  }
}

void EventLog::catch_up_on_sources(const Status& report, bool recall) {
  std::erase_if(failing_, [&](const auto& each) { return !report.sources.contains(each.first); });
  for (const auto& [id, status] : report.sources) {
    const auto* failure = status.failure();
    if (recall && failure != nullptr && failing_.contains(id)) {
      log_failure(id, "is still", failing_[id] = *failure);
    } else if (failure != nullptr || status.proof() != nullptr) {
      source(id, failure);
    }
  }
}

void EventLog::gate(const std::vector<Reason>& reasons) {
  // Not by source: each tells of itself, and a hundred that fail in turn are one cause.
  std::map<std::string, std::vector<std::string>> sources;
  for (const auto& reason : reasons)
    sources[fmt::format("{} {}", reason.rule(), reason.name())].push_back(reason.source);
  const auto names = sources | std::views::keys;
  std::set<std::string> causes(names.begin(), names.end());
  if (causes == gate_causes_) return;
  const bool stays_closed = gate_causes_ && !gate_causes_->empty() && !causes.empty();
  if (stays_closed && allow("gate", 1) == 0) return;
  gate_causes_ = std::move(causes);
  if (reasons.empty()) return log::info("gate open: removal is allowed");

  std::vector<std::string> parts;
  parts.reserve(sources.size());
  for (const auto& [cause, which] : sources)
    parts.push_back(fmt::format("{} ({})", cause, first_few(which, 1)));
  log::info("gate closed: no removal because of {}", fmt::join(parts, ", "));
}

void EventLog::log_budgets(const Status& report) {
  auto before = std::exchange(budgets_, {});
  for (const auto& tier : report.decisions->tiers) {
    if (!tier.budget) continue;
    const auto& budget = *tier.budget;
    auto& told = budgets_[tier.name] = before.try_emplace(tier.name, BudgetState::open).first->second;
    if (budget.state == told || allow("budget " + tier.name, 1) == 0) continue;
    told = budget.state;
    if (told == BudgetState::open) {
      log::info("budget of tier {}: open again", tier.name);
    } else {
      log::write(budget.is_faulty() ? log::Level::error : log::Level::warning,
                 fmt::format("budget of tier {}: {}: {}{}{}", tier.name, told, budget.detail,
                             budget.remedy.empty() ? "" : ". Try: ", budget.remedy));
    }
  }
}

void EventLog::log_event(const Event& event, std::set<std::string>& told) {
  const auto count = event.can_wait ? allow(event.topic, std::ssize(event.lines)) : std::ssize(event.lines);
  if (count == 0) return;  // It is still news in the next cycle, if it is still true.
  for (const auto& line : event.lines | std::views::take(count - 1)) log::write(event.level, line);
  const auto rest = std::ssize(event.keys) - count;
  log::write(event.level,
             event.lines[count - 1] +
                 (rest > 0 ? fmt::format(" (and {} more like this; see `glidepath status`)", rest) : ""));
  told.insert(event.keys.begin(), event.keys.end());
}

void EventLog::log_events(const Status& report) {
  std::set<std::string> told;
  std::map<std::string, Event> by_topic;
  // The topic and the line are made only for what is new, which in most cycles is nothing.
  const auto note = [&](std::string key, auto make_event, auto make_line) {
    if (auto known = told_.extract(key)) {
      told.insert(std::move(known));
    } else if (!told.contains(key)) {
      const Event fresh = make_event();
      auto& event = by_topic.try_emplace(fresh.topic, fresh).first->second;
      event.keys.push_back(std::move(key));
      if (event.lines.size() < burst) event.lines.push_back(make_line());
    }
  };
  const auto warn = [&](const Warning& warning) {
    note(
        warning.text,
        [&] {
          return Event{fmt::format("warning {} {}", warning.kind, warning.subject), log::Level::warning};
        },
        [&] { return warning.text; });
  };

  std::ranges::for_each(report.warnings, warn);
  for (const auto& [of, plan, entries] : report.decisions->groups) {
    const auto& group = *of;
    if (plan->visibility == Visibility::blind) {
      warn(Warning(Warning::Kind::group_blind,
                   "group {} is blind (R3): it asks for nothing new until the pool and a schedd answer",
                   group.name)
               .about(group.name));
    }
    for (const auto& entry : entries) {
      if (entry.reasons.empty() && !entry.permit) continue;
      const auto where = fmt::format("group {} at {}", group.name, entry.id().name);
      for (const auto& reason : entry.reasons) {
        if (reason.is_routine()) continue;
        note(
            fmt::format("{} {}", where, reason.name()),
            [&] { return Event{fmt::format("{} {}", group.name, reason.name())}; },
            [&] {
              return fmt::format("{}: {} {} ({}): {}. Try: {}", where, reason.rule(), reason.name(),
                                 reason.source, reason.detail, reason.remedy);
            });
      }
      if (entry.removal_sent() == Removal::no) continue;
      // A removal is no fault, and is told in the cycle that permits it.
      const auto level = to_string(entry.permitted());
      const auto line = fmt::format("{}: removal {} is permitted", where, level);
      note(
          line, [&] { return Event{.topic = fmt::format("{} {}", group.name, level), .can_wait = false}; },
          [&]() -> const std::string& { return line; });
    }
  }
  for (const auto& event : by_topic | std::views::values) log_event(event, told);
  told_ = std::move(told);
}

void EventLog::log_figures(const Status& report, bool recall) {
  std::size_t entries = 0;
  for (const auto& group : report.decisions->groups) entries += group.entries.size();
  const auto [idle, max, removing] = report.decisions->totals();
  const auto figures = fmt::format("entries={} idle_pilots={} removing={} gate={}", entries, idle, removing,
                                   report.gate_reasons.empty() ? "open" : "closed");
  if (figures != std::exchange(figures_, figures) || recall) log::info("cycle {}: {}", report.cycle, figures);
}

void EventLog::cycle(const Status& report) {
  now_ = report.now.instant;
  std::erase_if(allowance_whole_at_, [&](const auto& each) { return each.second <= now_; });
  const bool recall = recall_at_ && now_ >= *recall_at_;
  if (recall || !recall_at_) recall_at_ = now_ + recall_interval;

  catch_up_on_sources(report, recall);
  gate(report.gate_reasons);
  log_budgets(report);
  log_events(report);
  if (!report.follows) log_figures(report, recall);
}

}  // namespace glidepath::cycle
