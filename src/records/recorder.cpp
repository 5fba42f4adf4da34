#include "records/recorder.hpp"

#include <malloc.h>

#include "base/log.hpp"

namespace glidepath::records {
namespace {

std::vector<std::string> removals_in(const Decisions& decisions) {
  std::vector<std::string> removals;
  for (const auto& [group, plan, entries] : decisions.groups) {
    for (const auto& entry : entries) {
      if (entry.removal_sent() != Removal::no)
        removals.push_back(
            fmt::format("{} {} {}", group->name, entry.id().name, to_string(entry.permitted())));
    }
  }
  return removals;
}

}  // namespace

void Recorder::take(cycle::CyclePtr cycle) {
  if (cycle->decisions->config->records_megabytes != 0) waiting_.put(std::move(cycle));
}

void Recorder::work(const std::stop_token& stopping) {
  while (const auto cycle = waiting_.take(stopping).value_or(nullptr)) {
    const auto written = write(*cycle);
    if (!written && !failing_) log::warning("cannot record cycle {}: {}", cycle->number, written.error());
    if (written && failing_) log::info("cycles are recorded again");
    failing_ = !written;
  }
}

Result<> Recorder::write(const cycle::Cycle& cycle) {
  const auto& config = *cycle.decisions->config;
  if (!store_) {
    auto opened = RecordStore::open(config.state_dir);
    if (!opened) return std::unexpected(opened.error());
    store_ = *std::move(opened);
  }
  // A record's buffer is mapped anew, on top of whatever heap the cycle before has just freed.
  ::malloc_trim(0);
  try {
    auto summary = summary_of(cycle);
    summary.change = change_in(cycle, summary);
    return store_->add(
        encode(summary, cycle), !summary.change.empty(),
        static_cast<std::uintmax_t>(std::min<Count>(config.records_megabytes, 1 << 30)) * 1'000'000);
  } catch (const std::exception& error) {
    return fail("{}", error.what());
  }
}

std::string Recorder::change_in(const cycle::Cycle& cycle, const Summary& summary) {
  const auto closed_by = std::exchange(closed_by_, summary.closed_by);
  const auto removals = std::exchange(removals_, removals_in(*cycle.decisions));
  if (!closed_by) return "start";
  if (*closed_by == summary.closed_by) return removals == removals_ ? "" : "removals changed";
  if (summary.closed_by.empty()) return "gate opened";
  return closed_by->empty() ? "gate closed" : "gate's reasons changed";
}

}  // namespace glidepath::records
