#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "service/cycle.hpp"

/// Cycles as they are kept on disk: a line of JSON that sums one up, then the rest, compressed.
namespace glidepath::records {

constexpr Count format = 1;

/// What was decided for one group at one entry.
struct Outcome {
  EntryId entry;
  Count idle = 0;
  Count max = 0;
  Removal proposed = Removal::no;
  Removal permitted = Removal::no;
  Count margin = 0;
  std::vector<std::string> reasons;

  bool operator==(const Outcome&) const = default;
};

/// In the order of the groups.
using Outcomes = std::vector<std::vector<Outcome>>;
Outcomes outcomes_of(const wire::Decisions& decisions);

struct Summary {
  std::string version;  // Of the program that decided.
  UnixTime time = 0;
  Count cycle = 0;
  std::vector<std::string> closed_by;  // The gate's reasons.
  Count idle_pilots = 0;
  Count removing = 0;
  std::string change;  // Since the cycle before. Empty if neither the gate nor a removal changed.
};
Summary summary_of(const service::Cycle& cycle);

struct Record {
  Summary summary;
  service::Cycle cycle;  // With no decisions: `replay` makes them again.
  Outcomes outcomes;
};

/// Of the configuration and the entries' ads it keeps only what the planner and the gate read, so no
/// credential or pilot attr is in it.
std::string encode(const Summary& summary, const service::Cycle& cycle);

Result<Summary> decode_summary(std::string_view bytes);
Result<Record> decode(std::string_view bytes);

/// Runs the planner and the gate on the cycle's inputs.
wire::DecisionsPtr replay(const service::Cycle& cycle);

/// One line for each request that differs.
std::vector<std::string> differences(const Record& record, const wire::Decisions& replayed);

}  // namespace glidepath::records
