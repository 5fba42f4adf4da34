#include "simulation/ha/leader_oracle.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::simulation::ha {
namespace {

/// A wall clock has whole seconds, and is all that shows a suspension.
constexpr Seconds wall_clock_error{2};

}  // namespace

bool LeaderOracle::leads(const Instance& instance, const Collector& at) const {
  return instance.runs() && world_.now() < seat(instance, at).leads_until;
}

bool LeaderOracle::has_the_requests(const Instance& instance, const Collector& collector) const {
  const auto& model = world_.model;
  const auto is_there = [&](const Site& site) { return &model.factories[site.collector] == &collector; };
  const auto is_marked = [&](const Ad* request) { return is_marked_by(instance, *request); };
  return std::ranges::count_if(model.requests_at(collector), is_marked) ==
         std::ranges::count_if(model.sites, is_there);
}

Instance* LeaderOracle::sole_leader() const {
  for (auto* const each : pair_) {
    const auto rules = [&](const Collector& at) {
      return leads(*each, at) && !leads(peer_of(*each), at) && has_the_requests(*each, at);
    };
    if (std::ranges::all_of(world_.model.factories, rules)) return each;
  }
  return nullptr;
}

// ---- What is sent

void LeaderOracle::write_launched(const Instance& writer, const Write& write) {
  for (const auto& request : write.ads | std::views::filter(is_request)) {
    world_.journal.tell(fmt::format("{} sends {}", writer.name, summary_of(request)));
    const bool removes = is_removal(request);
    // A revocation sends an old request again, with its old key, and needs no tenure.
    const bool is_new =
        keys_seen_.insert(stable_hash(request.text("Name") + request.text("ReqEncKeyCode"))).second;
    if (is_new || removes) judge_request(writer, write.collector);
    if (removes) judge_removal(writer, write.collector, request);
  }
}

void LeaderOracle::judge_request(const Instance& writer, const Collector& collector) {
  const auto require = [&](bool holds, std::string_view although) {
    if (!holds)
      world_.require(
          false, fmt::format("{} sends a request to {}, although {}", writer.name, collector.name, although));
  };
  require(!leads(peer_of(writer), collector), "the other instance leads there");
  require(world_.now() - seat(writer, collector).claimed_at < world_.settings.tenure() + wall_clock_error,
          "it has no tenure there");
}

void LeaderOracle::judge_removal(const Instance& writer, const Collector& collector, const Ad& request) {
  ++counts_.removals;
  const auto& settings = world_.settings;
  const auto from = world_.now() - settings.settle();
  // A third writer shows only in what the next cycle reads.
  const auto notice = 2 * settings.interval + settings.query_timeout;
  for (const auto& factory : world_.model.factories) {
    const auto require = [&](bool holds, std::string_view although) {
      if (!holds)
        world_.require(false, fmt::format("R14: {} sends {}, although at {} {}", writer.name,
                                          summary_of(request), factory.name, although));
    };
    const auto& ours = seat(writer, factory);
    const auto& theirs = seat(peer_of(writer), factory);
    const auto& third = intrusions_[&factory];
    require(leads(writer, factory) && ours.claimed_since <= from, "it has not led for `settle`");
    require(theirs.leads_until <= from, "the other instance has led within `settle`");
    require(theirs.wrote_at <= from, "the other instance has written within `settle`");
    require(third.until - notice < std::max(third.since, from), "a third service has been writing");
  }
  const auto latest_end = world_.timeline.unix_time() + collector.skew + settings.lease().count();
  world_.require(lease_end(request).value_or(latest_end + 1) <= latest_end,
                 "R5: a removal would not lapse in time");
}

// ---- What arrives

void LeaderOracle::write_landed(const Instance& writer, const Write& write) {
  const auto& collector = write.collector;
  const auto erased = std::ranges::count_if(write.erased, is_request);
  const bool was_held_up = writer.last_held_up() >= write.launched_at &&
                           world_.now() - write.launched_at > FakeTools::longest_call;
  requests_erased_ += erased;
  if (erased > 0)
    world_.journal.tell(
        fmt::format("{} has withdrawn {} requests at {}", writer.name, erased, collector.name));
  for (const auto& heartbeat : write.ads | std::views::filter(is_heartbeat)) {
    // The leader cannot tell a late claim from a live one, so it rightly steps back.
    is_stale(writer, write) ? peer_of(writer).disturb() : note_heartbeat(writer, collector, heartbeat);
    // However late it lands, a claim gives a tenure from its launch.
    if (const auto role = heartbeat.text("Role"); role == "leader" || role == "candidate") {
      auto& claimed_at = seat(writer, collector).claimed_at;
      claimed_at = std::max(claimed_at, write.launched_at);
    }
  }
  world_.require(was_held_up || std::ranges::none_of(write.erased,
                                                     [&](const Ad& ad) {
                                                       return is_request(ad) &&
                                                              is_marked_by(peer_of(writer), ad) &&
                                                              leads(peer_of(writer), collector);
                                                     }),
                 writer.name + " withdraws the requests of the leader");
  if (std::ranges::none_of(write.ads, is_request)) return;

  if (!was_held_up || !leads(peer_of(writer), collector)) {
    auto& ours = seat(writer, collector);
    if (seat(peer_of(writer), collector).wrote_at > ours.wrote_at) ++counts_.takeovers;
    ours.wrote_at = write.launched_at;
    return;
  }
  world_.journal.tell(fmt::format("a late write of {} lands at {}", writer.name, collector.name));
  ++counts_.late_writes;
  if (std::ranges::any_of(write.ads, is_removal)) ++counts_.late_removals;
  late_writes_.push_back({&writer, &collector, world_.now()});
}

// A heartbeat that was made just before a freeze may be launched just after it.
bool LeaderOracle::is_stale(const Instance& writer, const Write& beat) const {
  const auto claims = [](const Ad& ad) { return ad.text("Role") == "leader"; };
  const bool is_outdated = world_.now() - beat.launched_at > world_.settings.tenure() / 2 ||
                           (leads(peer_of(writer), beat.collector) && std::ranges::any_of(beat.ads, claims));
  return writer.last_held_up() >= beat.launched_at && is_outdated;
}

void LeaderOracle::note_heartbeat(const Instance& writer, const Collector& collector, const Ad& heartbeat) {
  const auto role = heartbeat.text("Role");
  const auto now = world_.now();
  auto& ours = seat(writer, collector);
  if ((role == "leader") != leads(writer, collector))
    world_.journal.tell(fmt::format("{} says {} at {}", writer.name, role, collector.name));
  if (role != "leader" || now - ours.claimed_at > world_.settings.takeover_after) ours.claimed_since = now;
  if (role == "leader" || role == "candidate") ours.claimed_at = now;
  ours.leads_until = role == "leader" && writer.runs() ? now + world_.settings.takeover_after
                                                       : std::min(ours.leads_until, now);
  if (role == "leader" && incumbent_ == &peer_of(writer) &&
      incumbent_->sound_for() > world_.settings.longest_backoff())
    world_.require(false, fmt::format("{} leads at {}, although nothing was wrong with the leader",
                                      writer.name, collector.name));
}

void LeaderOracle::third_wrote(const Collector& collector) {
  ++counts_.third_writes;
  auto& [since, until] = intrusions_[&collector];
  if (world_.now() - until > 3 * world_.settings.interval / 2) since = world_.now();
  until = world_.now();
}

// ---- What stands

bool LeaderOracle::is_settled(const LateWrite& late) {
  const auto& settings = world_.settings;
  const auto& leader = peer_of(*late.writer);
  const auto stands = [&](const Ad* request) { return is_marked_by(*late.writer, *request); };
  if (!leads(leader, *late.collector) ||
      std::ranges::none_of(world_.model.requests_at(*late.collector), stands))
    return true;
  const auto had = std::min(world_.now() - late.landed_at, leader.sound_for() - settings.longest_backoff());
  world_.require(had < 2 * settings.interval + settings.query_timeout,
                 leader.name + " has not overwritten a late write");
  return false;
}

void LeaderOracle::look() {
  for (auto& [where, each] : seats_) {
    if (!where.first->runs()) each.leads_until = std::min(each.leads_until, world_.now());
  }
  std::erase_if(late_writes_, std::bind_front(&LeaderOracle::is_settled, this));

  const auto calm = world_.settings.longest_backoff() + world_.settings.takeover_after;
  if (incumbent_ == nullptr) incumbent_ = sole_leader();
  if (incumbent_ != nullptr && incumbent_->sound_for() < calm) incumbent_ = nullptr;
}

}  // namespace glidepath::simulation::ha
