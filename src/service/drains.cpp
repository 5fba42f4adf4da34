#include "service/drains.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::service {

bool is_finished(const demand::Drain& drain, const Report& report, const demand::Sight& sight) {
  bool any = false;
  for (const auto& [group, plan] :
       std::views::zip(report.decisions->config->groups, report.decisions->plans)) {
    if (!drain.scope.group.empty() && drain.scope.group != group.name) continue;
    const auto answers = [&](const std::string& collector) { return sight.factories.contains(collector); };
    if (plan->view != demand::View::full || !std::ranges::all_of(group.factories, answers)) return false;

    for (const auto& each : plan->entries) {
      const auto& id = each.entry->id;
      if (!drain.scope.covers(group.name, id)) continue;
      const auto receipt = report.receipts.find(id.collector);
      const bool never_asked =
          receipt != report.receipts.end() && receipt->second->omissions.contains({group.name, id.name});
      const auto& dealings = sight.factories.at(id.collector)->dealings_of(group.client_name, id.name);
      const bool heard =
          dealings.standing_max == 0 && dealings.statistics["RequestedMaxGlideins"].number().value_or(0) == 0;
      const bool gone = each.pilots ? each.pilots->idle + each.pilots->running == 0 : never_asked;
      if (!heard || !gone || each.evidence->slots.total > 0) return false;
      any = true;
    }
  }
  return any;
}

}  // namespace glidepath::service
