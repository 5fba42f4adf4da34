#include "demand/tier_room.hpp"

#include <algorithm>
#include <set>

#include "demand/budget_standing.hpp"

namespace glidepath::demand {
namespace {

constexpr Count no_limit = 1'000'000'000;

/// A Factory's counts are samples, minutes apart, so a provider's bill may be a little above our count.
constexpr double sampling_error = 0.01;

/// Rounding must not make a sum that fitted when it was planned too large when it is checked.
Count whole_pilots(double pilots) {
  return static_cast<Count>(std::clamp<double>(pilots + 1e-6, 0, no_limit));
}

LedgerLine line_for(const TierRoom::Row& row, const std::string& tier, const Snapshot& snapshot,
                    const FactoryDelays& delays) {
  const auto& id = row.plan->entry->id;
  const GroupEntry where{row.group->name, id};
  const bool is_known = snapshot.spending && snapshot.spending->ledger.lines.contains(where);
  auto line = is_known ? snapshot.spending->ledger.lines.at(where) : LedgerLine{};
  line.follow(tier, row.plan->tier.value());
  if (const auto ads = snapshot.factories.find(id.collector); !is_known && ads != snapshot.factories.end())
    line.observe({*ads->second, row.group->client_name, id.name}, delays);
  line.asked = 0;
  return line;
}

bool has_lost_its_count(const LedgerLine& line) { return line.count && !line.is_counted; }

std::string where_contested(const Ledger& ledger, const std::string& tier) {
  const auto account = ledger.accounts.find(tier);
  if (account == ledger.accounts.end()) return {};
  const auto& sharing = account->second.sharing;
  return sharing ? sharing->contested_at : "";
}

}  // namespace

TierRoom::TierRoom(const config::Config& config, std::size_t tier, const Snapshot& snapshot, UnixTime now,
                   std::span<const Row> rows)
    : tier_(&config.tiers.at(tier)),
      now_(snapshot.spending ? snapshot.spending->latest : now),
      delays_(config) {
  if (tier_->budget) budget_ = budget_standing(*tier_, snapshot.spending.get(), now);
  std::set<GroupEntry> given;
  for (const auto& row : rows) {
    given.emplace(row.group->name, row.plan->entry->id);
    add_to_totals(rows_.emplace_back(line_for(row, tier_->name, snapshot, delays_), row.plan, row.present),
                  1);
  }
  if (!snapshot.spending) return;
  contested_at_ = where_contested(snapshot.spending->ledger, tier_->name);
  for (const auto& [where, line] : snapshot.spending->ledger.lines) {
    if (line.tier == tier_->name && !given.contains(where))
      add_to_totals(without_row_.emplace_back(line, nullptr, 0), 1);
  }
}

void TierRoom::add_to_totals(const Booking& booking, double sign) {
  cores_ += sign * static_cast<double>(booking.seats()) * booking.line.cores.value_or(1);
  committed_ += sign * booking.line.cost_of(booking.line.reserved);
}

double TierRoom::unspent() const { return budget_->amount - budget_->spent * (1 + sampling_error); }

// Even a request that adds no seat must fit, since it has the Factory replace the pilots that end.

Count TierRoom::highest_by_cores(const Booking& booking) const {
  if (!tier_->max_cores) return no_limit;
  const auto& line = booking.line;
  const auto room = static_cast<double>(*tier_->max_cores) - cores_;
  const auto seats = whole_pilots(static_cast<double>(booking.seats()) + room / line.cores.value_or(1));
  if (seats < booking.seats()) return 0;
  return (line.cores ? seats : std::min<Count>(seats, 1)) - line.pilots().held;
}

Count TierRoom::highest_by_budget(const Booking& booking) const {
  if (!budget_) return no_limit;
  if (budget_->state != BudgetState::open || !booking.plan->tier->price) return 0;
  const auto& line = booking.line;
  if (line.cost_of(1) == 0) return no_limit;
  const auto room = unspent() - committed_;
  const auto seats =
      whole_pilots((line.reserved - line.doubt + room / line.cost_of(1)) / (line.life + delays_.acting));
  return seats < line.paid_seats() ? 0 : seats - line.pilots().held;
}

bool TierRoom::may_ask(const Booking& booking) const {
  const auto& terms = *booking.plan->tier;
  if (!contested_at_.empty()) return false;
  if (!terms.is_certain || (tier_->has_limits() && has_lost_its_count(booking.line))) return false;
  return !budget_ || (budget_->state == BudgetState::open && terms.price);
}

Count TierRoom::most_if_alone(std::size_t row) const {
  const auto& line = rows_[row].line;
  if (!may_ask(rows_[row])) return 0;
  auto most = no_limit;
  if (tier_->max_cores)
    most = line.cores ? whole_pilots(static_cast<double>(*tier_->max_cores) / *line.cores) : 1;
  if (budget_ && line.cost_of(1) > 0)
    most = std::min(most, whole_pilots(unspent() / line.cost_of(line.life + delays_.acting)));
  return most;
}

Count TierRoom::highest_max(const Booking& booking) const {
  if (!may_ask(booking)) return 0;
  return std::max<Count>(std::min(highest_by_cores(booking), highest_by_budget(booking)), 0);
}

Count TierRoom::take_up_to(std::size_t row, Count max) {
  auto& booking = rows_[row];
  max = std::min(max, highest_max(booking));
  if (max <= 0) return 0;
  add_to_totals(booking, -1);
  booking.line.ask(max, delays_);
  add_to_totals(booking, 1);
  return max;
}

bool TierRoom::take_one(std::size_t row) {
  return most_for(row) > 0 && take_up_to(row, rows_[row].next_max()) > 0;
}

Count TierRoom::most_for(std::size_t row) const {
  return std::max<Count>(highest_max(rows_[row]) - rows_[row].next_max() + 1, 0);
}

std::string TierRoom::why_no_more(std::size_t row) const {
  if (most_for(row) > 0) return {};
  const auto& booking = rows_[row];
  const auto& terms = *booking.plan->tier;
  const auto& name = tier_->name;
  if (!terms.is_certain) return fmt::format("`entries` of tier {} ends in error for this entry", name);
  if (budget_ && budget_->state != BudgetState::open)
    return fmt::format("the budget of tier {} allows no pilot: {}", name, budget_->detail);
  if (!contested_at_.empty()) {
    return fmt::format(
        "the limits of tier {} allow no pilot while the other instance may be asking at Factory {}", name,
        contested_at_);
  }
  if (budget_ && !terms.price) {
    return fmt::format("the budget of tier {} cannot price a pilot here: {}", name,
                       tier_->price ? "its `price` gives no number of 0 or more for this entry"
                                    : "the entry states no cores, so set the tier's `price`");
  }
  if (has_lost_its_count(booking.line))
    return fmt::format("tier {} waits for the Factory to count its pilots here again", name);
  if (highest_by_budget(booking) < booking.next_max())
    return fmt::format("the budget of tier {} has no room for another pilot", name);
  if (!booking.line.cores && booking.next_max() + booking.line.pilots().held > 1)
    return fmt::format("max_cores of tier {} allows one pilot here until one has shown its cores", name);
  return fmt::format("max_cores of tier {} has no room for another pilot", name);
}

bool TierRoom::is_exhausted() const {
  if (budget_->state != BudgetState::open) return false;
  bool has_a_price = false;
  for (const auto& booking : rows_) {
    if (!booking.plan->tier->price) continue;
    if (booking.line.asked > 0 || highest_by_budget(booking) > booking.line.pilots().running) return false;
    has_a_price = true;
  }
  return has_a_price || budget_->left <= committed_;
}

TierStanding TierRoom::standing() const {
  TierStanding standing{
      .name = tier_->name, .rows = std::ssize(rows_), .max_cores = tier_->max_cores, .budget = budget_};
  std::set<EntryId> entries;
  for (const auto& booking : rows_) entries.insert(booking.plan->entry->id);
  standing.entries = std::ssize(entries);
  for (const auto* bookings : {&rows_, &without_row_}) {
    for (const auto& booking : *bookings) {
      const auto& line = booking.line;
      const auto cores = line.cores.value_or(0);
      standing.running_cores += cores * static_cast<double>(line.pilots().running);
      standing.queued_cores += cores * static_cast<double>(line.pilots().idle);
      standing.cores += cores * static_cast<double>(booking.seats());
      standing.cores_are_exact &= booking.seats() == 0 || (line.cores && line.is_counted);
    }
  }
  if (auto& budget = standing.budget) {
    budget->committed = std::max(committed_, 0.0);
    if (budget->left) budget->left = std::max(*budget->left - budget->committed, 0.0);
    budget->runs_out_at = end_at_this_rate(*budget, now_);
    if (is_exhausted()) {
      budget->state = BudgetState::exhausted;
      budget->detail = "what is neither spent nor committed pays for no further pilot's whole life";
      budget->remedy =
          budget->committed > 0 ? "wait for pilots to end early, or raise `amount`" : "raise `amount`";
      if (tier_->budget->renews == config::Renewal::monthly) budget->remedy += "; it renews with the month";
    }
  }
  return standing;
}

}  // namespace glidepath::demand
