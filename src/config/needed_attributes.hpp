#pragma once

#include "base/classad/expression.hpp"

namespace glidepath::config {

/// The entry's attributes that `match` reads with no provision for their absence. Provision is a default
/// (`entry.X ?: 0`), `=?=` or `=!=`, or a test that chooses another way (`isUndefined(entry.X) || ...`).
AttributeNames needed_of_entries(const Expression& match);

/// The same for the attributes of a job, in either of a group's expressions.
AttributeNames needed_of_jobs(const Expression& jobs, const Expression& match);

}  // namespace glidepath::config
