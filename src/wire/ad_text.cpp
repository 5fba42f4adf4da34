#include "wire/ad_text.hpp"

namespace glidepath::wire {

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

Result<> append_ad(std::string& text, const Ad& ad) {
  if (ad["MyType"].string().value_or("").empty() || ad["Name"].string().value_or("").empty())
    return fail("an ad lacks MyType or Name");
  for (const auto& [name, value] : ad) {
    if (auto appended = append_attribute(text, "", name, value); !appended) return appended;
  }
  text += '\n';
  return {};
}

Result<std::string> to_text(const Ad& ad) {
  std::string text;
  return append_ad(text, ad).transform([&] { return std::move(text); });
}

}  // namespace glidepath::wire
