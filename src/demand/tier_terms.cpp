#include "demand/tier_terms.hpp"

#include <algorithm>

#include "model/stated_size.hpp"

namespace glidepath::demand {
namespace {

Ad part_of(const Ad& entry, const AttributeNames& names) {
  Ad part;
  for (const auto& name : names) part.set(name, entry[name]);
  return part;
}

/// A stated size is what the site allots, whatever a pilot then claims. An open one is what pilots have
/// found.
std::optional<double> cores_of_a_pilot(const StatedSize& stated, const SeenPilots& seen) {
  auto cores = stated.cores_are_open ? 0 : stated.cores_of_a_startd();
  if (stated.at_most.free.cpus == unknown_amount || stated.cores_are_open) {
    for (const auto& pilot : seen.templates)
      cores = std::max(cores, pilot.size.cpus * static_cast<double>(std::max<Count>(pilot.slots, 1)));
  }
  return cores > 0 ? std::optional(cores * static_cast<double>(stated.startds)) : std::nullopt;
}

/// A Factory publishes most numbers as text, on which arithmetic ends in error.
std::optional<double> price_at(const Expression& price, Ad entry) {
  if (const auto value = price.evaluate(entry); value.number()) return quantity(value);
  for (const auto& [name, value] : Ad(entry)) {
    if (!value.string()) continue;
    if (auto number = Value::from_literal(trim(*value.string())); number.number())
      entry.set(name, std::move(number));
  }
  return quantity(price.evaluate(entry));
}

}  // namespace

std::optional<TierTerms> tier_terms(const config::Config& config, const config::Group& group, const Ad& entry,
                                    const SeenPilots& seen) {
  for (std::size_t i = 0; i < config.tiers.size(); ++i) {
    const auto& tier = config.tiers[i];
    if (!tier.covers(group.name)) continue;
    const auto verdict = tier.entries.test(part_of(entry, tier.entries.references().own));
    if (verdict == Verdict::no) continue;
    const auto cores = cores_of_a_pilot(StatedSize(entry, group.pilot), seen);
    return TierTerms{
        .tier = i,
        .is_certain = verdict == Verdict::yes,
        .cores = cores,
        .price = tier.price ? price_at(*tier.price, part_of(entry, tier.read_of_entries())) : cores,
        .life = pilot_life(group, entry)};
  }
  return std::nullopt;
}

}  // namespace glidepath::demand
