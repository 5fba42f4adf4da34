#include "report/health/problem_tracker.hpp"

#include <algorithm>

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

UnixTime clamped(UnixTime time) { return std::clamp(time, UnixTime{0}, latest_time); }

}  // namespace

void ProblemTracker::TrackedEntry::note_count(const std::optional<PilotCounts>& count, RunTime now) {
  if (!count) return;
  last_count = count;
  counted_at = now;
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
    const bool lapsed = now - episode.last_seen > longest_unseen(config);
    const auto symptom = symptoms.find(kind);
    if (symptom == symptoms.end() || symptom->second.state == State::absent) return true;
    return lapsed && (symptom->second.state == State::intermittent || !episode.is_problem);
  });
  for (auto& [kind, symptom] : symptoms) {
    if (symptom.state != State::present && !(symptom.state == State::weak && episodes.contains(kind)))
      continue;
    auto& episode = episodes.try_emplace(kind, Episode{.since = clocks.wall, .began = now}).first->second;
    episode.last_seen = now;
    episode.is_problem |=
        kind == ProblemKind::not_sent || now - episode.began >= config.health.patience.count();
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

void ProblemTracker::update_selected(const cycle::CycleInput& input, const GroupDecision& group,
                                     const std::optional<report::PoolUse>& pool) {
  const auto now = now_.run;
  for (const auto& decision : group.entries) {
    const GroupEntry where{group.group->name, decision.id()};
    const auto factory = input.snapshot.factories.find(decision.id().collector);
    const bool withheld = decision.not_sent && group.plan->visibility == Visibility::blind;
    if (factory == input.snapshot.factories.end() || withheld) continue;

    auto& tracked = tracked_[where];
    tracked.site = site_of(*decision.plan->entry);
    const auto& pilots = decision.plan->pilots;
    const bool count_rose = pilots && tracked.last_count && pilots->running > tracked.last_count->running;
    tracked.note_count(pilots, now);
    const auto slots = slots_at(pool, where);
    const auto& client = factory->second->client_status(group.group->client_name, decision.id().name);
    if (!decision.not_sent) {
      tracked.advance(
          symptoms_of({*decision.plan, client, slots, count_rose, group.group->sizing.traits().sends_probes}),
          *input.setup.config, now_);
      continue;
    }
    auto left = stranded(where, tracked.pilots_left(now), slots);
    left.remedy = "no removal can reach them either, until this is mended: " + *decision.not_sent;
    Symptoms symptoms{{ProblemKind::not_sent, not_sent(decision)}};
    // While a request under an earlier credential id stands, the Factory still counts and removes its pilots.
    if (client.published_requests == 0) symptoms.emplace(ProblemKind::stranded, std::move(left));
    // While our token is expired the site's other problems cannot be seen, and must not count as over.
    for (const auto& [kind, episode] : tracked.episodes) {
      if (now - episode.last_seen <= longest_unseen(*input.setup.config))
        symptoms.try_emplace(kind, Symptom{State::unknown});
    }
    tracked.advance(std::move(symptoms), *input.setup.config, now_);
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
  if (input.asleep) return tracked_.clear();
  std::set<GroupEntry> selected;
  for (const auto& group : decisions.groups) {
    update_selected(input, group, pool);
    for (const auto& decision : group.entries) selected.emplace(group.group->name, decision.id());
  }
  note_unselected_counts(input, selected);

  const auto now = now_.run;
  for (auto each = tracked_.begin(); each != tracked_.end();) {
    auto& [where, tracked] = *each;
    const bool left = !selected.contains(where) && !is_out_of_sight(where, input.snapshot, decisions);
    if (left) {
      tracked.advance(
          {{ProblemKind::stranded, stranded(where, tracked.pilots_left(now), slots_at(pool, where))}},
          *input.setup.config, now_);
    }
    each = left && tracked.episodes.empty() ? tracked_.erase(each) : std::next(each);
  }
}

Problems ProblemTracker::problems() const {
  Problems all;
  for (const auto& [where, tracked] : tracked_) {
    std::vector<Problem> problems;
    for (const auto& [kind, episode] : tracked.episodes) {
      // At a site that refuses pilots none starts, and that is no second problem.
      const bool explained =
          kind == ProblemKind::not_starting && tracked.episodes.contains(ProblemKind::held);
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
