#pragma once

#include <string>
#include <string_view>

/// Parts of constraints that a daemon can put to a stranger's ad without evaluating anything in it.
namespace glidepath::condor {

/// Any text, as a string that can stand anywhere in a constraint.
std::string string_constant(std::string_view text);

/// The attribute is written as exactly this string, which must have no quote or backslash.
std::string is_written_as(std::string_view attribute, std::string_view text);

/// The attribute is absent, or a number, a truth value or a string of moderate length.
std::string is_simple(std::string_view attribute);

/// Goes first in a constraint, so that the rest is put to no other sender's ads.
std::string is_from(std::string_view identity);

}  // namespace glidepath::condor
