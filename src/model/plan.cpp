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

std::string_view TriggeredLimit::key() const {
  const bool idle = counts == Counts::idle;
  switch (scope) {
    case Scope::entry: return idle ? "idle_vms_per_entry" : "running_glideins_per_entry";
    case Scope::group: return idle ? "the group's idle_vms_total" : "the group's running_glideins_total";
    case Scope::frontend: return idle ? "idle_vms_total" : "running_glideins_total";
    case Scope::global: return idle ? "idle_vms_total_global" : "running_glideins_total_global";
  }
  std::unreachable();
}

}  // namespace glidepath
