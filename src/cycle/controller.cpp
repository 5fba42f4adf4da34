#include "cycle/controller.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "base/log.hpp"
#include "cycle/decide.hpp"
#include "cycle/known_ids.hpp"
#include "model/slot_ad.hpp"

namespace glidepath::cycle {
namespace {

using Kind = SourceId::Kind;

SourceId state_source(const config::Config& config) { return {Kind::state, config.state_dir.string()}; }

template <class T>
SourceResult<safety::SourceReply> without_reply(const SourceResult<T>& answer) {
  return answer ? SourceResult<safety::SourceReply>() : std::unexpected(answer.error());
}

}  // namespace

SourceId pool_source(const config::Config& config) {
  return {Kind::pool, fmt::format("{}", fmt::join(config.pool.collectors, ","))};
}

Controller::Controller(Setup setup, Mode mode, std::uint64_t seed)
    : setup_(std::move(setup)), mode_(mode), random_(seed), writer_(Writer::of(*config(), seed)) {
  if (config()->ha) leadership_.emplace(config());
  expect_sources();
}

bool Controller::reconfigure(Setup setup, Now now) {
  const bool changed = !config::same_queries(*setup_.config, *setup.config);
  for (const auto& factory : config()->factories) {
    if (!std::ranges::contains(setup.config->factories, factory)) second_writers_.forget(factory.collector);
  }
  setup_ = std::move(setup);
  if (leadership_) leadership_->reconfigure(config());
  if (changed) {
    health_.forget_answers();
    state_.known_schedds =
        safety::KnownSchedds(state_.known_schedds.discovered());  // `exclude_schedds` may have changed.
    state_.known_schedds.pause();
    schedds_ = {};
    publish_results_.clear();
  }
  expect_sources();
  review_gate(now);
  return changed;
}

// ---- What the sources say

void Controller::record(const SourceId& source, Instant asked, SourceResult<safety::SourceReply> answer,
                        Now now) {
  // The collector has dropped this schedd since the read began, and a late answer must not make it healthy.
  if (source.kind == Kind::schedd && answer && address_of(source.name) == nullptr) return;
  if (source.kind == Kind::pool && answer) update_schedds(*std::get<PoolPtr>(*answer), now);
  if (source.kind == Kind::pool && !answer) state_.known_schedds.pause();
  if (source.kind == Kind::factory && answer) {
    const auto& ads = *std::get<FactoryAdsPtr>(*answer);
    state_.note_offered(source.name, ads);
    auto others = ads.writers;
    others.erase(writer_);
    second_writers_.read(source.name, std::move(others), asked, now.instant);
  }
  const bool was_blocked = health_.has_blockers();
  const bool changes_sent = source.kind == Kind::publishing && (!answer || failure_of(source) != nullptr);
  update_health(source, asked, std::move(answer), now);
  if (changes_sent) marked_.reset();
  // Reviewing the gate walks every source, and there can be hundreds of schedds. So a schedd's answer causes
  // a review only if it opens or closes the gate.
  if (source.kind != Kind::schedd || health_.has_blockers() != was_blocked) review_gate(now);
}

void Controller::record_failure(const SourceId& source, Failure failure, Now now) {
  record(source, now.instant, std::unexpected(std::move(failure)), now);
}

void Controller::update_health(const SourceId& source, Instant asked,
                               SourceResult<safety::SourceReply> answer, Now now) {
  const auto status = sources().find(source);
  if (status == sources().end()) return;
  if (answer) {
    health_.succeed(source, asked, *std::move(answer));
  } else {
    health_.fail(source, answer.error(), now.instant + backoff(status->second.failures_in_a_row + 1));
  }
  event_log_.source(source, status->second.failure());
}

void Controller::note_read_by_start(AttributeNames in_the_pool) {
  std::vector<const RawAd*> templates;
  for (const auto& group : state_.groups | std::views::values) {
    for (const auto& entry : group.entries | std::views::values) {
      for (const auto& pilot : entry.learned.pilots.templates) {
        if (pilot.ad) templates.push_back(pilot.ad.get());
      }
    }
  }
  read_by_start_ = glidepath::read_by_start(templates);
  read_by_start_.merge(in_the_pool);
}

void Controller::update_schedds(const Pool& pool, Now now) {
  note_read_by_start(pool.read_by_start);
  for (const auto& name : state_.known_schedds.update(pool, *config(), now.instant)) {
    log::warning("schedd {} is forgotten: it has been missing for safety.forget_schedd_after", name);
  }
  expect_sources();
  const auto expected = state_.known_schedds.expected(*config());
  state_.optional_schedds.classify(pool, expected, *config());
  const auto [moved, unlisted] = schedds_.update(pool, expected);
  for (const auto& name : moved) health_.retry_now({Kind::schedd, name});
  for (const auto& name : unlisted) {
    update_health(
        {Kind::schedd, name}, now.instant,
        source_failure(
            Failure::Kind::vanished, "the pool collector does not list it, so its jobs are unknown",
            fmt::format("start it or correct its name; to go on without it, `glidepath ignore {} --for 1h`",
                        name)),
        now);
  }
}

void Controller::expect_sources() {
  std::set<SourceId> expected{pool_source(*config()), state_source(*config())};
  for (const auto& name : state_.known_schedds.expected(*config())) expected.insert({Kind::schedd, name});
  for (const auto& group : config()->groups) expected.insert({Kind::group, group.name});
  for (const auto& factory : config()->factories) {
    expected.insert({{Kind::factory, factory.collector}, {Kind::publishing, factory.collector}});
    if (leadership_ && mode_ == Mode::serve) expected.insert({Kind::heartbeat, factory.collector});
  }
  health_.expect(expected);
  std::erase_if(state_.offered,
                [&](const auto& each) { return !expected.contains({Kind::factory, each.first}); });
  ++sources_revision_;
}

void Controller::review_gate(Now now) {
  state_.expire_leave_to_remove(now.unix_time);
  for (const auto& name : state_.optional_schedds.watch(health_, config()->safety, now.instant)) {
    log::warning(
        "schedd {} is optional and has been failing for safety.forget_schedd_after, so it is ignored until "
        "it answers",
        name);
  }
  std::set<SourceId> ignored;
  for (const auto& name : state_.optional_schedds.set_aside()) ignored.insert({Kind::schedd, name});
  for (const auto& each : state_.ignored_until) ignored.insert(each.first);
  health_.ignore(ignored);
  doubts_ = doubts_of_sole_lead(now);
  sole_since_ = doubts_.empty() ? std::optional(sole_since_.value_or(now.instant)) : std::nullopt;
  if (gate_.watch(health_, now.instant, doubts_)) must_revoke_ = revoked_ = true;
  event_log_.gate(gate_.reasons(config()->safety, now.instant));
}

void Controller::record_publish_result(const std::string& collector, PublishResult published, Instant asked,
                                       Instant now) {
  if (published.other_writers) {
    second_writers_.saw(collector, *published.other_writers, asked, now);
    second_writers_.published(collector, now);
  }
  if (leadership_ && mode_ == Mode::serve)
    carry_over_.note_encoded(collector, !published.other_writers, published.ids, state_.pilot_ids);
  if (note_published(state_.pilot_ids, std::exchange(published.ids, {}))) writes_.request();
  auto& latest = publish_results_[collector];
  const bool same_skipped = latest ? latest->skipped == published.skipped : published.skipped.empty();
  latest = std::make_shared<PublishResult>(std::move(published));
  if (!same_skipped) marked_.reset();
}

void Controller::record_monitoring_result(const SourceResult<>& answer) {
  monitoring_warning_.reset();
  if (answer) return;
  monitoring_warning_ = Warning(Warning::Kind::monitoring_ads,
                                "cannot publish the monitoring ads, which needs DAEMON in the pool ({}): {}; "
                                "`monitor: {{ads: false}}` turns them off",
                                to_string(answer.error().kind), answer.error().detail);
}

SkippedEntries Controller::skipped() const {
  SkippedEntries skipped;
  for (const auto& [collector, published] : publish_results_)
    skipped.insert(published->skipped.begin(), published->skipped.end());
  return skipped;
}

const Failure* Controller::failure_of(const SourceId& source) const {
  const auto found = sources().find(source);
  return found == sources().end() ? nullptr : found->second.failure();
}

// The planner gets only `skipped()`. It takes such an entry for one without pilots, and a collector that
// fails proves no such thing.
SkippedEntries Controller::not_sent() const {
  auto unsent = skipped();
  for (const auto& factory : decided_->config->factories) {
    const auto* failure = failure_of({Kind::publishing, factory.collector});
    if (failure == nullptr) continue;
    const auto why = fmt::format("publishing to Factory {} fails ({})", factory.collector, failure->kind);
    for (const auto& group : decided_->groups) {
      for (const auto& entry : group.entries) {
        if (entry.id().collector == factory.collector)
          unsent.try_emplace({group.group->name, entry.id()}, why);
      }
    }
  }
  return unsent;
}

// Marking walks every row and copies the decisions. A publish that fails must not wait for that before it is
// followed by a revocation, so it is done only when someone asks.
const DecisionsPtr& Controller::decisions() const {
  if (marked_ || !decided_) return marked_;
  const auto unsent = not_sent();
  if (unsent.empty()) return marked_ = decided_;
  const auto marked = std::make_shared<Decisions>(*decided_);
  marked->mark_not_sent(unsent);
  return marked_ = marked;
}

// ---- A cycle

void Controller::begin_cycle(Now now) {
  cycle_began_ = now;
  review_gate(now);
}

CycleInputPtr Controller::observe(Now now) {
  review_lead(now);
  const auto& followed = followed_when_observed_.emplace(this->followed());
  auto snapshot = health_.snapshot();
  snapshot.skipped = skipped();
  snapshot.leaking = leaking(state_.pilot_ids);
  for (const auto& [tier, figure] : state_.stated_spent) bookkeeper_.state_spent(tier, figure);
  snapshot.spending = bookkeeper_.observe(*config(), snapshot, now, peer_for_ledger(followed, now));
  auto orders = with_configured_downtimes(state_.orders, *config(), now.unix_time);
  // A command that is not stored yet may cancel a drain, so no drain removes anything until it is. And
  // though a drain skips rule R4, it waits for a leader to settle.
  if (writes_.has_changes() || is_unsettled_leader(now)) {
    for (auto& drain : orders.drains) drain.level = Removal::no;
  }
  const bool adds_history = mode_ != Mode::serve || !history_counted_at_ ||
                            cycle_began_.instant - *history_counted_at_ >= config()->interval;
  return std::make_shared<CycleInput>(
      setup_, std::move(snapshot), std::move(orders), now, health_.oldest_answer(),
      !followed.empty() && followed.size() == config()->factories.size(), adds_history, followed);
}

GroupMemory Controller::memory_of(const std::string& group) const {
  const auto found = state_.groups.find(group);
  return found == state_.groups.end() ? GroupMemory{} : found->second;
}

GroupPlanPtr Controller::last_plan_held(const std::string& group) const {
  if (decided_) {
    for (const auto& each : decided_->groups) {
      if (each.group->name != group) continue;
      auto plan = std::make_shared<GroupPlan>(demand::held(*each.plan));
      // A tier is known by its place, which after a reload may be another's or none's.
      if (decided_->config != config()) {
        for (auto& entry : plan->entries) entry.tier.reset();
      }
      return plan;
    }
  }
  return std::make_shared<GroupPlan>();
}

DecisionsPtr Controller::decide(const CycleInputPtr& input,
                                const std::vector<SourceResult<GroupPlanPtr>>& plans, Now now) {
  std::vector<GroupPlanPtr> usable;
  std::vector<std::optional<GroupMemory>> memories;
  auto earlier = std::exchange(state_.groups, {});  // Drops groups that are no longer configured.
  for (const auto& [group, plan] : std::views::zip(input->setup.config->groups, plans)) {
    if (plan) update_health({Kind::group, group.name}, now.instant, {}, now);
    auto& before = earlier[group.name];
    state_.groups[group.name] = plan ? memory_after(**plan, group, input->snapshot) : before;
    memories.push_back(plan ? std::optional(std::move(before)) : std::nullopt);
    usable.push_back(plan ? *plan : last_plan_held(group.name));
  }
  if (input->adds_history) {
    history_counted_at_ = cycle_began_.instant;
    state_.history_counted_at = cycle_began_.unix_time;
  }
  review_gate(now);

  unfinished_.emplace(++cycle_, input, std::move(memories), gate_, now.instant);
  input_ = input;
  auto decisions = cycle::decide(*input, std::move(usable), gate_, now.instant);
  if (input->adds_history) age(state_.pilot_ids, decisions);
  if (!input->followed.empty()) carry_over_.follow_requests(*input, state_);
  carry_over_.ledger().note_decisions(decisions, input->snapshot);
  carry_over_.state_has_changed();
  adopt_ledger(decisions);
  decisions.ids = std::make_shared<KnownIds>(state_.pilot_ids);
  decided_ = std::make_shared<Decisions>(std::move(decisions));
  marked_.reset();
  revoked_ = false;
  writes_.request();
  end_finished_drains(status(now));
  return decided_;
}

CyclePtr Controller::finish_cycle(Now now) {
  if (!unfinished_) return nullptr;
  unfinished_->decisions = decisions();
  unfinished_->skipped = not_sent();
  event_log_.cycle(status(now));
  return std::make_shared<Cycle>(*std::exchange(unfinished_, std::nullopt));
}

// ---- The stored state

void Controller::adopt_ledger(const Decisions& decisions) {
  bookkeeper_.adopt(decisions);
  const auto& ledger = bookkeeper_.ledger();
  if (!ledger) return;
  state_.ledger = ledger;
  state_.ledger_serial = ledger->serial;
  std::erase_if(state_.stated_spent, [&](const auto& each) {
    const auto account = ledger->accounts.find(each.first);
    return account != ledger->accounts.end() && account->second.stated == each.second;
  });
}

void Controller::end_finished_drains(const Status& outcome) {
  drain_watch_.note_credentials(outcome);
  state_.uncounted_credentials = drain_watch_.uncounted(outcome);
  // A command that is not stored yet may order the same drain again.
  if (writes_.has_changes()) return;
  for (const auto& drain : state_.orders.drains) {
    if (!drain_watch_.is_finished(drain, outcome, input_->snapshot)) continue;
    writes_.add({.make =
                     [scope = drain.scope](State& state) {
                       std::erase_if(state.orders.drains,
                                     [&](const Drain& each) { return each.scope == scope; });
                       return describe(scope);
                     },
                 .on_stored =
                     [this](const std::string& scope) {
                       log::info("the drain of {} is over: its pilots are gone", scope);
                       must_revoke_ = revoked_ = true;
                     }});
  }
}

void Controller::submit(OperatorCommand command, std::function<void(Result<std::string>)> reply, Now now) {
  if (!state_loaded_)
    return reply(fail("the state cannot be read, so this could not be kept; see `glidepath status`"));
  using enum OperatorCommand::Verb;
  if (follows() && (command.verb == drain || command.verb == drain_all))
    return reply(
        fail("this instance does not lead, and only the leader removes pilots; `glidepath status` says who "
             "leads"));
  // These commands can make a published removal unwanted, so it is revoked before the command is stored.
  const bool revokes = command.verb == cancel_drain || command.verb == drain || command.verb == ignore;
  if (revokes) must_revoke_ = revoked_ = true;
  writes_.add({.make = [this, command = std::move(command),
                        now](State& state) { return apply(command, *config(), now.unix_time, state); },
               .on_stored =
                   [this, revokes](const std::string& message) {
                     log::info("by an operator's command: {}", message);
                     if (revokes) must_revoke_ = revoked_ = true;
                   },
               .reply = std::move(reply)});
}

void Controller::record_load(SourceResult<State> loaded, Now now) {
  update_health(state_source(*config()), now.instant, without_reply(loaded), now);
  if (loaded) {
    // Schedds that were found while the file could not be read must not be forgotten.
    auto schedds = state_.known_schedds.discovered();
    schedds.insert(loaded->known_schedds.discovered().begin(), loaded->known_schedds.discovered().end());
    state_ = *std::move(loaded);
    state_.known_schedds = safety::KnownSchedds(std::move(schedds));
    state_loaded_ = true;
    bookkeeper_.loaded({.ledger = std::exchange(state_.ledger, nullptr),
                        .serial = state_.ledger_serial,
                        .has_run_before = state_.history_counted_at || !state_.groups.empty()});
    note_read_by_start(read_by_start_);
    gate_.budget().turns.clear();
    for (const auto& [where, covers] : state_.removing) gate_.budget().turns.try_emplace(where, covers);
    drain_watch_ = DrainWatch(state_.uncounted_credentials);
    if (const auto then = state_.history_counted_at) {
      history_counted_at_ =
          now.instant - std::clamp(Seconds{now.unix_time - *then}, Seconds{0}, 2 * config()->interval);
    }
    expect_sources();
  }
  review_gate(now);
}

std::optional<State> Controller::next_write() {
  if (!state_loaded_ || mode_ != Mode::serve) return std::nullopt;
  auto next = writes_.begin(state_);
  if (!next) return next;
  ledger_in_writing_ = next->ledger;
  next->removing.clear();
  for (const auto& [where, turn] : gate_.budget().turns) next->removing.emplace(where, turn.covers);
  return next;
}

bool Controller::record_write(const SourceResult<>& outcome, Now now) {
  const bool had_changes = writes_.has_changes();
  writes_.end(outcome, state_);
  if (const auto ledger = std::exchange(ledger_in_writing_, nullptr); ledger && outcome) {
    bookkeeper_.stored(*ledger);
    carry_over_.ledger().note_stored(*ledger);
  }
  carry_over_.state_has_changed();
  record(state_source(*config()), now.instant, without_reply(outcome), now);
  return had_changes;
}

void Controller::record_stalled_store(Duration waited, Now now) {
  if (state_loaded_) writes_.overdue();
  record_failure(state_source(*config()),
                 {Failure::Kind::storage,
                  fmt::format("state.json has not been {} within {}", state_loaded_ ? "written" : "read",
                              format_duration(waited)),
                  "see whether the disk that holds state_dir is failing or overloaded"},
                 now);
}

Status Controller::status(Now now) const {
  auto blockers = health_.blockers();
  std::ranges::copy(doubts_, std::back_inserter(blockers));
  Status status{
      .config = config(),
      .now = now,
      .cycle = cycle_,
      .gate_reasons = blockers.empty() ? gate_.reasons(config()->safety, now.instant) : std::move(blockers),
      .sources = sources(),
      .input = input_,
      .decisions = decisions(),
      .revoked = revoked_,
      .publish_results = publish_results_,
      .ignored_until = state_.ignored_until,
      .orders = with_configured_downtimes(state_.orders, *config(), now.unix_time),
      .warnings = {},
      .traffic = {},
      .withdrawing = withdrawing_,
      .ha = leadership_.transform([&](const Leadership& each) { return each.status(self_at(now)); }),
      .follows = follows()};
  status.warnings = warnings_in(status, health_.snapshot(),
                                monitoring_warning_ ? std::set{*monitoring_warning_} : std::set<Warning>{});
  return status;
}

}  // namespace glidepath::cycle
