#include "cycle/carry_over.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/log.hpp"

namespace glidepath::cycle {
namespace {

constexpr std::size_t most_peer_runs = 64;
constexpr std::size_t most_peer_schedds = 10'000;

std::string what_changed(const SharedDowntimes& before, const SharedDowntimes& after) {
  const auto only_in = [](const SharedDowntimes& one, const SharedDowntimes& other) {
    const auto ids = std::ranges::to<std::set>(other.downtimes | std::views::transform(&Downtime::id));
    return std::ranges::count_if(one.downtimes, [&](const Downtime& each) { return !ids.contains(each.id); });
  };
  const auto added = only_in(after, before);
  const auto ended = only_in(before, after);
  return added + ended == 0 ? "" : fmt::format("{} set and {} ended", counted(added, "downtime"), ended);
}

}  // namespace

// ---- What the other instance says

void CarryOver::on_beat(const std::string& collector, const safety::Election& election,
                        const config::Config& config, Now now) {
  const auto& ha = config.ha.value();
  const bool is_fresh = watch_.on_beat(collector, election, ha, now.instant);
  if (election.leads() && !std::exchange(has_led_, true)) is_outdated_ = true;
  const auto known = std::exchange(digests_[collector], {});
  for (const auto& [writer, rival] : election.rivals()) {
    if (writer.instance() != ha.peer()) continue;
    const auto digest = stable_hash(writer.mark + rival.heartbeat.notes);
    digests_[collector].insert(digest);
    if (known.contains(digest)) continue;
    if (auto notes = decode_notes(rival.heartbeat.notes)) hear(writer, *std::move(notes), is_fresh, now);
  }
}

void CarryOver::hear(const Writer& writer, Notes notes, bool is_fresh, Now now) {
  if (runs_.size() >= most_peer_runs && !runs_.contains(writer)) {
    downtimes_.erase(runs_.begin()->first);
    runs_.erase(runs_.begin());
  }
  auto& run = runs_[writer];
  if (notes.number <= run.number) return;  // Another collector was quicker.
  run = {notes.number, notes.has_led};

  if (notes.ledger) ledger_.hear({*std::move(notes.ledger), writer, now.instant, is_fresh});
  if (notes.downtimes) {
    const auto lead = notes.time.transform([&](UnixTime time) { return Seconds{time - now.unix_time}; });
    downtimes_.insert_or_assign(writer,
                                HeardDowntimes{*std::move(notes.downtimes), is_fresh ? lead : std::nullopt});
    next_try_of_downtimes_ = {};
  }
  // Only news counts, or each would give the other a schedd that it has just forgotten.
  for (const auto& [name, missing_for] : notes.schedds) {
    const auto said = schedds_.find(name);
    if (said == schedds_.end() && schedds_.size() >= most_peer_schedds) continue;
    if (said == schedds_.end() || missing_for < said->second) new_schedds_.insert(name);
    schedds_[name] = missing_for;
  }
  ids_.known_at.merge(notes.ids.known_at);
  ids_.earlier = std::move(notes.ids.earlier);
}

bool CarryOver::take_schedds(safety::KnownSchedds& known, const config::Config& config) {
  bool has_changed = false;
  for (const auto& name : std::exchange(new_schedds_, {})) {
    if (config.schedds().all) has_changed |= known.learn(name, schedds_.at(name));
  }
  is_outdated_ |= has_changed;
  return has_changed;
}

std::optional<StateWrites::Change> CarryOver::change_of_downtimes(const State& state,
                                                                  const config::Config& config, Now now) {
  if (now.instant < next_try_of_downtimes_) return std::nullopt;
  next_try_of_downtimes_ = now.instant + config.interval;  // The write may fail.
  const auto& ha = config.ha.value();
  auto merge = [heard = downtimes_, instance = ha.instance, now](SharedDowntimes ours) {
    ours.number_new(instance, now.unix_time);
    for (const auto& [shared, clock_lead] : heard | std::views::values)
      ours.merge(shared, instance, clock_lead);
    return ours;
  };
  if (const auto stored = state.shared_downtimes(); merge(stored) == stored) {
    downtimes_.clear();
    return std::nullopt;
  }
  return StateWrites::Change{.make =
                                 [merge = std::move(merge), instance = ha.instance, now](State& next) {
                                   auto before = next.shared_downtimes();
                                   before.number_new(instance, now.unix_time);
                                   next.set_downtimes(merge(before));
                                   return what_changed(before, next.shared_downtimes());
                                 },
                             .on_stored =
                                 [peer = ha.peer()](const std::string& changes) {
                                   if (!changes.empty())
                                     log::info("by an operator's command on {}: {}", peer, changes);
                                 }};
}

// A run that lives says in its role whether it leads now. Of one that has ended, only the notes say more.
bool CarryOver::peer_has_led(const safety::Election& election, const config::Ha& ha) const {
  return !election.leads() && std::ranges::any_of(election.rivals(), [&](const auto& each) {
    const auto& [writer, rival] = each;
    if (writer.instance() != ha.peer()) return false;
    return rival.heartbeat.role == Heartbeat::Role::leader ||
           (!rival.may_run() && runs_.contains(writer) && runs_.at(writer).has_led);
  });
}

// ---- What a follower keeps by itself

void CarryOver::note_encoded(const std::string& collector, bool followed, KnownIds& encoded,
                             const KnownIds& known) {
  const bool leader_knows = ids_.known_at.contains(collector);
  // The first requests after a takeover may find pilots that the last leader has just asked for.
  if (followed || (inherited_.contains(collector) && leader_knows))
    presume_no_predecessor(encoded, known, leader_knows);
  if (followed) {
    inherited_.insert(collector);
    return;
  }
  inherited_.erase(collector);
  ids_.known_at.insert(collector);
  is_outdated_ = true;
}

void CarryOver::follow_requests(const CycleInput& input, State& state) const {
  const auto& config = *input.setup.config;
  adopt_earlier_ids(state.pilot_ids, ids_.earlier, input.followed, config);
  for (const auto& group : config.groups) {
    for (auto& [id, memory] : state.groups[group.name].entries) {
      const auto ads = input.snapshot.factories.find(id.collector);
      if (ads == input.snapshot.factories.end() || !input.followed.contains(id.collector)) continue;
      const auto& client = ads->second->client_status(group.client_name, id.name);
      if (client.published_requests > 0) memory.last_max = client.published_max;
    }
  }
}

// ---- What we say

void CarryOver::write_notes(const State& state, const LedgerPtr& ledger,
                            const std::set<std::string>& followed, const config::Config& config, Now now) {
  if (!std::exchange(is_outdated_, false)) return;
  Notes notes{.number = number_,
              .has_led = has_led_,
              .downtimes = state.shared_downtimes(),
              .ids = {.earlier = earlier_ids_to_share(state.pilot_ids, followed, config.safety)}};
  if (std::ranges::any_of(state.orders.downtimes, is_for_a_duration)) notes.time = now.unix_time;
  if (ledger && !config.tiers.empty()) notes.ledger = ledger_.to_share(*ledger, config);
  for (const auto& [name, member] : state.known_schedds.discovered())
    notes.schedds[name] = std::chrono::floor<Seconds>(member.missing_for);
  for (const auto& factory : config.factories) {
    if (ids_.known_at.contains(factory.collector)) notes.ids.known_at.insert(factory.collector);
  }
  if (encode(notes).text == text_) return;

  notes.number = ++number_;
  auto [text, left_out] = encode(notes);
  text_ = std::move(text);
  if (left_out != left_out_ && !left_out.empty()) {
    log::warning("a heartbeat has no room for {}, which {} must therefore work out or be given by itself",
                 fmt::join(left_out, ", "), config.ha.value().peer());
  }
  left_out_ = std::move(left_out);
}

}  // namespace glidepath::cycle
