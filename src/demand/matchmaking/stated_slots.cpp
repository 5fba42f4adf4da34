#include "demand/matchmaking/stated_slots.hpp"

#include <fmt/format.h>

#include <bit>
#include <boost/algorithm/string/replace.hpp>

#include "model/slot_ad.hpp"
#include "model/stated_size.hpp"

namespace glidepath::demand {
namespace {

/// A pilot stops this long before its walltime ends.
constexpr double walltime_left_unused = 490;

RawAttribute as_attribute(std::string_view name, const Value& value, bool strings_are_values) {
  const auto text = value.string();
  if (!text) return {name, value.is_error() ? unknown_expression : value.literal()};
  if (const auto read = Value::from_literal(lower(trim(*text)));
      strings_are_values && (read.number() || read == Value(true) || read == Value(false)))
    return {name, read.literal()};
  return {name, Value(boost::replace_all_copy(std::string(*text), "\\", "\\\\")).literal()};
}

RawAdPtr stated_ad(const Entry& entry, const config::Group& group, const RawAd& ours,
                   bool strings_are_values) {
  // Our attrs replace the entry's default parameters, and its constants replace those.
  constexpr std::string_view parameter = "GlideinParam";
  std::vector<RawAttribute> attributes;
  for (const auto& [name, value] : entry.ad) {
    if (name.starts_with(parameter) && group.pilot.attrs[name.substr(parameter.size())].is_undefined())
      attributes.push_back(as_attribute(name.substr(parameter.size()), value, strings_are_values));
  }
  std::ranges::copy(ours.attributes(), std::back_inserter(attributes));
  for (const auto& [name, value] : entry.ad) {
    if (describes_pilots(name) && !name.starts_with(parameter) && !value.is_absent())
      attributes.push_back(as_attribute(name, value, strings_are_values));
  }
  attributes.push_back(*ours.find("Requirements"));
  attributes.push_back(as_attribute("GLIDEIN_Entry_Name", entry.id.short_name(), false));
  if (const auto walltime = positive_number(pilot_setting(entry.ad, group.pilot, "GLIDEIN_Max_Walltime")))
    attributes.emplace_back("GLIDEIN_ToDie",
                            fmt::format("time() + {:.0f}", *walltime - walltime_left_unused));
  return std::make_shared<RawAd>(std::move(attributes));
}

}  // namespace

Count hash_of_settings(const Ad& entry, const config::PilotSettings& ours) {
  std::uint64_t hash = 0;
  const auto add = [&](std::string_view text) { hash = std::rotl(hash, 5) ^ stable_hash(text); };
  for (const auto* ad : {&entry, &ours.attrs}) {
    for (const auto& [name, value] : *ad) {
      if (!describes_pilots(name) || value.is_undefined()) continue;
      add(name);
      add(value.literal());
    }
  }
  std::ranges::for_each(ours.published, add);
  // The state keeps it as a number, and 0 is none.
  return static_cast<Count>(hash % 999'999'999'999'989) + 1;
}

StatedSlots::StatedSlots(const config::Group& group, std::span<const EntryPtr> entries, UnixTime now,
                         const Cache& earlier) {
  // A record of an earlier release has none of our settings.
  const bool is_judged = group.sizing.evaluates_requirements() && !group.pilot.published.empty();
  std::optional<RawAd> ours;
  std::vector<Matchmaker::Slot> slots;
  for (const auto& entry : entries) {
    settings_.push_back(group.sizing.traits().judges_slots ? hash_of_settings(entry->ad, group.pilot) : 0);
    if (!is_judged) continue;
    const auto key = settings_.back() ^ static_cast<Count>(stable_hash(entry->id.name));
    auto& readings = ads_[key];
    if (earlier.contains(key)) readings = earlier.at(key);
    for (const bool strings_are_values : {false, true}) {
      auto& ad = readings.at(strings_are_values ? 1 : 0);
      if (!ad && !ours) ours = published_by(group);
      if (!ad) ad = stated_ad(*entry, group, *ours, strings_are_values);
      slots.push_back({ad.get(), true});
    }
  }
  if (is_judged) matchmaker_.emplace(slots, now);
}

const StatedSlots::Answers& StatedSlots::judge(const WrittenJob& job) {
  const auto* const of_ads = matchmaker_ ? &matchmaker_->judge_all(job) : nullptr;
  const auto [known, is_new] = answers_.try_emplace(of_ads);
  auto& answers = known->second;
  for (std::size_t first = 0; is_new && first < 2 * settings_.size(); first += 2) {
    const auto best = of_ads != nullptr ? std::max((*of_ads)[first], (*of_ads)[first + 1]) : Answer::yes;
    answers.no.push_back(best == Answer::no);
    answers.yes.push_back(best == Answer::yes);
    answers.less_likely.push_back(of_ads != nullptr && of_ads->less_likely[first] &&
                                  of_ads->less_likely[first + 1]);
  }
  return answers;
}

std::optional<std::string_view> StatedSlots::failing_clause(const WrittenJob& job, std::size_t entry) {
  return matchmaker_ && judge(job).no[entry] ? matchmaker_->failing_clause(job, 2 * entry + 1) : std::nullopt;
}

std::vector<Matchmaker::FailedClause> StatedSlots::failing_clauses(const WrittenJob& job, std::size_t entry) {
  if (!matchmaker_ || !judge(job).no[entry]) return {};
  auto as_strings = matchmaker_->failing_clauses(job, 2 * entry);
  auto as_values = matchmaker_->failing_clauses(job, (2 * entry) + 1);
  return as_strings.size() < as_values.size() ? std::move(as_strings) : std::move(as_values);
}

}  // namespace glidepath::demand
