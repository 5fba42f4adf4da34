#include "model/slot_ad.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

namespace glidepath {

bool is_bookkeeping(std::string_view attribute) {
  static constexpr std::array<std::string_view, 19> prefixes{"AddressV1",
                                                             "Child",
                                                             "DaemonCore",
                                                             "DaemonLast",
                                                             "DaemonShutdown",
                                                             "ExpectedMachine",
                                                             "GLIDEIN_PS_LAST",
                                                             "Hibernation",
                                                             "IsWake",
                                                             "LastFetch",
                                                             "LastHeard",
                                                             "LastUpdate",
                                                             "MJF_L",
                                                             "MonitorSelf",
                                                             "NumDynamicSlotsTime",
                                                             "Recent",
                                                             "StarterAbilityList",
                                                             "TotalTime",
                                                             "Update"};
  const auto starts_with = [&](std::string_view prefix) {
    return equal_ignoring_case(attribute.substr(0, prefix.size()), prefix);
  };
  const bool is_of_a_sibling = starts_with("slot") && parse_integer(attribute.substr(4, 1)).has_value();
  return is_of_a_sibling || std::ranges::any_of(prefixes, starts_with);
}

RawAd without_bookkeeping(const RawAd& slot) {
  auto kept = slot.reached_from({"Requirements"});
  std::ranges::remove_copy_if(slot.attributes(), std::back_inserter(kept), is_bookkeeping,
                              &RawAttribute::name);
  return RawAd(std::move(kept));
}

const RawAdPtr& unreadable_slot_ad() {
  static const RawAdPtr ad =
      std::make_shared<RawAd>(std::vector{RawAttribute("Requirements", unknown_expression)});
  return ad;
}

bool is_unreadable(const RawAd& slot) { return slot == *unreadable_slot_ad(); }

AttributeNames read_by_start(std::span<const RawAd* const> slots) {
  constexpr std::size_t most_looked_at = 2000;
  constexpr std::size_t most_names = 100;
  constexpr std::size_t longest_name = 100;
  constexpr Count one_slot_in = 500;
  // These differ in every job, or a schedd gives them other values in a group's ad.
  static const AttributeNames never{"CurrentTime", "GlobalJobId", "Id",      "JobCount", "JobIds",
                                    "MY",          "parent",      "ProcId",  "root",     "self",
                                    "ServerTime",  "TARGET",      "toplevel"};

  std::map<std::string_view, Count, LessIgnoringCase> readers;
  Count looked_at = 0;
  for (const auto* slot : slots | std::views::stride(1 + slots.size() / most_looked_at)) {
    std::set<std::string_view, LessIgnoringCase> names;
    for (const auto& attribute : slot->reached_from({"Requirements", "START"})) {
      for (const auto& [name, of_target] : attribute.references()) {
        if (of_target || slot->find(name) == nullptr) names.insert(name);
      }
    }
    for (const auto name : names | std::views::take(most_names)) ++readers[name];
    ++looked_at;
  }
  std::vector<std::pair<Count, std::string_view>> ranked;
  for (const auto& [name, count] : readers) {
    const bool is_plain =
        is_name(name, "_") && name.size() <= longest_name && !parse_integer(name.substr(0, 1));
    if (is_plain && count * one_slot_in >= looked_at && !never.contains(name))
      ranked.emplace_back(-count, name);
  }
  std::ranges::sort(ranked);
  AttributeNames names;
  for (const auto name : ranked | std::views::take(most_names) | std::views::values) names.emplace(name);
  return names;
}

RawAd published_by(const config::Group& group) {
  std::vector<RawAttribute> attributes;
  for (const auto& text : group.pilot.published) {
    if (auto attribute = RawAttribute::parse(text)) attributes.push_back(*std::move(attribute));
  }
  return RawAd(std::move(attributes));
}

std::optional<AttributeNames> read_by_start(const config::Config& config, const std::string& schedd,
                                            AttributeNames of_pilots) {
  bool is_judged = false;
  for (const auto& group : config.groups) {
    if (!group.sizing.evaluates_requirements() || !group.schedds.include(schedd)) continue;
    is_judged = true;
    const auto ours = published_by(group);
    of_pilots.merge(read_by_start(std::array{&ours}));
  }
  return is_judged ? std::optional(std::move(of_pilots)) : std::nullopt;
}

}  // namespace glidepath
