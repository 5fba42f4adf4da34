#pragma once

#include <string>
#include <string_view>

/// What must be learnt from ClassAd text without parsing it.
namespace glidepath::library {

/// Whether libclassad, which recurses without a limit, could run out of stack while parsing it.
bool is_too_deep(std::string_view text);

/// The length of the quoted text, the comment, the name with all its scopes, or the one character that
/// starts `text`.
std::size_t token_length(std::string_view text);

/// With `=?=` and `=!=`, as people write them and condor_q prints them. libclassad prints `is` and `isnt`.
std::string as_usually_written(std::string_view text);

}  // namespace glidepath::library
