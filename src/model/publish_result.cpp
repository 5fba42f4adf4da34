#include "model/publish_result.hpp"

#include <limits>

namespace glidepath {
namespace {

UnixTime end_of(const Result<Validity>& validity) {
  using Limits = std::numeric_limits<UnixTime>;
  return validity ? validity->expires.value_or(Limits::max()) : Limits::min();
}

}  // namespace

void Expiries::add(std::string_view kind, const std::string& name, const Result<Validity>& validity) {
  auto& kept = all_.try_emplace({std::string(kind), name}, validity).first->second;
  if (end_of(validity) < end_of(kept)) kept = validity;
}

}  // namespace glidepath
