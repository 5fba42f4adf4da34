#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/classad/value.hpp"

/// Python expressions, as a GlideinWMS Frontend's `match_expr` holds them.
namespace glidepath::python {

/// Text that is not Python, or Python that has no translation.
struct Untranslatable : std::runtime_error {
  using runtime_error::runtime_error;
  std::string_view source;  // The smallest part that is to blame, once that is known.
};

struct Token {
  enum class Type : std::uint8_t { name, literal, symbol, end };
  Type type;
  std::string_view source;
  Value value{};
};

/// Ends with a token of type `end`.
std::vector<Token> tokenize(std::string_view source);

struct Node {
  enum class Type : std::uint8_t {
    literal,        // None is the undefined value.
    name,           // word
    attribute,      // parts[0].word
    call,           // parts[0](parts[1], ...)
    keyword,        // word=parts[0], among a call's arguments
    subscript,      // parts[0][parts[1]]
    slice,          // parts[0][parts[1]:parts[2]], with None for a bound that is left out
    binary,         // parts[0] word parts[1]. A sign becomes 0 - x, or 0 + x.
    comparison,     // Likewise. A chain becomes several, joined by `and`.
    both,           // parts[0] and parts[1]
    either,         // parts[0] or parts[1]
    negation,       // not parts[0]
    conditional,    // parts[1] if parts[0] else parts[2]
    display,        // word is list, tuple, set or dict, whose keys and values alternate
    comprehension,  // word is list, set or generator: parts[0] for parts[1] in parts[2] if parts[3] ...
  };
  Type type;
  std::string_view source;
  std::string word{};
  Value value{};
  std::vector<Node> parts{};
  std::size_t depth = 1;
  std::size_t size = 1;

  [[nodiscard]] bool is_name(std::string_view name) const { return type == Type::name && word == name; }
};

/// The nodes point into `source`. Throws Untranslatable.
Node parse(std::string_view source);

}  // namespace glidepath::python
