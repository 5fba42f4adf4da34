#include "condor/constraints.hpp"

#include <fmt/format.h>

#include "base/classad/value.hpp"

namespace glidepath::condor {

std::string string_constant(std::string_view text) {
  // In the tools' syntax a last backslash would escape the closing quote.
  if (text.ends_with('\\')) return fmt::format("substr({}, 0, -1)", Value(std::string(text) + ' ').literal());
  return Value(std::string(text)).literal();
}

std::string is_written_as(std::string_view attribute, std::string_view text) {
  return fmt::format(R"(unparse({}) =?= "\"{}\"")", attribute, text);
}

std::string is_simple(std::string_view attribute) {
  return fmt::format(
      R"x(regexp("^(\"[^\"]{{0,16000}}\"|[-+.0-9E]{{0,40}}|true|false|undefined)$", unparse({})))x",
      attribute);
}

std::string is_from(std::string_view identity) {
  return fmt::format(R"(AuthenticatedIdentity =?= "{}")", identity);
}

}  // namespace glidepath::condor
