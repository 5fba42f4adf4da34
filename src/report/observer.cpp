#include "report/observer.hpp"

#include "base/log.hpp"
#include "report/build_report.hpp"
#include "report/last_answer.hpp"

namespace glidepath::report {
namespace {

using monitor::ChartHistory;

/// The larger the problems and the history grow, the less often they are written.
constexpr std::size_t bytes_saved_per_second = 4096;

auto with_queues_of(const cycle::CycleInput& input, std::map<std::string, Observations::LastQueue> queues) {
  constexpr UnixTime kept_for = 24 * 3600;
  const auto now = input.now.unix_time;
  std::erase_if(queues, [&](const auto& each) { return now - each.second.time > kept_for; });
  for (const auto& [schedd, queue] : input.snapshot.queues) {
    if (queue) queues[schedd] = {queue, now};
  }
  return queues;
}

}  // namespace

void Observer::note_status(const cycle::Status& status) {
  if (!restored_) return;
  // Outside the lock, which the supervisor takes too.
  const bool is_new_cycle = std::exchange(charted_cycle_, status.cycle) != status.cycle && status.decisions;
  const bool has_changed = std::exchange(charted_, status.decisions).lock() != status.decisions;
  const auto report = is_new_cycle || has_changed ? group_figures(status) : StatusReport{};
  const std::scoped_lock lock(mutex_);
  history_.add_gate(status.now.unix_time, status.gate_reasons);
  if (is_new_cycle) {
    history_.add_cycle(report);
  } else if (has_changed) {
    history_.correct_last_cycle(report);
  }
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

void Observer::work(const std::stop_token& stopping) {
  restore();
  bool has_observed = false;
  while (const auto cycle = waiting_.take(stopping).value_or(nullptr)) {
    if (stopping.stop_requested()) break;
    has_observed = true;
    try {
      observe(*cycle);
    } catch (const std::exception& error) {
      log::warning("cycle {} is missing from the site problems and the accounting: {}", cycle->number,
                   error.what());
    }
  }
  if (has_observed) save_problems_and_history();
}

void Observer::restore() {
  ChartHistory history;
  // A file that cannot be read is logged when its next save is refused.
  std::ignore =
      problems_file_.load([&](const Json& json) { tracker_ = health::ProblemTracker::from_json(json); });
  std::ignore = history_file_.load([&](const Json& json) { history = ChartHistory::from_json(json); });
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
  const auto pool = pool_use(input.snapshot, *input.setup.config);
  tracker_.update(input, *decisions, pool);
  auto hours = meter_.advance(input, *decisions);
  for (auto& [hour, waits] : wait_meter_.advance(input, *decisions))
    hours[hour].sites.waits = std::move(waits);

  const auto before = observations();
  Observations latest{tracker_.problems(), {}, meter_.total(), meter_.unknown_seconds()};
  latest.usage.waits = wait_meter_.total();
  latest.unknown_wait_seconds = wait_meter_.unknown_seconds();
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
  latest.last_queues = with_queues_of(input, before->last_queues);
  problem_log_.update(latest.problems, now);
  publish(std::move(latest));

  log_saving("the entries' sites", usage_store_.save_sites(meter_.sites()));
  for (const auto& [hour, usage] : hours) log_saving("the accounting", usage_store_.add(hour, usage));
  if (Now::from_system().instant >= next_save_) save_problems_and_history();
}

void Observer::save_problems_and_history() {
  std::size_t bytes = 0;
  const auto count = [&](std::size_t size) { bytes += size; };
  log_saving("the sites' problems", problems_file_.save(tracker_.to_json()).transform(count));
  log_saving("the history", history_file_.save(history().to_json()).transform(count));
  next_save_ = Now::from_system().instant + Seconds{bytes / bytes_saved_per_second};
}

void Observer::log_saving(std::string_view what, const Result<>& outcome) {
  if (!outcome && unsaved_.insert(what).second) log::warning("cannot save {}: {}", what, outcome.error());
  if (outcome && unsaved_.erase(what) > 0) log::info("saving {} works again", what);
}

}  // namespace glidepath::report
