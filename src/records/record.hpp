#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cycle/cycle.hpp"

/// Cycles as they are kept on disk: a line of JSON that sums one up, then the rest, compressed.
namespace glidepath::records {

constexpr Count format = 2;

/// What was decided for one group at one entry.
struct RecordedRequest {
  EntryId entry;
  Count idle = 0;
  Count max = 0;
  Removal proposed = Removal::no;
  Removal permitted = Removal::no;
  Count margin = 0;
  std::vector<std::string> reasons;

  bool operator==(const RecordedRequest&) const = default;
};

/// In the order of the groups.
using RecordedRequests = std::vector<std::vector<RecordedRequest>>;
RecordedRequests outcomes_of(const Decisions& decisions);

struct Summary {
  Count format = records::format;
  std::string version;  // Of the program that decided.
  UnixTime time = 0;
  Count cycle = 0;
  std::vector<std::string> closed_by;  // The gate's reasons.
  Count idle_pilots = 0;
  Count removing = 0;
  std::string change;  // Since the cycle before. Empty if neither the gate nor a removal changed.

  [[nodiscard]] bool is_closed_by(const SourceId& source) const;
};
Summary summary_of(const cycle::Cycle& cycle);

struct Record {
  Summary summary;
  cycle::Cycle cycle;  // With no decisions: `replay` makes them again.
  RecordedRequests outcomes;
};

/// Of the configuration and the entries' ads it keeps only what the planner and the gate read, so no
/// credential or pilot attr is in it.
std::string encode(const Summary& summary, const cycle::Cycle& cycle);

/// Those of these attributes of an entry that a record made under `config` does not keep.
AttributeNames left_out_of_entries(const config::Config& config, AttributeNames names);

Result<Summary> decode_summary(std::string_view bytes);
Result<Record> decode(std::string_view bytes);

/// Runs the planner and the gate on the cycle's inputs.
DecisionsPtr replay(const cycle::Cycle& cycle);

/// One line for each request that differs. It says so where the reason is a rule newer than the record.
std::vector<std::string> differences(const Record& record, const Decisions& replayed);

/// Whether every difference has that reason.
bool newer_rules_explain(const Record& record, const Decisions& replayed);

}  // namespace glidepath::records
