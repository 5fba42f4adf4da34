#include "demand/factory_limits.hpp"

#include <algorithm>

namespace glidepath::demand {
namespace {

double number_in(const Ad& entry, std::string_view name, double absent) {
  const auto& value = entry[name];
  return quantity(value.string() ? Value::from_literal(trim(*value.string())) : value).value_or(absent);
}

/// A Factory limits each security class of a frontend, by default or in a list such as `vo:class=100,...`.
double limit_of_our_classes(const Ad& entry, const config::Group& group, std::string_view of_what) {
  const auto usual =
      number_in(entry, std::string("GlideinConfigDefaultPerFrontendMax").append(of_what), unknown_amount);
  const auto listed = entry[std::string("GlideinConfigPerFrontendMax").append(of_what)].string().value_or("");
  std::map<std::string_view, double> by_class;
  for (const auto& credential : group.credentials) {
    if (!credential.security_class.empty()) by_class[credential.security_class] = usual;
  }
  double limit = by_class.empty() ? usual : 0;
  for (auto [security_class, most] : by_class) {
    for (const auto item : split(listed, ", ")) {
      const auto fields = split(item, ":=");
      if (fields.size() == 3 && fields[0] == group.security_name && fields[1] == security_class)
        most = quantity(Value::from_literal(fields[2])).value_or(most);
    }
    limit += most;
  }
  return limit;
}

std::optional<Count> room_within(double most, const PilotCounts& ours, Count present) {
  if (most == unknown_amount) return std::nullopt;
  return std::max<Count>(std::max(static_cast<Count>(most), ours.idle + ours.running) - present, 0);
}

}  // namespace

std::optional<Count> FactoryLimits::room_beside(Count present) const {
  return queued > 0 ? room_within(in_all, ours, present) : room_to_plan(present);
}

std::optional<Count> FactoryLimits::room_to_plan(Count present) const {
  const auto at_this_rate = static_cast<double>(ours.running) +
                            static_cast<double>(most_planned_per_queued) * std::max(queued, 0.0);
  return room_within(std::min(in_all, at_this_rate), ours, present);
}

FactoryLimits factory_limits(const config::Config& config, const config::Group& group,
                             const Snapshot& snapshot, const EntryPlan& plan) {
  const auto& [id, ad] = *plan.entry;
  const auto ours = plan.pilots.value_or(PilotCounts{});
  const auto of_others = [&](std::string_view total, Count own) {
    return std::max(number_in(ad, total, 0) - static_cast<double>(own), 0.0);
  };
  const auto others_idle = of_others("GlideinMonitorTotalStatusIdle", ours.idle);
  const auto others_running = of_others("GlideinMonitorTotalStatusRunning", ours.running);

  const auto of_classes = limit_of_our_classes(ad, group, "Glideins");
  const auto queued_of_classes = limit_of_our_classes(ad, group, "Idle");
  PilotCounts siblings;
  for (const auto& other : config.groups) {
    if (of_classes == unknown_amount && queued_of_classes == unknown_amount) break;
    if (other.name == group.name || !config::share_a_class(other, group)) continue;
    const auto& status = snapshot.factories.at(id.collector)->client_status(other.client_name, id.name);
    siblings.idle += status.pilots.value_or(PilotCounts{}).idle;
    siblings.running += status.pilots.value_or(PilotCounts{}).running;
  }

  const auto total = std::min(
      number_in(ad, "GlideinConfigPerEntryMaxGlideins", unknown_amount) - others_idle - others_running,
      of_classes - static_cast<double>(siblings.idle + siblings.running));
  const auto queued = std::min(number_in(ad, "GlideinConfigPerEntryMaxIdle", unknown_amount) - others_idle,
                               queued_of_classes - static_cast<double>(siblings.idle));
  return {ours, total, queued};
}

}  // namespace glidepath::demand
