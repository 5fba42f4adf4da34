#pragma once

#include "base/classad/expression.hpp"

namespace glidepath::config {

/// The entry's attributes that `match` reads with no provision for their absence. Provision is a default
/// (`entry.X ?: 0`), `=?=` or `=!=`, or a test that chooses another way (`isUndefined(entry.X) || ...`).
AttributeNames needed_of_entries(const Expression& match);

/// The same for the attributes of a job, as `match` and as `jobs` read them.
AttributeNames needed_to_match(const Expression& match);
AttributeNames needed_to_select(const Expression& jobs);

}  // namespace glidepath::config
