#include "model/plan.hpp"

namespace glidepath {

std::string_view TriggeredLimit::name() const {
  const bool idle = counts == Counts::idle;
  const auto of_curb = [&]() -> std::string_view {
    switch (scope) {
      case Scope::entry: return idle ? "CurbIdleGlideinsPerEntry" : "CurbTotalGlideinsPerEntry";
      case Scope::group: return idle ? "CurbIdleGlideinsPerGroup" : "CurbTotalGlideinsPerGroup";
      case Scope::frontend: return idle ? "CurbIdleGlideinsPerFrontend" : "CurbTotalGlideinsPerFrontend";
      case Scope::global: return idle ? "CurbIdleGlideinsGlobal" : "CurbTotalGlideinsGlobal";
    }
    std::unreachable();
  }();
  return effect == Effect::curb ? of_curb : of_curb.substr(std::string_view("Curb").size());
}

}  // namespace glidepath
