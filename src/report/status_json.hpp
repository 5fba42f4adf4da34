#pragma once

#include <cstdint>
#include <string>

#include "cycle/status.hpp"
#include "report/observations.hpp"

namespace glidepath::report {

enum class Detail : std::uint8_t {
  full,
  brief,  // No entries and few warnings, so it stays small whatever the pool's size.
};

/// The form that `status --json` and `plan --json` print. docs/monitoring.md lists its fields.
std::string to_json(const cycle::Status& status, Detail detail = Detail::full,
                    const Observations& observed = {});

}  // namespace glidepath::report
