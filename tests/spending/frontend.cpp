#include "spending/frontend.hpp"

#include <ranges>

#include "cycle/decide.hpp"
#include "cycle/saved_ledger.hpp"

namespace glidepath::testing::spending {
namespace {

using Source = SourceId::Kind;

auto failure(Failure::Kind kind) { return source_failure(kind, "a simulated fault", "wait"); }

std::string paid_tier_of(const Story& story) {
  const auto& paid = story.paid;
  auto text =
      fmt::format("  paid:\n    entries: Number >= {}\n    after: {}m\n", paid.first_entry, paid.after);
  if (paid.core_price != 1) text += fmt::format("    price: {} * entry.GLIDEIN_CPUS\n", paid.core_price);
  if (paid.max_cores) text += fmt::format("    max_cores: {}\n", *paid.max_cores);
  if (!paid.amount) return text;
  text += fmt::format("    budget:\n      amount: {}\n      from: 2027-01-15\n", *paid.amount);
  if (paid.last_day) text += fmt::format("      until: 2027-01-{}\n", *paid.last_day);
  return paid.monthly ? text + "      renews: monthly\n" : text;
}

ClientStatus status_of(const Factories::Client& client) {
  ClientStatus status;
  if (client.request) {
    status.published_requests = 1;
    status.published_max = client.request->max;
    status.published_idle = client.request->idle;
  }
  if (!client.counts) return status;
  const auto& counts = *client.counts;
  status.pilots = {counts.idle, counts.running, counts.held};
  status.heard_at = time_at(counts.heard_at);
  using enum FactoryCounter;
  for (const auto& [counter, value] : {std::pair{StatusIdle, counts.idle},
                                       {StatusPending, counts.idle},
                                       {StatusRunning, counts.running},
                                       {StatusHeld, counts.held},
                                       {RequestedIdle, counts.requested_idle},
                                       {RequestedAdjustedIdle, counts.requested_idle},
                                       {RequestedMaxGlideins, counts.requested_max}})
    status.counters.values.at(std::to_underlying(counter)) = value;
  return status;
}

EntryPtr as_advertised(const Entry& offer, const Factories::Entry& entry) {
  const auto copy = std::make_shared<Entry>(offer);
  copy->ad.set("GLIDEIN_In_Downtime", entry.in_downtime);
  copy->ad.set("LastHeardFrom", time_at(entry.heard_at));
  return copy;
}

}  // namespace

std::string settings_of(const Story& story) {
  auto text = fmt::format("interval: {}m\nsafety: {{lease: 10m}}\nfactories:\n", story.interval);
  for (Count factory = 0; factory < story.factories; ++factory) {
    text += fmt::format("  - {{collector: {}, identity: gfactory@f, my_identity: vo@f, token_dir: tokens}}\n",
                        collector_name(factory));
  }
  text += "groups:\n";
  for (std::size_t group = 0; group < story.groups; ++group)
    text += fmt::format("  g{0}: {{jobs: Team == {0} || Team == {1}}}\n", group, any_group);
  text += "tiers:\n";
  if (story.free_is_a_tier) text += fmt::format("  free: {{entries: Number < {}}}\n", story.paid.first_entry);
  return text + paid_tier_of(story);
}

Frontend::Frontend(const Story& story, const GridView& view, Factories& factories, Chance chance)
    : story_(story),
      factories_(factories),
      chance_(chance),
      config_(grid_config(settings_of(story))),
      snapshots_(config_, view) {}

std::vector<Count> Frontend::waits() const {
  return config_->tier_waits() |
         std::views::transform([](Seconds wait) { return (wait.count() + 59) / 60; }) |
         std::ranges::to<std::vector>();
}

void Frontend::live(const GridView& view, const Troubles& troubles, double bill) {
  minute_ = view.minute;
  now_ = {Instant{} + std::chrono::minutes{minute_}, time_at(minute_ + troubles.clock_error())};
  troubles_ = &troubles;
  const bool is_lost = story_.paid.amount && troubles.has(Spell::Kind::ledger_lost);
  if (is_lost && !std::exchange(owes_a_figure_, true)) {
    process_.reset();
    ledger_.reset();
  }
  const bool stops = troubles.has(Spell::Kind::stopped);
  const bool ends = stops || troubles.has(Spell::Kind::killed);
  if (!process_ && ends) return;
  if (!process_) start();
  if (owes_a_figure_ && !is_lost) {
    state_spent(bill);
    store();
  }
  if (ends || minute_ >= process_->next_cycle) run_cycle(view, ends);
  if (stops) change_requests([](auto& request) { request.reset(); });
  if (ends) process_.reset();
}

void Frontend::start() {
  process_.emplace(cycle::Controller({config_, nullptr}, cycle::Mode::serve, 1),
                   std::vector<demand::MatchCache>(story_.groups));
  auto state = stored_ ? cycle::decode_state(cycle::encode(*stored_)).value() : cycle::State{};
  if (ledger_) state.ledger = std::make_shared<Ledger>(cycle::decode_ledger(cycle::encode(*ledger_)).value());
  process_->controller.record_load(std::move(state), now_);
}

/// The operator knows the true bill, and tries again until the order is stored.
void Frontend::state_spent(double bill) {
  if (std::exchange(process_->awaits_order, true)) return;
  process_->controller.submit(
      {.verb = cycle::OperatorCommand::Verb::budget, .tier = "paid", .spent = bill},
      [this](const Result<std::string>& answer) {
        process_->awaits_order = false;
        owes_a_figure_ = !answer;
      },
      now_);
}

/// Publishing and storing run side by side, so the last cycle of a process may get any of them done.
void Frontend::run_cycle(const GridView& view, bool is_last) {
  auto& controller = process_->controller;
  const auto gets_done = [&] { return !is_last || chance_.happens(0.5); };
  process_->next_cycle = minute_ + story_.interval;
  controller.begin_cycle(now_);
  read(view);
  revoke_if_due();

  const auto input = controller.observe(now_);
  std::vector<std::optional<GroupMemory>> memories;
  for (const auto& group : config_->groups) memories.emplace_back(controller.memory_of(group.name));
  const auto plans = cycle::plan_all(*input, std::move(memories), process_->caches);
  const auto decisions = controller.decide(input, {plans.begin(), plans.end()}, now_);

  if (gets_done()) store();
  for (Count factory = 0; factory < story_.factories; ++factory) {
    if (input->snapshot.factories.contains(collector_name(factory)) && gets_done())
      publish(*decisions, factory);
  }
  if (is_last) return;
  store();
  revoke_if_due();
  controller.finish_cycle(now_);
}

void Frontend::read(const GridView& view) {
  const auto record = [&](const SourceId& source, SourceResult<safety::SourceReply> answer) {
    process_->controller.record(source, now_.instant, std::move(answer), now_);
  };
  record(cycle::pool_source(*config_), read_pool(view));
  if (troubles_->has(Spell::Kind::schedd_fails)) {
    record({Source::schedd, "s"}, failure(Failure::Kind::timeout));
  } else {
    record({Source::schedd, "s"}, snapshots_.queue_of(view));
  }
  for (Count factory = 0; factory < story_.factories; ++factory)
    record({Source::factory, collector_name(factory)}, read_factory(factory));
}

SourceResult<safety::SourceReply> Frontend::read_pool(const GridView& view) {
  if (troubles_->has(Spell::Kind::pool_fails)) return failure(Failure::Kind::connectivity);
  if (!troubles_->has(Spell::Kind::young_collector)) return snapshots_.pool_of(view);
  auto pool = std::const_pointer_cast<Pool>(snapshots_.pool_of(view));
  pool->slots.resize(pool->slots.size() / 2);
  pool->young = failure(Failure::Kind::young_collector).error();
  return pool;
}

bool Frontend::reaches(Count factory) const {
  return !troubles_->has(Spell::Kind::unreachable, factory) &&
         !troubles_->has(Spell::Kind::collector_down, factory);
}

SourceResult<safety::SourceReply> Frontend::read_factory(Count factory) const {
  if (!reaches(factory)) return failure(Failure::Kind::connectivity);
  auto ads = std::make_shared<FactoryAds>();
  for (const auto& [entry, offer] : std::views::zip(factories_.entries(), snapshots_.entries())) {
    if (entry.factory != factory) continue;
    if (minute_ < entry.expires_at) ads->entries.push_back(as_advertised(*offer, entry));
    for (const auto& [group, client] : std::views::zip(config_->groups, entry.clients)) {
      if (client.request || client.counts)
        ads->clients[{group.client_name, offer->id.name}] = status_of(client);
    }
  }
  return ads;
}

/// A request that is not made again is withdrawn. One that is made stands for 7 to 30 minutes.
void Frontend::publish(const Decisions& decisions, Count factory) {
  const bool is_proven = !troubles_->has(Spell::Kind::unproven_publish, factory);
  for (auto&& [entry, offer] : std::views::zip(factories_.entries(), snapshots_.entries())) {
    if (entry.factory != factory) continue;
    for (auto&& [group, client] : std::views::zip(decisions.groups, entry.clients)) {
      if (!is_proven && chance_.happens(0.5)) continue;
      client.request.reset();
      const auto decision = std::ranges::find(group.entries, offer->id, &EntryDecision::id);
      if (decision == group.entries.end() || decision->not_sent) continue;
      if (decision->permitted() == Removal::all)
        throw std::logic_error("a request would kill running pilots");
      client.request = {
          decision->idle, decision->max,
          decision->permitted() == Removal::idle ? std::optional(decision->margin) : std::nullopt,
          minute_ + 10, minute_ + chance_.one_of({7, 15, 30, 30})};
    }
  }
  const SourceId publishing{Source::publishing, collector_name(factory)};
  if (!is_proven)
    return process_->controller.record_failure(publishing, failure(Failure::Kind::timeout).error(), now_);
  process_->controller.record_publish_result(publishing.name, {}, {}, {});
  process_->controller.record(publishing, now_.instant, {}, now_);
}

void Frontend::change_requests(const std::function<void(std::optional<RequestAd>&)>& change) {
  for (auto& entry : factories_.entries()) {
    for (auto& client : entry.clients) {
      if (client.request && reaches(entry.factory)) change(client.request);
    }
  }
}

void Frontend::revoke_if_due() {
  if (process_->controller.must_revoke())
    change_requests([](auto& request) { request->removal_margin.reset(); });
}

void Frontend::store() {
  auto& controller = process_->controller;
  auto& writing = process_->writing;
  if (!writing) writing = controller.next_write();
  if (!writing) return;
  if (troubles_->has(Spell::Kind::disk_stalls)) return controller.record_stalled_store(Seconds{8}, now_);
  const bool fails = troubles_->has(Spell::Kind::disk_fails);
  // The ledger is written first.
  if (!fails || chance_.happens(0.2)) {
    if (writing->ledger) ledger_ = writing->ledger;
    if (!fails || chance_.happens(0.5)) stored_ = std::exchange(writing, std::nullopt);
  }
  writing.reset();
  controller.record_write(fails ? failure(Failure::Kind::storage) : SourceResult<>{}, now_);
}

}  // namespace glidepath::testing::spending
