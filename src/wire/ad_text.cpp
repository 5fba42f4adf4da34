#include "wire/ad_text.hpp"

namespace glidepath::wire {

Result<std::string> to_text(const Ad& ad) {
  if (ad.text("MyType").empty() || ad.text("Name").empty()) return fail("an ad lacks MyType or Name");
  std::string text;
  for (const auto& [name, value] : ad) {
    // Dots and dashes are for GlideinEncParam<entry>.idtoken, which arrives intact if written bare.
    if (!is_name(name, "_.-") || !is_name(name.substr(0, 1), "_"))
      return fail("'{}' is not an attribute name", name);
    const auto literal = value.literal();
    if (!value.string() && (trim(literal).empty() || !is_plain_text(literal)))
      return fail("{} has no usable value", name);
    text.append(name).append(" = ").append(printable(literal)).push_back('\n');
  }
  return text += '\n';
}

}  // namespace glidepath::wire
