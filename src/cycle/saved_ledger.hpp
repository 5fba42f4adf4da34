#pragma once

#include <string>
#include <string_view>

#include "model/ledger.hpp"

/// ledger.json. docs/internals/architecture.md describes it.
namespace glidepath::cycle {

std::string encode(const Ledger& ledger);
Result<Ledger> decode_ledger(std::string_view text);

}  // namespace glidepath::cycle
