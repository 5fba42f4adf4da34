#include "cycle/ledger_sharing.hpp"

#include <algorithm>
#include <ranges>

#include "cycle/account_merge.hpp"

namespace glidepath::cycle {
namespace {

constexpr std::size_t most_runs_heard = 4;

double seconds_in(Duration span) { return std::chrono::duration<double>(span).count(); }

bool has_asked_in(const Ledger& ledger, const std::string& tier) {
  return std::ranges::any_of(ledger.lines | std::views::values,
                             [&](const LedgerLine& line) { return line.tier == tier && line.asked > 0; });
}

/// The view over all Factories at which a tier may have entries.
struct TierView {
  TierView(const Sharing& sharing, const PeerView& view) {
    for (const auto& [collector, at] : view.factories) {
      leads_anywhere |= at.is_ours;
      if (sharing.not_at.contains(collector)) continue;
      leads |= at.is_ours;
      is_watched &= at.is_watched;
      if (at.is_contested) contested_at = collector;
      silence = std::min(silence.value_or(at.silence), at.silence);
    }
  }

  bool leads = false;
  bool leads_anywhere = false;
  bool is_watched = true;
  std::string contested_at;
  std::optional<Duration> silence;
};

/// The other instance needs our word to spend again after a long silence, but for these two other ways.
bool peer_could_not_spend(const Sharing& sharing, const config::Tier& tier, const Spending& spending) {
  if (!sharing.is_sole || !tier.budget) return sharing.is_sole;
  const bool period_has_begun_since =
      static_cast<double>(spending.latest - tier.budget->period_at(spending.latest).begin) <
      sharing.unwatched;
  return !period_has_begun_since && !tier.budget->spent_file;
}

/// Returns true if the other instance may have spent while we could not watch.
bool keep_watch(Sharing& sharing, const config::Tier& tier, const Spending& spending,
                const config::Config& config, const PeerView& peer) {
  const TierView view(sharing, peer);
  const auto usual_gap = FactoryDelays(config).usual_gap;
  const bool has_missed = sharing.unwatched > usual_gap && !peer_could_not_spend(sharing, tier, spending);
  if (has_missed) sharing.unheard_at = spending.latest;
  if (view.is_watched) sharing.unwatched = 0;
  // With a margin, so that the other instance has surely noticed a gap of its own.
  const auto long_silence = 1.25 * usual_gap + seconds_in(2 * config.ha.value().takeover_after);
  sharing.is_sole |= seconds_in(view.silence.value_or(Duration{})) > long_silence;
  sharing.leads = view.leads && view.contested_at.empty();
  // A follower sends nothing, and plans as it would after a takeover.
  sharing.contested_at = view.leads_anywhere && tier.has_limits() ? view.contested_at : "";
  return has_missed;
}

/// An account that is older than `ha` is all that there is, since the other instance has yet to hear of it.
Sharing first_sharing(const Account& account, bool is_older_than_ha, std::string origin) {
  return {.origin = std::move(origin),
          .statement = account.stated ? account.stated->as_of : 0,
          .has_asked = is_older_than_ha,
          .is_sole = is_older_than_ha};
}

void note_entries(Sharing& sharing, const std::map<std::string, bool>& by_collector) {
  for (const auto& [collector, has_entries] : by_collector) {
    if (has_entries) sharing.not_at.erase(collector);
    if (!has_entries) sharing.not_at.insert(collector);
  }
}

std::optional<Count> serial_heard(const Ledger& ledger, const Writer& writer) {
  const auto found = std::ranges::find(ledger.heard, writer.mark, &LedgerStamp::writer);
  return found == ledger.heard.end() ? std::nullopt : std::optional(found->serial);
}

void note_heard(Ledger& ledger, const HeardLedger& heard) {
  std::erase_if(ledger.heard, [&](const LedgerStamp& each) { return each.writer == heard.writer.mark; });
  if (ledger.heard.size() >= most_runs_heard) ledger.heard.erase(ledger.heard.begin());
  ledger.heard.push_back({heard.writer.mark, heard.shared.ledger.serial});
}

}  // namespace

void LedgerSharing::hear(HeardLedger heard) {
  const auto known = heard_.find(heard.writer);
  if (known == heard_.end() && heard_.size() >= most_runs_heard) heard_.erase(heard_.begin());
  heard_.insert_or_assign(Writer(heard.writer), std::move(heard));
}

void LedgerSharing::update(Spending& spending, const Ledger* before, const std::set<std::string>& restated,
                           const config::Config& config, const PeerView& view, Instant now) {
  auto& ledger = spending.ledger;
  std::erase_if(heard_, [&](const auto& each) {
    return serial_heard(ledger, each.first) >= each.second.shared.ledger.serial;
  });
  for (const auto& tier : config.tiers) {
    auto& account = ledger.accounts.at(tier.name);
    const bool existed = before != nullptr && before->accounts.contains(tier.name);
    auto& in_run = tiers_.try_emplace(tier.name, ledger.serial, ledger.serial).first->second;
    if (account.sharing && before != nullptr) account.sharing->unwatched += ledger.counted - before->counted;
    if (!account.sharing) account.sharing = first_sharing(account, existed, writer_.mark);
    auto& sharing = *account.sharing;
    if (restated.contains(tier.name) && account.stated) {
      // A new account has watched nothing since the figure was given, which may be long ago.
      const auto age = std::max(static_cast<double>(ledger.time - account.stated->as_of), 0.0);
      sharing.unwatched = existed ? std::min(age, sharing.unwatched) : age;
    }
    if (existed && has_asked_in(*before, tier.name)) {
      in_run.asked_in = std::max(in_run.asked_in, before->serial);
      sharing.asked_at = before->counted;
    }
    note_entries(sharing, std::exchange(in_run.has_entries, {}));
    sharing.has_asked |= sharing.asked_at.has_value();
    sharing.is_sole &= !view.peer_runs && heard_.empty();
    const bool is_newly_lost =
        account.lost_at && (!existed || account.lost_at != before->accounts.at(tier.name).lost_at);
    if (keep_watch(sharing, tier, spending, config, view) || is_newly_lost) in_run.doubted_in = ledger.serial;
  }
  // The state holds an operator's figure until a ledger has it, even one that the other's would replace.
  if (!restated.empty()) return;
  for (const auto& heard : std::exchange(heard_, {}) | std::views::values)
    take_in(heard, spending, config, now);
}

void LedgerSharing::take_in(const HeardLedger& heard, Spending& spending, const config::Config& config,
                            Instant now) {
  const auto knows_up_to = heard.is_fresh ? serial_heard(heard.shared.ledger, writer_) : std::nullopt;
  for (const auto& tier : config.tiers) {
    auto& in_run = tiers_.at(tier.name);
    const bool has_new_doubt = merge_account(spending, tier, FactoryDelays(config),
                                             {.ledger = heard.shared.ledger,
                                              .has_lines = heard.shared.has_lines,
                                              .is_fresh = heard.is_fresh,
                                              .age = seconds_in(now - heard.heard_at),
                                              .knows_our_requests = knows_up_to >= in_run.asked_in,
                                              .knows_our_doubt = knows_up_to >= in_run.doubted_in});
    if (has_new_doubt) in_run.doubted_in = spending.ledger.serial;
  }
  note_heard(spending.ledger, heard);
}

void LedgerSharing::note_decisions(const Decisions& decisions, const Snapshot& snapshot) {
  if (tiers_.empty()) return;
  const auto& tiers = decisions.config->tiers;
  const bool all_see = std::ranges::none_of(
      decisions.groups, [](const GroupDecision& each) { return each.plan->visibility == Visibility::blind; });
  std::vector<std::map<std::string, bool>> found(tiers.size());
  for (const auto& [collector, ads] : snapshot.factories) {
    if (!all_see || ads->entries.empty()) continue;  // A collector that has just restarted has none yet.
    for (auto& has_entries : found) has_entries[collector] = false;
  }
  for (const auto& group : decisions.groups) {
    for (const auto& entry : group.entries) {
      if (const auto& terms = entry.plan->tier; terms && terms->tier < found.size())
        found[terms->tier][entry.id().collector] = true;
    }
  }
  for (auto&& [tier, has_entries] : std::views::zip(tiers, found)) {
    if (tiers_.contains(tier.name)) tiers_.at(tier.name).has_entries = std::move(has_entries);
  }
}

void LedgerSharing::note_stored(const Ledger& written) {
  for (const auto& [tier, account] : written.accounts) {
    if (account.sharing && tiers_.contains(tier))
      tiers_.at(tier).is_stored_as_sole = account.sharing->is_sole;
  }
}

SharedLedger LedgerSharing::to_share(const Ledger& ledger, const config::Config& config) const {
  Ledger shared{
      .serial = ledger.serial, .time = ledger.time, .counted = ledger.counted, .heard = ledger.heard};
  for (const auto& [tier, account] : ledger.accounts) {
    if (config.tier_named(tier) == nullptr || !tiers_.contains(tier)) continue;
    auto& [entries, since, lost_at, stated, buckets, sharing] = shared.accounts[tier] = account;
    entries.clear();
    if (!sharing) continue;
    sharing->is_sole |= tiers_.at(tier).is_stored_as_sole;  // What a restart would find counts too.
    if (!has_asked_in(ledger, tier)) continue;
    sharing->has_asked = true;
    sharing->asked_at = ledger.counted;
  }
  for (const auto& [where, line] : ledger.lines) {
    if (const auto* tier = config.tier_named(line.tier); tier != nullptr && tier->has_limits())
      shared.lines.emplace(where, line);
  }
  return {std::move(shared)};
}

void rank_statement(Sharing& sharing, const SpentFigure& figure) {
  sharing.statement = std::max(sharing.statement + 1, figure.as_of);
  sharing.unheard_at.reset();
}

void go_without_peer(Ledger& ledger, const config::Config& config) {
  for (auto& account : ledger.accounts | std::views::values) {
    if (!account.sharing) continue;
    account.sharing->contested_at.clear();
    if (config.ha) continue;
    account.lost_at = std::max(account.lost_at, account.sharing->unheard_at);
    account.sharing.reset();
  }
}

}  // namespace glidepath::cycle
