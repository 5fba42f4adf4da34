#pragma once

#include <memory>
#include <string>

#include "classad/value.hpp"
#include "util/result.hpp"

namespace glidepath::wire {

/// An ad that is ready to send. Thousands of them have most of their lines in common.
struct Advert {
  std::string name;
  std::string own_lines;
  std::shared_ptr<const std::string> shared_lines = std::make_shared<std::string>();
};

/// The ad as condor_advertise reads it, ending in a blank line.
///
/// The old syntax cannot escape a line break or a stray byte, and a Factory's Python cannot decode
/// one. So each becomes a visible escape such as `\x0a`, and whatever went in as text stays text.
/// Fails on a name that is not one, and on an ad without MyType or Name, which a collector would
/// drop together with every ad that follows it.
Result<std::string> to_text(const Ad& ad);

/// The lines alone, for a part of an ad.
Result<std::string> lines_of(const Ad& attributes);

/// One line of an ad. `prefix` must be our own, and begins the attribute's name.
Result<> append_attribute(std::string& text, std::string_view prefix, std::string_view name,
                          const Value& value);

/// A line for each, leaving out any that cannot be written. For figures that only inform.
void append_attributes(std::string& text, std::string_view prefix, const Ad& attributes);

}  // namespace glidepath::wire
