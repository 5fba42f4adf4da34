#pragma once

#include "base/json.hpp"
#include "report/accounting/usage.hpp"

namespace glidepath::accounting {

Json stored_usage(const Usage& usage);

/// Of a period of so many seconds. Throws at what it does not expect.
Usage usage_from(const Json& json, Count seconds);

}  // namespace glidepath::accounting
