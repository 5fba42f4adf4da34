#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "base/validity.hpp"

/// JSON Web Tokens. Only whoever accepts one can check its signature, so nothing here does.
namespace glidepath {

/// What a token says of itself. Nothing if the text is not one.
std::optional<Validity> validity_of(std::string_view token);

/// The one token in a file's text, past a byte-order mark and `#` lines. Or else why there is none.
Result<std::string> token_in(std::string_view bytes);

/// Its `sub` claim, if that is text.
std::optional<std::string> subject_of(std::string_view token);

/// The wildcard of the SciTokens profile, or of WLCG's.
bool is_wildcard_audience(std::string_view audience);

/// Whether the token names no audience, or a wildcard.
bool is_for_any_audience(std::string_view token);

using JwtFields = std::initializer_list<std::pair<const char*, std::variant<std::string, UnixTime>>>;

/// The part of a token that its signature covers, with the fields in the order given.
std::string unsigned_token(JwtFields header, JwtFields claims);

}  // namespace glidepath
