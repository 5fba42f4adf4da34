#include "report/observer.hpp"

#include "base/log.hpp"
#include "report/last_answer.hpp"
#include "report/stored_json.hpp"

namespace glidepath::report {
namespace {

using monitor::ChartHistory;

constexpr std::string_view problems_file = "problems.json";
constexpr std::string_view history_file = "history.json";

/// The larger those two grow, the less often they are written.
constexpr std::size_t bytes_saved_per_second = 4096;

}  // namespace

void Observer::take(cycle::CyclePtr cycle) {
  constexpr std::size_t most_waiting = 2;  // Each holds a whole pool in memory.
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() == most_waiting) waiting_.pop_front();
  waiting_.push_back(std::move(cycle));
  arrival_.notify_one();
}

void Observer::note_status(const cycle::Status& status) {
  const std::scoped_lock lock(mutex_);
  if (!restored_) return;
  history_.add_gate(status.now.unix_time, status.gate_reasons);
  if (std::exchange(charted_cycle_, status.cycle) != status.cycle && status.decisions)
    history_.add_cycle(status);
}

void Observer::note_reload(std::optional<std::string> error) {
  const std::scoped_lock lock(mutex_);
  const auto changed = std::make_shared<Observations>(*observations_);
  changed->reload_error = std::move(error);
  observations_ = changed;
}

void Observer::publish(Observations latest) {
  const std::scoped_lock lock(mutex_);
  latest.reload_error = observations_->reload_error;
  observations_ = std::make_shared<Observations>(std::move(latest));
}

ObservationsPtr Observer::observations() const {
  const std::scoped_lock lock(mutex_);
  return observations_;
}

ChartHistory Observer::history() const {
  const std::scoped_lock lock(mutex_);
  return history_;
}

cycle::CyclePtr Observer::next_cycle(const std::stop_token& stopping) {
  std::unique_lock lock(mutex_);
  arrival_.wait(lock, stopping, [&] { return !waiting_.empty(); });
  if (stopping.stop_requested()) return nullptr;
  auto cycle = std::move(waiting_.front());
  waiting_.pop_front();
  return cycle;
}

void Observer::work(const std::stop_token& stopping) {
  restore();
  bool has_news = false;
  while (const auto cycle = next_cycle(stopping)) {
    has_news = true;
    try {
      observe(*cycle);
    } catch (const std::exception& error) {
      log::warning("cycle {} is missing from the site problems and the accounting: {}", cycle->number,
                   error.what());
    }
  }
  if (has_news) std::ignore = save_problems_and_history();
}

void Observer::restore() {
  const auto load = [&](std::string_view file, Count format, const std::function<void(const Json&)>& use) {
    if (const auto loaded = load_json(state_dir_ / file, format, use); !loaded)
      log::warning("{}; it starts anew", loaded.error());
  };
  ChartHistory history;
  load(problems_file, health::ProblemTracker::format,
       [&](const Json& json) { tracker_ = health::ProblemTracker::from_json(json); });
  load(history_file, ChartHistory::format,
       [&](const Json& json) { history = ChartHistory::from_json(json); });
  meter_ = accounting::Meter(usage_store_.load_sites());

  publish({tracker_.problems(), {}, {}});
  const std::scoped_lock lock(mutex_);
  history_ = std::move(history);
  restored_ = true;
}

void Observer::observe(const cycle::Cycle& cycle) {
  const auto& input = *cycle.input;
  const auto now = input.now.unix_time;
  const auto& decisions = cycle.decisions;
  const auto pool = pool_use(input.snapshot, *input.setup.config, now);
  tracker_.update(input, *decisions, pool);
  const auto hours = meter_.advance(input, pool);

  const auto before = observations();
  Observations latest{tracker_.problems(), {}, meter_.total(), meter_.unknown_seconds()};
  for (const auto& factory : input.setup.config->factories) {
    if (input.snapshot.factories.contains(factory.collector)) {
      latest.last_answers[factory.collector] = {decisions, now};
    } else if (const auto old = before->last_answers.find(factory.collector);
               old != before->last_answers.end()) {
      latest.last_answers.insert(*old);
    } else if (looked_up_.insert(factory.collector).second) {
      if (auto recorded = last_recorded_answer(state_dir_, factory.collector))
        latest.last_answers[factory.collector] = *std::move(recorded);
    }
  }
  problem_log_.update(latest.problems, now);
  publish(std::move(latest));

  const auto saved = save(hours);
  if (!saved && !failing_) log::warning("cannot save the accounting or the history: {}", saved.error());
  if (saved && failing_) log::info("the accounting and the history are saved again");
  failing_ = !saved;
}

Result<> Observer::save(const std::map<UnixTime, accounting::Usage>& hours) {
  auto outcome = usage_store_.save_sites(meter_.sites());
  for (const auto& [hour, usage] : hours) {
    if (const auto added = usage_store_.add(hour, usage); !added) outcome = added;
  }
  return outcome && Now::from_system().instant >= next_save_ ? save_problems_and_history() : outcome;
}

Result<> Observer::save_problems_and_history() {
  const auto problems =
      save_json(state_dir_ / problems_file, health::ProblemTracker::format, tracker_.to_json());
  if (!problems) return std::unexpected(problems.error());
  return save_json(state_dir_ / history_file, ChartHistory::format, history().to_json())
      .transform([&](std::size_t size) {
        next_save_ = Now::from_system().instant + Seconds{(*problems + size) / bytes_saved_per_second};
      });
}

}  // namespace glidepath::report
