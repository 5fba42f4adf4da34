#pragma once

#include <string>
#include <vector>

#include "model/decision.hpp"
#include "model/operator_orders.hpp"

namespace glidepath::report {

/// Something that shapes a request, in an operator's words.
struct Note {
  std::string_view name;
  std::string detail;
};

/// Downtimes, drains, limits, curbs, and attributes that the entry lacks.
std::vector<Note> notes_on(const EntryPlan& plan, const std::string& group, const Orders& orders,
                           UnixTime now);

}  // namespace glidepath::report
