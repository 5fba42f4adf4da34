#pragma once

#include <functional>

#include "cli/plan/diff.hpp"
#include "records/record_store.hpp"

/// Puts a file to the cycles that were recorded, one at a time.
namespace glidepath::cli {

struct RecordedQuestion {
  config::ConfigPtr running, planned;
  UnixTime from, until;
  std::vector<RequestChange> changes_now{};  // They say which requests the file's credentials allow.
  Duration budget = Seconds{30};             // If all records would take longer, it takes a sample.
  std::function<Instant()> clock = std::chrono::steady_clock::now;
};

RecordedCycles compare_with_records(const records::RecordStore& store, const RecordedQuestion& question);

}  // namespace glidepath::cli
