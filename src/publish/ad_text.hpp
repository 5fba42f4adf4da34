#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/classad/value.hpp"
#include "base/result.hpp"

namespace glidepath::publish {

struct AdVersion {
  std::string name;
  std::uint64_t digest = 0;  // Of all that the ad says, before encryption.
};

/// An ad that is ready to send. It may have no lines if the collector already holds this version.
struct AdText {
  AdVersion version;
  std::vector<std::shared_ptr<const std::string>> shared_lines{};
  std::string own_lines{};

  std::string& append_to(std::string& text) const;
};

/// Tells one version of an ad from the next.
class Digest {
 public:
  Digest& add(std::string_view text);
  Digest& add(const Ad& ad);
  Digest& add(const Digest& part);

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::size_t value_ = 0;
};

/// An ad, or a part of one, as condor_advertise reads it. Fails on a name that is not one.
///
/// The old syntax cannot escape a line break or a stray byte, and a Factory's Python cannot decode
/// one. So each becomes a visible escape such as `\x0a`, and whatever went in as text stays text.
Result<std::string> lines_of(const Ad& attributes);

/// One line of an ad. `prefix` must be our own, and begins the attribute's name.
Result<> append_attribute(std::string& text, std::string_view prefix, std::string_view name,
                          const Value& value);

/// A line for each, leaving out any that cannot be written. For figures that only inform.
void append_attributes(std::string& text, std::string_view prefix, const Ad& attributes);

}  // namespace glidepath::publish
