#include "cycle/bookkeeper.hpp"

#include "cycle/bookkeeping.hpp"

namespace glidepath::cycle {

void Bookkeeper::loaded(const Found& found) {
  is_loaded_ = true;
  ledger_ = found.ledger;
  const auto found_serial = ledger_ ? ledger_->serial : -1;
  is_lost_ = found.serial > found_serial;
  is_first_start_ = !ledger_ && !is_lost_ && !found.has_run_before;
  serial_ = std::max(found_serial, found.serial.value_or(0));
  observed_at_.reset();
  unstored_since_.reset();
}

void Bookkeeper::note_spent_file(const Path& path, const Result<SpentFigure>& figure) {
  spent_files_[path] = figure ? SpentFile{.figure = *figure} : SpentFile{.error = figure.error()};
}

std::shared_ptr<const Spending> Bookkeeper::observe(const config::Config& config, const Snapshot& snapshot,
                                                    Now now, const std::optional<Peer>& peer) {
  if (config.tiers.empty() && !ledger_) {
    is_first_start_ = false;
    return nullptr;
  }
  const auto spending = std::make_shared<Spending>(ledger_ ? *ledger_ : Ledger{.time = now.unix_time});
  const auto elapsed = observed_at_.transform([&](Instant then) { return now.instant - then; });
  spending->ledger.serial = ++serial_;
  const auto restated = restate_accounts(spending->ledger);
  advance(*spending, config, snapshot, now.unix_time, elapsed);
  note_losses(config, snapshot, *spending);
  if (peer && is_loaded_) {
    peer->sharing.update(*spending, ledger_.get(), restated, config, peer->view, now.instant);
  } else {
    go_without_peer(spending->ledger, config);
  }
  stated_.clear();
  note_what_is_stored(FactoryDelays(config), *spending);
  for (const auto& tier : config.tiers) {
    if (!tier.budget || !tier.budget->spent_file) continue;
    if (const auto file = spent_files_.find(*tier.budget->spent_file); file != spent_files_.end())
      spending->spent_files.insert(*file);
  }
  observed_at_ = now.instant;
  ledger_ = {spending, &spending->ledger};
  return spending;
}

std::set<std::string> Bookkeeper::restate_accounts(Ledger& ledger) const {
  std::set<std::string> restated;
  for (const auto& [tier, figure] : stated_) {
    auto& account = ledger.accounts[tier];
    if (account.stated == figure) continue;
    account = {
        .entries = account.entries, .since = figure.as_of, .stated = figure, .sharing = account.sharing};
    if (account.sharing) rank_statement(*account.sharing, figure);
    restated.insert(tier);
  }
  return restated;
}

void Bookkeeper::note_losses(const config::Config& config, const Snapshot& snapshot, Spending& spending) {
  auto& ledger = spending.ledger;
  if (std::exchange(is_first_start_, false)) {
    for (const auto& factory : config.factories) ledger.unchecked.insert(factory.collector);
  }
  look_for_an_earlier_run(spending, config, snapshot);
  if (!std::exchange(is_lost_, false)) return;
  for (auto& [tier, account] : ledger.accounts) {
    if (!stated_.contains(tier)) account.lost_at = spending.latest;
  }
}

void Bookkeeper::note_what_is_stored(const FactoryDelays& delays, Spending& spending) const {
  const auto now = spending.ledger.counted;
  spending.writes_ahead = writes_ahead_;
  if (!is_loaded_) {
    spending.not_stored = "the ledger has not been read";
  } else if (writes_ahead_ && now - unstored_since_.value_or(now) > delays.write_ahead) {
    spending.not_stored = "the ledger cannot be written";
  } else if (now - stored_at_ <= delays.write_ahead) {
    spending.stored_asks = stored_asks_;
  }
}

void Bookkeeper::adopt(const Decisions& decisions) {
  if (!decisions.ledger) return;
  ledger_ = decisions.ledger;
  if (is_loaded_) to_store_ = ledger_;
  if (!unstored_since_) unstored_since_ = ledger_->counted;
  // The disk may come to hold this ledger without our hearing of it.
  for (auto& [where, max] : stored_asks_)
    max = std::min(max, ledger_->lines.contains(where) ? ledger_->lines.at(where).asked : 0);
}

void Bookkeeper::stored(const Ledger& written) {
  stored_asks_.clear();
  for (const auto& [where, line] : written.lines) {
    const auto latest = ledger_->lines.find(where);
    if (line.asked > 0 && latest != ledger_->lines.end())
      stored_asks_[where] = std::min(line.asked, latest->second.asked);
  }
  stored_at_ = written.counted;
  unstored_since_.reset();
}

}  // namespace glidepath::cycle
