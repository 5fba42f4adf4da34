#pragma once

#include <string>
#include <string_view>

#include "migrate/import/yaml.hpp"

/// The text of ClassAd and Python expressions, rearranged with no change to their meaning.
namespace glidepath::importer {

/// On one line with single blanks, and with no brackets around the whole.
std::string tidied(std::string_view expression);

/// What is wrong with its brackets or quotes, if anything is.
std::string imbalance(std::string_view expression);

/// `a && b`, where an empty one stands for true.
std::string both(const std::string& a, const std::string& b);

/// `a || b`
std::string either(const std::string& a, const std::string& b);

/// A clause to a line if it is long. With `indented`, long clauses are broken too, and keep their line
/// breaks.
yaml::Node laid_out(const std::string& expression, bool indented);

/// In lines that fit a comment.
std::string wrapped(std::string_view words);

}  // namespace glidepath::importer
