#include "report/health/problem_tracker.hpp"

#include <algorithm>
#include <array>

#include "report/struct_json.hpp"

namespace glidepath::health {
namespace {

using State = Symptom::State;

constexpr UnixTime latest_time = UnixTime{1} << 32U;

/// How long queued pilots are taken to be there after the Factory's last count of them has expired.
constexpr Seconds queued_pilots_remembered = std::chrono::days{1};

/// How long a symptom may go unseen and still be the same episode. A Factory counts once in five of its
/// cycles, and often finds no held pilot at a site that refuses every one.
UnixTime longest_unseen(const config::Config& config) {
  return std::max(config.health.patience, 10 * config.interval).count();
}

/// Packing turns to other entries once a Factory has queued nothing for this part of health.patience, and may
/// not come back for three times the patience. So `not_submitted` needs only that much asking, and outlasts
/// such a gap.
constexpr Count parts_of_patience_asked = 4;
constexpr Count gaps_between_requests = 4;

/// How long a site keeps its problems while we can send it no request, and so learn nothing of them.
constexpr Seconds problems_remembered = std::chrono::days{1};

/// What follows from another symptom is no second problem.
struct Consequence {
  ProblemKind cause, effect;
};
constexpr std::array consequences{Consequence{ProblemKind::held, ProblemKind::not_starting},
                                  Consequence{ProblemKind::held, ProblemKind::not_submitted},
                                  Consequence{ProblemKind::not_sent, ProblemKind::stranded}};

std::optional<Count> slots_at(const std::optional<report::PoolUse>& pool, const GroupEntry& where) {
  if (!pool) return std::nullopt;
  const auto found = pool->find({where.first, where.second.name});
  return found == pool->end() ? 0 : found->second.slots;
}

/// Whether an entry is missing from the decisions only because its group or its Factory cannot be seen.
bool is_out_of_sight(const GroupEntry& where, const Snapshot& snapshot, const Decisions& decisions) {
  const auto group =
      std::ranges::find(decisions.groups, where.first, [](auto& each) { return each.group->name; });
  const auto& collector = where.second.collector;
  if (group == decisions.groups.end() || !group->group->factories.contains(collector)) return false;
  return group->plan->visibility == Visibility::blind || !snapshot.factories.contains(collector);
}

/// Whether the entry is missing from a Factory that the group still uses.
bool may_be_offered_again(const GroupEntry& where, const cycle::CycleInput& input) {
  const auto& [name, id] = where;
  const auto& groups = input.setup.config->groups;
  const auto group = std::ranges::find(groups, name, &config::Group::name);
  const auto ads = input.snapshot.factories.find(id.collector);
  return group != groups.end() && group->factories.contains(id.collector) &&
         ads != input.snapshot.factories.end() &&
         !std::ranges::binary_search(ads->second->entries, id, {}, &Entry::id);
}

UnixTime clamped(UnixTime time) { return std::clamp(time, UnixTime{0}, latest_time); }

}  // namespace

void ProblemTracker::TrackedEntry::note_count(const std::optional<PilotCounts>& count, RunTime now) {
  if (!count) return;
  // The Factory had given no count, and now acknowledges the request.
  const auto ignored = episodes.find(ProblemKind::not_submitted);
  if (ignored != episodes.end() && ignored->second.last_seen > counted_at) episodes.erase(ignored);
  last_count = count;
  counted_at = now;
}

bool ProblemTracker::TrackedEntry::note_pilots_in_pool(const EntryPlan& plan) {
  const auto seen = plan.counts.transform([](const EntryCounts& counts) { return counts.slots.pilots; });
  const auto before = std::exchange(pilots_in_pool, seen);
  return before && seen > before;
}

void ProblemTracker::TrackedEntry::keep_unseen(Symptoms& symptoms, Seconds longest, RunTime now) const {
  for (const auto& [kind, episode] : episodes) {
    if (now - episode.last_seen <= longest.count()) symptoms.try_emplace(kind, Symptom{State::unknown});
  }
}

bool ProblemTracker::TrackedEntry::has_lasted(ProblemKind kind, Seconds time, RunTime now) const {
  const auto found = episodes.find(kind);
  if (found == episodes.end()) return time <= Seconds{0};
  return found->second.is_problem || now - found->second.began >= time.count();
}

PilotCounts ProblemTracker::TrackedEntry::pilots_left(RunTime now) const {
  if (!last_count || now - counted_at > queued_pilots_remembered.count()) return {};
  // Running pilots end by themselves, so an old count of them is dropped, and only their slots count.
  return {last_count->idle, counted_at == now ? last_count->running : 0, last_count->held};
}

void ProblemTracker::TrackedEntry::advance(Symptoms symptoms, const config::Config& config, Clocks clocks) {
  const auto now = clocks.run;
  std::erase_if(episodes, [&](const auto& each) {
    const auto& [kind, episode] = each;
    const auto gaps = kind == ProblemKind::not_submitted ? gaps_between_requests : 1;
    const bool lapsed = now - episode.last_seen > gaps * longest_unseen(config);
    const auto symptom = symptoms.find(kind);
    if (symptom == symptoms.end() || symptom->second.state == State::absent) return true;
    return lapsed && (symptom->second.state == State::intermittent || !episode.is_problem);
  });
  for (auto& [kind, symptom] : symptoms) {
    if (symptom.state != State::present && !(symptom.state == State::weak && episodes.contains(kind)))
      continue;
    auto& episode = episodes.try_emplace(kind, Episode{.since = clocks.wall, .began = now}).first->second;
    const auto patience = config.health.patience.count();
    bool is_due = kind == ProblemKind::not_sent || has_lasted(kind, config.health.patience, now);
    if (kind == ProblemKind::not_submitted) {
      episode.seconds_asked =
          std::clamp<Count>(episode.seconds_asked.value_or(0), 0, patience) + config.interval.count();
      is_due &= *episode.seconds_asked >= patience / parts_of_patience_asked;
    }
    episode.is_problem |= is_due;
    episode.last_seen = now;
    episode.detail = std::move(symptom.detail);
    episode.remedy = std::move(symptom.remedy);
  }
}

void ProblemTracker::advance_clocks(Now now) {
  // The run time starts as the wall clock, and after a restart goes on from the latest that was stored.
  const RunTime start = tracked_.empty() ? clamped(now.unix_time) : now_.run + 1;
  if (!run_time_zero_) run_time_zero_ = now.instant - Seconds{start};
  now_ = {(now.instant - *run_time_zero_) / Seconds{1}, now.unix_time};
}

ProblemTracker::Factories ProblemTracker::factories_that_know_us(const Snapshot& snapshot) {
  Factories found;
  for (const auto& [collector, ads] : snapshot.factories) {
    for (const auto& [names, client] : ads->clients) {
      if (client.pilots) found.emplace(collector, EntryId{{}, names.second}.factory_name());
    }
  }
  return found;
}

Symptoms ProblemTracker::symptoms_without_request(const GroupEntry& where, const EntryDecision& decision,
                                                  const ClientStatus& client,
                                                  std::optional<Count> slots) const {
  const auto& tracked = tracked_.at(where);
  Symptoms symptoms{{ProblemKind::not_sent, not_sent(decision)}, {ProblemKind::starved, {}}};
  auto& left = symptoms[ProblemKind::stranded];
  // Running pilots need no request. Others are within reach while one stands under an earlier credential id.
  const auto pilots = tracked.pilots_left(now_.run);
  if (pilots.idle + pilots.held.value_or(0) > 0 && client.published_requests == 0) {
    left = stranded(where, pilots, slots);
    left.detail += fmt::format("; no removal can reach them, since {}", decision.not_sent.value());
    left.remedy = remedy_for_not_sent;
  }
  tracked.keep_unseen(symptoms, problems_remembered, now_.run);
  return symptoms;
}

void ProblemTracker::update_selected(const cycle::CycleInput& input, const GroupDecision& group,
                                     const std::optional<report::PoolUse>& pool,
                                     const Factories& knowing_us) {
  const auto& config = *input.setup.config;
  const auto now = now_.run;
  for (const auto& decision : group.entries) {
    const GroupEntry where{group.group->name, decision.id()};
    const auto factory = input.snapshot.factories.find(decision.id().collector);
    // Where the other instance leads, a site is judged by the requests that it has sent.
    const bool is_followed = input.follows || input.followed.contains(decision.id().collector);
    const bool lacks_request = decision.not_sent && !is_followed;
    const bool withheld = lacks_request && group.plan->visibility == Visibility::blind;
    if (factory == input.snapshot.factories.end() || withheld) continue;

    auto& tracked = tracked_[where];
    tracked.site = site_of(*decision.plan->entry);
    const auto& pilots = decision.plan->pilots;
    const bool count_rose = pilots && tracked.last_count && pilots->running > tracked.last_count->running;
    tracked.note_count(pilots, now);
    const auto slots = slots_at(pool, where);
    const auto& client = factory->second->client_status(group.group->client_name, decision.id().name);
    const EntryFacts seen{
        .input = input,
        .group = *group.group,
        .plan = *decision.plan,
        .asked = is_followed ? PilotsAsked{client.published_idle, client.published_max} : decision.sent(),
        .client = client,
        .slots = slots,
        .running_count_rose = count_rose,
        .pilot_joined = tracked.note_pilots_in_pool(*decision.plan) && pool,
        .factory_knows_us = knowing_us.contains({factory->first, decision.id().factory_name()}),
        .ignored_for_long = tracked.has_lasted(ProblemKind::not_submitted, config.health.patience, now)};
    tracked.advance(
        lacks_request ? symptoms_without_request(where, decision, client, slots) : symptoms_of(seen), config,
        now_);
  }
}

// A Factory's last count outlives the request, so this also finds what was left before a restart.
void ProblemTracker::note_unselected_counts(const cycle::CycleInput& input,
                                            const std::set<GroupEntry>& selected) {
  for (const auto& [collector, ads] : input.snapshot.factories) {
    for (const auto& [names, client] : ads->clients) {
      const auto group = report::group_of_client(names.first, *input.setup.config);
      const EntryId id{collector, names.second};
      if (!group || !client.pilots || selected.contains({*group, id})) continue;
      auto& tracked = tracked_[{*group, id}];
      tracked.note_count(client.pilots, now_.run);
      if (!tracked.site.empty()) continue;
      const auto offered = std::ranges::find(ads->entries, id, &Entry::id);
      tracked.site = offered == ads->entries.end() ? id.short_name() : site_of(**offered);
    }
  }
}

void ProblemTracker::update(const cycle::CycleInput& input, const Decisions& decisions,
                            const std::optional<report::PoolUse>& pool) {
  advance_clocks(input.now);
  std::set<GroupEntry> selected;
  const auto knowing_us = factories_that_know_us(input.snapshot);
  for (const auto& group : decisions.groups) {
    update_selected(input, group, pool, knowing_us);
    for (const auto& decision : group.entries) selected.emplace(group.group->name, decision.id());
  }
  note_unselected_counts(input, selected);

  const auto now = now_.run;
  for (auto each = tracked_.begin(); each != tracked_.end();) {
    auto& [where, tracked] = *each;
    const bool left = !selected.contains(where) && !is_out_of_sight(where, input.snapshot, decisions);
    if (left) {
      Symptoms symptoms{
          {ProblemKind::stranded, stranded(where, tracked.pilots_left(now), slots_at(pool, where))},
          {ProblemKind::not_sent, {}}};
      // A Factory's collector that restarts loses its entries for a few minutes, and that cures no site.
      if (may_be_offered_again(where, input))
        tracked.keep_unseen(symptoms, Seconds{longest_unseen(*input.setup.config)}, now);
      tracked.advance(std::move(symptoms), *input.setup.config, now_);
    }
    each = left && tracked.episodes.empty() ? tracked_.erase(each) : std::next(each);
  }
}

Problems ProblemTracker::problems() const {
  Problems all;
  for (const auto& [where, tracked] : tracked_) {
    std::vector<Problem> problems;
    for (const auto& [kind, episode] : tracked.episodes) {
      const bool explained = std::ranges::any_of(consequences, [&](const auto& each) {
        return each.effect == kind && tracked.episodes.contains(each.cause);
      });
      const bool is_in_future = run_time_zero_ && episode.since > now_.wall;  // The clock was set back.
      const auto since = is_in_future ? now_.wall - (now_.run - episode.began) : episode.since;
      if (episode.is_problem && !explained) problems.push_back({kind, since, episode.detail, episode.remedy});
    }
    if (!problems.empty()) all[where] = {tracked.site, tracked.last_count, std::move(problems)};
  }
  return all;
}

Json ProblemTracker::to_json() const {
  auto entries = Json::array();
  for (const auto& [where, tracked] : tracked_) {
    if (tracked.episodes.empty()) continue;
    auto episodes = Json::object();
    for (const auto& [kind, episode] : tracked.episodes) episodes[to_string(kind)] = report::json_of(episode);
    const auto& count = tracked.last_count;
    entries.push_back(
        {{"group", where.first},
         {"factory", where.second.collector},
         {"entry", where.second.name},
         {"site", tracked.site},
         {"pilots", count ? Json::array({count->idle, count->running, or_null(count->held)}) : Json()},
         {"counted_at", tracked.counted_at},
         {"episodes", std::move(episodes)}});
  }
  return {{"entries", std::move(entries)}};
}

ProblemTracker ProblemTracker::from_json(const Json& json) {
  ProblemTracker tracker;
  for (const auto& entry : json.at("entries")) {
    auto& tracked = tracker.tracked_[{entry.at("group"), EntryId{entry.at("factory"), entry.at("entry")}}];
    tracked.site = entry.at("site");
    tracked.counted_at = clamped(entry.at("counted_at"));
    if (const auto& pilots = entry.at("pilots"); !pilots.is_null()) {
      tracked.last_count = {pilots.at(0).get<std::uint32_t>(), pilots.at(1).get<std::uint32_t>()};
      if (!pilots.at(2).is_null()) tracked.last_count->held = pilots.at(2).get<std::uint32_t>();
    }
    for (const auto& [name, each] : entry.at("episodes").items()) {
      const auto known = enum_named<ProblemKind>(name);
      if (!known) continue;
      // Release 0.1.0 had no `began`, and its run time was the wall clock.
      auto stored = each;
      stored["began"] = each.value("began", each.at("since"));
      auto episode = report::from_json_as<Episode>(stored);
      for (auto* time : {&episode.since, &episode.began, &episode.last_seen}) *time = clamped(*time);
      tracked.episodes[*known] = episode;
      tracker.now_.run = std::max(tracker.now_.run, episode.last_seen);
    }
    tracker.now_.run = std::max(tracker.now_.run, tracked.counted_at);
  }
  return tracker;
}

}  // namespace glidepath::health
