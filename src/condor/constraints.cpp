#include "condor/constraints.hpp"

#include <fmt/format.h>

namespace glidepath::condor {

std::string is_written_as(std::string_view attribute, std::string_view text) {
  return fmt::format(R"(unparse({}) =?= "\"{}\"")", attribute, text);
}

std::string is_simple(std::string_view attribute) {
  return fmt::format(
      R"x(regexp("\A{}(?:\x22[^\x22]{{0,16000}}\x22|-?\d++(?:\.\d++(?:E[-+]\d++)?)?|true|false|undefined|)\z", unparse({})))x",
      hides_no_call, attribute);
}

std::string is_from(std::string_view identity) {
  return fmt::format(R"(AuthenticatedIdentity =?= "{}")", identity);
}

}  // namespace glidepath::condor
