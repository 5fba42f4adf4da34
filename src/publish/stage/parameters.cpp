#include "publish/stage/parameters.hpp"

#include <fmt/ranges.h>

#include "config/stage_names.hpp"
#include "config/staging.hpp"

namespace glidepath::stage {
namespace {

std::string join_sets(const config::NodeSets& sets) {
  std::vector<std::string> joined;
  for (const auto& set : sets) joined.push_back(fmt::to_string(fmt::join(set, ",")));
  return fmt::to_string(fmt::join(joined, ";"));
}

std::string collectors(const config::Config& config) {
  if (!config.stage->collectors.empty()) return join_sets(config.stage->collectors);
  // We read one member of the HA set, so each member must know every slot.
  return fmt::to_string(fmt::join(config.pool.collectors, ";"));
}

Value value_of(const config::Attr& attr) {
  if (attr.type == config::Attr::Type::integer) return parse_integer(attr.value).value();
  return attr.value;
}

}  // namespace

Ad request_parameters(const config::Config& config, const config::Group& group) {
  Ad parameters;
  for (const auto* level : {config.staging.get(), group.staging.get()}) {
    for (const auto& attr : level->attrs) {
      if (!attr.parameter) continue;
      parameters.erase(attr.name);  // An ad would keep the top level's spelling, and a pilot minds case.
      parameters.set(attr.name, value_of(attr));
    }
  }
  parameters.set(std::string(config::stage_names::collector_attr), collectors(config));
  if (!config.stage->ccbs.empty())
    parameters.set(std::string(config::stage_names::ccb_attr), join_sets(config.stage->ccbs));
  return parameters;
}

}  // namespace glidepath::stage
