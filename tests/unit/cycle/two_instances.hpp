#pragma once

#include "base/log.hpp"
#include "cycle/controller.hpp"
#include "cycle/decide.hpp"
#include "cycle/saved_ledger.hpp"
#include "support/pool_fixture.hpp"

namespace glidepath::testing {

/// A fake Factory with one entry. Its pilots have one core, start at once, run for an hour, and never join.
struct FakeHaFactory {
  std::string entry;
  std::map<Writer, Heartbeat> heartbeats{};
  std::optional<PilotsAsked> request{};
  UnixTime requested_at = 0;
  std::vector<UnixTime> ends{};  // Of the running pilots.
  UnixTime counted_at = 0;
  double bill = 0;

  void live_a_minute(UnixTime now) {
    bill += static_cast<double>(ends.size()) / 60;
    std::erase_if(ends, [&](UnixTime end) { return end <= now; });
    if (now - requested_at > 900) request.reset();
    while (request && request->idle > 0 && std::ssize(ends) < request->max) ends.push_back(now + 3600);
    counted_at = now;
  }

  [[nodiscard]] FactoryAdsPtr ads(const std::string& collector) const {
    const auto ads = std::make_shared<FactoryAds>();
    ads->entries.push_back(std::make_shared<Entry>(
        EntryId{collector, entry + "@g@f"},
        ad_from(
            fmt::format(R"(Site = "{}"; GLIDEIN_CPUS = 1; GLIDEIN_Max_Walltime = 3600; LastHeardFrom = {})",
                        entry, counted_at))));
    const auto asked = request.value_or(PilotsAsked{});
    ads->clients[{"vo.main", entry + "@g@f"}] = {.pilots = PilotCounts{0, std::ssize(ends), 0},
                                                 .published_max = asked.max,
                                                 .published_requests = request ? 1 : 0,
                                                 .published_idle = asked.idle,
                                                 .heard_at = counted_at};
    return ads;
  }
};

/// The controllers of the instances `a` and `b`, driven as their supervisors would, at the Factories `f` and
/// `g`. A beat takes 5 s, and a cycle a minute.
struct TwoInstances {
  struct Host {
    std::string name;
    std::optional<cycle::Controller> controller{};
    std::optional<std::string> state{};
    std::optional<std::string> ledger{};
    std::set<std::string> cut_from{};
    bool has_ha = true;
    bool is_frozen = false;
    bool reads_pool = true;
    UnixTime clock_error = 0;
    UnixTime next_cycle = 0;

    [[nodiscard]] cycle::State stored() const { return cycle::decode_state(state.value()).value(); }
    [[nodiscard]] bool leads() const { return controller && controller->followed().size() < 2; }
    [[nodiscard]] const BudgetStanding& budget() const {
      return controller->decisions()->tiers.at(0).budget.value();
    }
    [[nodiscard]] Count asks() const { return controller->decisions()->totals().idle; }
  };

  TwoInstances() {
    for (const auto* name : {"s1", "s2"}) pool.add_schedd_ad(name);
    for (auto& [collector, factory] : factories) factory.live_a_minute(time);
  }
  TwoInstances(const TwoInstances&) = delete;
  TwoInstances& operator=(const TwoInstances&) = delete;
  ~TwoInstances() { log::redirect(earlier_log); }

  [[nodiscard]] config::ConfigPtr config_of(const Host& host) const {
    return config_from(fmt::format(
        R"(name: vo
pool: {{collectors: cm, schedds: all, token_dir: tokens, pilot_signing_key: KEY}}
factories:
  - {{collector: f, identity: gfactory@f, my_identity: vo@f, token_dir: tokens}}
  - {{collector: g, identity: gfactory@f, my_identity: vo@f, token_dir: tokens}}
stage: {{url: "http://frontend/stage"}}
policy: packing
groups: {{main: {{}}}}
{}
{})",
        host.has_ha ? fmt::format("ha: {{instances: [a, b], instance: {}}}", host.name) : "", settings));
  }

  [[nodiscard]] Now now_at(const Host& host) const {
    return {Instant{} + Seconds{time}, time + host.clock_error};
  }

  void start(Host& host) {
    auto state = host.state ? host.stored() : cycle::State{};
    if (host.ledger) state.ledger = std::make_shared<Ledger>(cycle::decode_ledger(*host.ledger).value());
    host.controller.emplace(cycle::Setup{config_of(host), nullptr}, cycle::Mode::serve, ++runs);
    host.controller->record_load(std::move(state), now_at(host));
    host.next_cycle = 0;
  }

  void start_both() {
    start(a);
    start(b);
    run(std::chrono::minutes{5});
  }

  static void kill(Host& host) { host.controller.reset(); }

  /// As after a restart of each collector, or once the ads have expired.
  void lose_heartbeats() {
    for (auto& [collector, factory] : factories) factory.heartbeats.clear();
  }

  /// Whether it runs or not. Returns the reply.
  std::string order(Host& host, const cycle::OperatorCommand& command) {
    Result<std::string> reply;
    if (host.controller) {
      host.controller->submit(
          command, [&](Result<std::string> answer) { reply = std::move(answer); }, now_at(host));
      store(host);
    } else {
      auto state = host.stored();
      reply = apply(command, *config_of(host), now_at(host).unix_time, state);
      host.state = encode(state);
    }
    return reply.value();
  }

  void run(Seconds span) {
    for (const auto end = time + span.count(); time < end;) {
      time += 5;
      for (auto& [collector, factory] : factories) {
        if (time % 60 == 0) factory.live_a_minute(time);
      }
      most_pilots = std::max(most_pilots, pilots());
      for (auto* host : {&a, &b}) {
        if (host->controller && !host->is_frozen) step(*host);
      }
    }
  }

  [[nodiscard]] double bill() const { return factories.at("f").bill + factories.at("g").bill; }
  [[nodiscard]] Count pilots() const {
    return std::ssize(factories.at("f").ends) + std::ssize(factories.at("g").ends);
  }

  [[nodiscard]] std::vector<Downtime> downtimes_of(const Host& host) const {
    return host.controller->status(now_at(host)).orders.downtimes;
  }

  std::string settings;
  Host a{"a"};
  Host b{"b"};
  std::map<std::string, FakeHaFactory> factories{{"f", {"F"}}, {"g", {"G"}}};
  PoolFixture pool;
  UnixTime time = 1'894'708'800;  // Noon on 15 January 2030.
  Count most_pilots = 0;
  std::string logged;

 private:
  static SourceResult<safety::SourceReply> no_answer() {
    return source_failure(Failure::Kind::timeout, "cut", "");
  }

  void step(Host& host) {
    for (auto& [collector, factory] : factories) {
      if (host.has_ha) beat(host, collector, factory);
    }
    if (time >= host.next_cycle || host.controller->lead_has_moved()) run_cycle(host);
    store(host);
  }

  void beat(Host& host, const std::string& collector, FakeHaFactory& factory) const {
    const auto now = now_at(host);
    const auto own = host.controller->next_beat(collector, now);
    if (host.controller->leadership().at(collector).is_resigning())
      host.controller->leadership().stepped_down(collector);
    if (host.cut_from.contains(collector))
      return host.controller->record_beat(collector, own, now, std::unexpected(no_answer().error()), now);
    factory.heartbeats.insert_or_assign(own.writer, own);
    OtherHeartbeats others;
    for (const auto& [writer, heartbeat] : factory.heartbeats) {
      if (writer != own.writer) others.genuine.push_back(heartbeat);
    }
    host.controller->record_beat(collector, own, now, std::move(others), now);
  }

  void read(Host& host) const {
    const auto now = now_at(host);
    const auto& config = *host.controller->config();
    const auto record = [&](const SourceId& source, SourceResult<safety::SourceReply> answer) {
      host.controller->record(source, now.instant, std::move(answer), now);
    };
    const auto seen = pool.snapshot(config);
    record(cycle::pool_source(config), host.reads_pool ? seen.pool : no_answer());
    for (const auto& [name, queue] : seen.queues) record({SourceId::Kind::schedd, name}, queue);
    for (const auto& [collector, factory] : factories)
      record({SourceId::Kind::factory, collector},
             host.cut_from.contains(collector) ? no_answer() : factory.ads(collector));
  }

  void run_cycle(Host& host) {
    auto& controller = host.controller.value();
    const auto now = now_at(host);
    host.next_cycle = time + 60;
    controller.begin_cycle(now);
    read(host);
    const auto input = controller.observe(now);
    const auto plans = cycle::plan_all(*input, {controller.memory_of("main")}, {});
    const auto decisions = controller.decide(input, {plans.begin(), plans.end()}, now);
    for (const auto& entry : decisions->groups.at(0).entries) {
      if (entry.not_sent) continue;
      auto& factory = factories.at(entry.id().collector);
      factory.request = entry.sent();
      factory.requested_at = time;
    }
  }

  void store(Host& host) const {
    while (const auto state = host.controller->next_write()) {
      if (state->ledger) host.ledger = cycle::encode(*state->ledger);
      host.state = encode(*state);
      host.controller->record_write({}, now_at(host));
    }
  }

  std::uint64_t runs = 0;
  log::Sink earlier_log = log::redirect([this](log::Level, std::string_view line) { logged += line; });
};

}  // namespace glidepath::testing
