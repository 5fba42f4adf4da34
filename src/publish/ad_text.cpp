#include "publish/ad_text.hpp"

#include <boost/container_hash/hash.hpp>

namespace glidepath::publish {

std::string& AdText::append_to(std::string& text) const {
  for (const auto& lines : shared_lines) text += *lines;
  return text += own_lines;
}

Digest& Digest::add(std::string_view text) {
  boost::hash_combine(value_, std::hash<std::string_view>{}(text));
  return *this;
}

Digest& Digest::add(const Digest& part) {
  boost::hash_combine(value_, part.value_);
  return *this;
}

Digest& Digest::add(const Ad& ad) {
  for (const auto& [name, value] : ad) add(name).add(value.literal());
  return *this;
}

Result<> append_attribute(std::string& text, std::string_view prefix, std::string_view name,
                          const Value& value) {
  // Dots and dashes are for GlideinEncParam<entry>.idtoken, which arrives intact if written bare.
  if (!is_name(name, "_.-") || (prefix.empty() && !is_name(name.substr(0, 1), "_")))
    return fail("'{}' is not an attribute name", name);
  const auto literal = value.literal();
  const bool plain = is_plain_text(literal);
  if (!value.string() && (!plain || trim(literal).empty())) return fail("{} has no usable value", name);
  text.append(prefix).append(name).append(" = ");
  (plain ? text.append(literal) : text.append(printable(literal))).push_back('\n');
  return {};
}

void append_attributes(std::string& text, std::string_view prefix, const Ad& attributes) {
  for (const auto& [name, value] : attributes) std::ignore = append_attribute(text, prefix, name, value);
}

Result<std::string> lines_of(const Ad& attributes) {
  std::string text;
  for (const auto& [name, value] : attributes) {
    if (auto appended = append_attribute(text, "", name, value); !appended)
      return std::unexpected(appended.error());
  }
  return text;
}

}  // namespace glidepath::publish
