#include "service/ledger.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "service/drains.hpp"
#include "util/log.hpp"

namespace glidepath::service {
namespace {

using safety::SourceId;
using Kind = SourceId::Kind;

SourceId state_source(const config::Config& config) { return {Kind::state, config.state_dir.string()}; }

Answer<safety::Snapshot> without_snapshot(const Answer<>& answer) {
  return answer.transform([] { return safety::Snapshot{}; });
}

}  // namespace

SourceId pool_source(const config::Config& config) {
  return {Kind::pool, fmt::format("{}", fmt::join(config.pool.collectors, ","))};
}

Ledger::Ledger(Setup setup, Mode mode, Store& store, std::uint64_t seed)
    : setup_(std::move(setup)), mode_(mode), store_(store), random_(seed) {
  expect_sources();
}

bool Ledger::reconfigure(Setup setup, Now now) {
  const bool changed = !config::see_alike(*setup_.config, *setup.config);
  setup_ = std::move(setup);
  if (changed) {
    health_.forget_answers();
    state_.roster = safety::Roster(state_.roster.discovered());  // Exclusions must be seen again.
    addresses_.clear();
    receipts_.clear();
  }
  review(now);
  return changed;
}

void Ledger::begin_cycle(Now now) {
  if (!state_loaded_) load_state(now);
  review(now);
}

void Ledger::record(const SourceId& source, Instant asked, Answer<safety::Snapshot> answer, Now now) {
  // A read that began before its schedd vanished says nothing about now.
  if (source.kind == Kind::schedd && answer && address_of(source.name) == nullptr) return;
  if (source.kind == Kind::pool && answer) take_roll(*std::get<PoolPtr>(*answer), now);
  note(source, asked, std::move(answer), now);
  review(now);
}

void Ledger::note(const SourceId& source, Instant asked, Answer<safety::Snapshot> answer, Now now) {
  const auto before = sources().find(source);
  if (before == sources().end()) return;
  narrator_.source(source, answer ? nullptr : &answer.error());
  if (answer) {
    health_.succeed(source, asked, *std::move(answer));
  } else {
    health_.fail(source, answer.error(), now.instant + backoff(before->second.failures_in_a_row + 1));
  }
}

void Ledger::take_roll(const Pool& pool, Now now) {
  for (const auto& name : state_.roster.update(pool, *config(), now.instant)) {
    log::warning("schedd {} is forgotten: it has been missing for safety.forget_schedd_after", name);
  }
  expect_sources();
  const auto earlier = std::exchange(addresses_, {});
  for (const auto& name : state_.roster.expected(*config())) {
    const SourceId schedd{Kind::schedd, name};
    if (const auto ad = pool.schedds.find(name); ad != pool.schedds.end()) {
      addresses_[name] = ad->second.address;
      if (!earlier.contains(name) || earlier.at(name) != ad->second.address) health_.retry_now(schedd);
      continue;
    }
    note(schedd, now.instant,
         failed(
             Failure::Kind::vanished, "the pool collector does not list it, so its jobs are unknown",
             fmt::format("start it or correct its name; to go on without it, `glidepath ignore {} --for 1h`",
                         name)),
         now);
  }
}

void Ledger::expect_sources() {
  std::set<SourceId> expected{pool_source(*config()), state_source(*config())};
  for (const auto& name : state_.roster.expected(*config())) expected.insert({Kind::schedd, name});
  for (const auto& group : config()->groups) expected.insert({Kind::group, group.name});
  for (const auto& factory : config()->factories) {
    expected.insert({{Kind::factory, factory.collector}, {Kind::publishing, factory.collector}});
  }
  health_.expect(expected);
}

void Ledger::review(Now now) {
  state_.expire_orders(now.unix_time);
  expect_sources();
  const auto ignored = state_.ignored_until | std::views::keys;
  health_.ignore({ignored.begin(), ignored.end()});
  if (gate_.watch(health_, now.instant)) must_revoke_ = revoked_ = true;
  narrator_.gate(gate_.reasons(config()->safety, now.instant));
}

void Ledger::load_state(Now now) {
  auto loaded = store_.load();
  if (loaded) {
    // Schedds that were found while the file could not be read must not be forgotten.
    auto schedds = state_.roster.discovered();
    schedds.insert(loaded->roster.discovered().begin(), loaded->roster.discovered().end());
    state_ = std::move(*loaded);
    state_.roster = safety::Roster(std::move(schedds));
    state_loaded_ = true;
    gate_.budget().restore(state_.removing);
  }
  note(state_source(*config()), now.instant,
       loaded.transform([](const State&) { return safety::Snapshot{}; }), now);
}

void Ledger::save_state(Now now) {
  if (!state_loaded_ || mode_ != Mode::serve) return;
  state_.removing = gate_.budget().removing();
  note(state_source(*config()), now.instant, without_snapshot(store_.save(state_)), now);
}

void Ledger::record_receipt(const std::string& collector, Receipt receipt) {
  receipts_[collector] = std::make_shared<Receipt>(std::move(receipt));
}

void Ledger::record_announcement(const Answer<>& answer) {
  monitoring_warning_.reset();
  if (answer) return;
  monitoring_warning_ = fmt::format(
      "cannot publish the monitoring ads, which needs DAEMON in the pool ({}): {}; "
      "`monitor: {{ads: false}}` turns them off",
      to_string(answer.error().kind), answer.error().detail);
}

const ScheddAddress* Ledger::address_of(const std::string& schedd) const {
  const auto found = addresses_.find(schedd);
  return found == addresses_.end() ? nullptr : &found->second;
}

ObservationPtr Ledger::observe(Now now) const {
  return std::make_shared<Observation>(setup_, health_.sight(), state_.orders, now, health_.oldest_answer());
}

demand::GroupMemory Ledger::memory_of(const std::string& group) const {
  const auto found = state_.groups.find(group);
  return found == state_.groups.end() ? demand::GroupMemory{} : found->second;
}

demand::GroupPlanPtr Ledger::last_plan_held(const std::string& group) const {
  if (decisions_) {
    for (const auto& [each, plan] : std::views::zip(decisions_->config->groups, decisions_->plans)) {
      if (each.name == group) return std::make_shared<demand::GroupPlan>(demand::held(*plan));
    }
  }
  return std::make_shared<demand::GroupPlan>();
}

void Ledger::update_role(Now now) {
  const auto& standby = config()->standby;
  if (!standby) return;
  const bool active = mode_ != Mode::serve || standby_.update(health_, *standby, now.instant);
  if (active == std::exchange(standby_active_, active)) return;
  if (active) {
    log::warning("taking over: no Factory holds a request of the primary, {}", standby->primary);
  } else {
    log::info("stepping back: the primary, {}, is publishing again", standby->primary);
  }
}

CyclePtr Ledger::decide(const ObservationPtr& observation,
                        const std::vector<Answer<demand::GroupPlanPtr>>& plans, Now now) {
  auto decisions = std::make_shared<wire::Decisions>(observation->setup.config, observation->setup.manifest);
  std::vector<std::optional<demand::GroupMemory>> memories;
  for (const auto& [group, plan] : std::views::zip(decisions->config->groups, plans)) {
    note({Kind::group, group.name}, now.instant,
         plan.transform([](const auto&) { return safety::Snapshot{}; }), now);
    memories.emplace_back();
    if (plan) memories.back() = std::exchange(state_.groups[group.name], (*plan)->memory);
    decisions->plans.push_back(plan ? *plan : last_plan_held(group.name));
  }
  save_state(now);
  review(now);
  update_role(now);

  auto cycle = std::make_shared<Cycle>(++cycle_, observation, std::move(memories), gate_, now.instant,
                                       asleep(), decisions);
  decisions->rulings =
      gate_.decide({*decisions->config, decisions->plans, observation->oldest_answer}, now.instant);
  if (asleep()) gate_.budget() = {};  // Nothing is sent, so no entry has had its turn.
  decisions_ = decisions;
  revoked_ = false;

  const auto outcome = report(now);
  narrator_.cycle(outcome);
  std::erase_if(state_.orders.drains, [&](const demand::Drain& drain) {
    const bool finished = is_finished(drain, outcome, observation->sight);
    if (finished) log::info("the drain of {} is over: its pilots are gone", describe(drain.scope));
    return finished;
  });
  return cycle;
}

Result<std::string> Ledger::obey(const Instruction& instruction, Now now) {
  if (!state_loaded_)
    return fail("the state cannot be read, so this could not be kept; see `glidepath status`");
  std::set<EntryId> entries;
  for (const auto& [collector, offers] : health_.sight().factories) {
    for (const auto& entry : offers->entries) entries.insert(entry->id);
  }
  for (const auto& [group, memory] : state_.groups) {
    for (const auto& each : memory.entries) entries.insert(each.first);
  }

  auto changed = state_;
  auto message = service::obey(instruction, *config(), entries, now.unix_time, changed);
  if (!message) return message;
  if (const auto saved = store_.save(changed); !saved) return std::unexpected(saved.error().detail);
  state_ = std::move(changed);
  log::info("by an operator's command: {}", *message);

  // These can take the ground from under a removal that stands.
  using enum Instruction::Verb;
  if (instruction.verb == cancel_drain || instruction.verb == drain || instruction.verb == ignore) {
    must_revoke_ = revoked_ = true;
  }
  review(now);
  return message;
}

std::vector<std::string> Ledger::warnings() const {
  std::set<std::string> found;
  const auto add = [&](std::string_view about, const std::vector<std::string>& warnings) {
    for (const auto& warning : warnings) found.insert(fmt::format("{}: {}", about, warning));
  };
  const auto sight = health_.sight();
  if (sight.pool) {
    add("pool", sight.pool->warnings);
    for (const auto& [origin, slot] : sight.pool->skipped) {
      if (!origin.client.empty() && !origin.client.starts_with(config()->name + '.')) continue;
      found.insert(fmt::format("pool: skipped slot {}: an attribute is missing or unreadable", slot));
    }
  }
  for (const auto& [collector, offers] : sight.factories) add("factory " + collector, offers->warnings);
  for (const auto& [collector, receipt] : receipts_) {
    found.insert(receipt->warnings.begin(), receipt->warnings.end());
    for (const auto& [where, why] : receipt->omissions) {
      found.insert(fmt::format("group {}: no request for entry {}: {}", where.first, where.second, why));
    }
  }
  if (decisions_) {
    for (const auto& [group, plan] : std::views::zip(decisions_->config->groups, decisions_->plans)) {
      add("group " + group.name, plan->warnings);
    }
  }
  if (monitoring_warning_) found.insert(*monitoring_warning_);
  return {found.begin(), found.end()};
}

Report Ledger::report(Now now) const {
  return {.config = config(),
          .now = now,
          .cycle = cycle_,
          .gate_reasons = gate_.reasons(config()->safety, now.instant),
          .sources = sources(),
          .decisions = decisions_,
          .revoked = revoked_,
          .asleep = asleep(),
          .receipts = receipts_,
          .ignored_until = state_.ignored_until,
          .orders = state_.orders,
          .warnings = warnings(),
          .traffic = {}};
}

}  // namespace glidepath::service
