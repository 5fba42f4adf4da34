#pragma once

#include "migrate/compare/agreement.hpp"

/// What `compare` prints, for people or as JSON.
namespace glidepath::cli {

void print_comparison(const compare::Comparison& comparison, bool as_json);

/// One line for a round of `--watch`.
void print_round(const compare::Comparison& comparison, bool as_json);

void print_tally(const compare::AgreementOverTime& agreement, bool as_json);

}  // namespace glidepath::cli
