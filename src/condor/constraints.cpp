#include "condor/constraints.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace glidepath::condor {

std::string is_written_as(std::string_view attribute, std::string_view text) {
  return fmt::format(R"(unparse({}) =?= "\"{}\"")", attribute, text);
}

std::string begins_with(std::string_view attribute, std::string_view text) {
  return fmt::format(R"(substr(unparse({}), 1, {}) =?= "{}")", attribute, text.size(), text);
}

std::string is_simple(std::string_view attribute) {
  return fmt::format(
      R"x(regexp("\A{}(?:\x22[^\x22]{{0,16000}}\x22|-?\d++(?:\.\d++(?:E[-+]\d++)?)?|true|false|undefined|)\z", unparse({})))x",
      hides_no_call, attribute);
}

std::string is_like_any(std::string_view attribute, std::span<const std::string_view> texts) {
  std::string members;
  for (const auto text : texts) {
    members += members.empty() ? "_" : ";_";
    std::ranges::copy_if(text, std::back_inserter(members), [](char c) { return is_name({&c, 1}, ""); });
    members += "=1";
  }
  return fmt::format(R"([{}][strcat("_",replaceAll("[^A-Za-z0-9]+",substr(unparse({}),0,1000),""))] =?= 1)",
                     members, attribute);
}

std::string is_from(std::string_view identity) {
  return fmt::format(R"(AuthenticatedIdentity =?= "{}")", identity);
}

}  // namespace glidepath::condor
