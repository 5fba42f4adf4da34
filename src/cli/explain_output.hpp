#pragma once

#include "report/explain/explanation.hpp"

namespace glidepath::cli {

/// With `each_entry`, a line for each entry in place of one for each reason. `moment` says which cycle it
/// was.
void print_answer(const explain::Answer& answer, std::string_view moment, bool each_entry);

}  // namespace glidepath::cli
