#pragma once

#include <span>
#include <string>
#include <string_view>

/// Parts of constraints that a daemon can put to a stranger's ad without evaluating anything in it.
namespace glidepath::condor {

/// Begins a pattern for the text of constants. With `(`, `)` and a dot in that order, what `unparse` prints
/// as a string may be a call of a function whose name begins with a quote.
constexpr std::string_view hides_no_call = R"((?![^(]*+\([^)]*+\)[^.]*+\.))";

/// Through `unparse`, since a job's owner can make JobStatus an expression.
constexpr const char* is_idle = R"(unparse(JobStatus) == "1")";

/// The attribute is written as exactly this string, which must have no quote or backslash.
std::string is_written_as(std::string_view attribute, std::string_view text);

/// The same for a string that begins so.
std::string begins_with(std::string_view attribute, std::string_view text);

/// The attribute is absent, or a number, a truth value or a string of moderate length.
std::string is_simple(std::string_view attribute);

/// The attribute's text has the same letters and digits as one of `texts`. It is one lookup, however many
/// they are.
std::string is_like_any(std::string_view attribute, std::span<const std::string_view> texts);

/// Goes first in a constraint, so that the rest is put to no other sender's ads.
std::string is_from(std::string_view identity);

}  // namespace glidepath::condor
