#include "cycle/account_merge.hpp"

#include <algorithm>

namespace glidepath::cycle {
namespace {

/// One instance's account of a tier, for the current period.
template <class AccountType>
struct Side {
  AccountType& account;
  UnixTime begin;

  [[nodiscard]] auto& sharing() const { return account.sharing.value(); }
  [[nodiscard]] double spent() const { return account.spent_since(begin); }
  [[nodiscard]] bool is_lost() const { return account.lost_at >= begin; }
  [[nodiscard]] bool is_whole() const { return !is_lost() && sharing().unheard_at < begin; }

  /// Of two figures that were given at once, the higher counts as the later.
  [[nodiscard]] std::pair<Count, double> statement() const {
    return {sharing().statement, account.stated.value_or(SpentFigure{}).spent};
  }

  /// Charges for pilots that were only watched are in the account of whoever asked for them.
  [[nodiscard]] bool has_own_charges() const { return sharing().has_asked && spent() > 0; }
};

class AccountMerge {
 public:
  AccountMerge(Spending& spending, const config::Tier& tier, const FactoryDelays& delays,
               const PeerLedger& peer)
      : spending_(spending),
        tier_(tier),
        delays_(delays),
        peer_(peer),
        ours_{spending.ledger.accounts.at(tier.name),
              tier.budget ? tier.budget->period_at(spending.earliest).begin : 0},
        theirs_{peer.ledger.accounts.at(tier.name), ours_.begin} {}

  bool run() {
    const bool was_lost = ours_.is_lost();
    if (theirs_.statement() > ours_.statement()) take_statement();
    const bool is_comparable = theirs_.statement() == ours_.statement();
    if (is_comparable && !is_one_history()) compare_origins();
    const bool is_newly_lost = !was_lost && ours_.is_lost();
    // One that takes itself for the only spender would ask again after a restart, whatever we had spent.
    const bool may_rely =
        is_comparable && !is_newly_lost && peer_.knows_our_doubt && !theirs_.sharing().is_sole;

    if (may_rely && knows_better()) {
      copy_account();
      copy_lines();
    } else if (may_rely && fills_our_gap()) {
      ours_.sharing().unheard_at.reset();
      raise_to_theirs();
      add_lines(true);
    } else {
      if (is_comparable && !peer_.is_fresh && (theirs_.is_whole() || !ours_.is_whole())) raise_to_theirs();
      if (has_asked_lately()) add_lines(false);
    }
    return is_newly_lost;
  }

 private:
  [[nodiscard]] bool is_one_history() const {
    return ours_.sharing().statement > 0 || ours_.sharing().origin == theirs_.sharing().origin;
  }

  [[nodiscard]] bool has_asked_lately() const {
    return theirs_.sharing().asked_at >= peer_.ledger.counted - delays_.usual_gap;
  }

  [[nodiscard]] bool knows_better() const {
    if (!theirs_.is_whole()) return false;
    if (!is_one_history() && (ours_.has_own_charges() || !theirs_.sharing().has_asked)) return false;
    return !ours_.is_whole() ||
           (theirs_.sharing().leads && !ours_.sharing().leads && peer_.knows_our_requests);
  }

  /// Neither asks after its gap has begun, so the one whose gap began later has missed nothing.
  [[nodiscard]] bool fills_our_gap() const {
    return !ours_.is_whole() && is_one_history() && !ours_.is_lost() && !theirs_.is_lost();
  }

  /// An operator's later figure replaces all that was charged before it, on both instances.
  void take_statement() {
    auto& account = ours_.account;
    auto& sharing = ours_.sharing();
    const auto figure = theirs_.account.stated.value_or(SpentFigure{});
    const auto stated_at = spending_.earliest - std::max<UnixTime>(peer_.ledger.time - figure.as_of, 0) -
                           static_cast<UnixTime>(peer_.age);
    if (account.lost_at < stated_at) account.lost_at.reset();
    if (sharing.unheard_at < stated_at) sharing.unheard_at.reset();
    if (peer_.is_fresh && theirs_.is_whole()) {
      account.buckets = theirs_.account.buckets;
    } else {
      std::erase_if(account.buckets, [&](const Account::Bucket& each) { return each.time < stated_at; });
    }
    if (account.since > stated_at + static_cast<UnixTime>(delays_.usual_gap))
      account.lost_at = spending_.latest;
    account.stated = theirs_.account.stated;
    account.since = theirs_.account.since;
    sharing.statement = theirs_.sharing().statement;
    sharing.origin = theirs_.sharing().origin;
  }

  /// Two accounts that were opened apart. If both have charges of their own, nobody knows the sum.
  void compare_origins() {
    auto& sharing = ours_.sharing();
    if (ours_.is_lost()) return;
    if (theirs_.has_own_charges() || (theirs_.is_lost() && !sharing.has_asked)) {
      ours_.account.lost_at = spending_.latest;
    } else if (ours_.spent() == 0 && theirs_.spent() == 0 && !theirs_.is_lost() && !sharing.leads &&
               (theirs_.sharing().leads || theirs_.sharing().origin < sharing.origin)) {
      sharing.origin = theirs_.sharing().origin;
    }
  }

  void charge(double amount) {
    ours_.account.charge(spending_.latest, amount, tier_.budget ? tier_.budget->term.begin : 0);
  }

  void raise_to_theirs() {
    if (is_one_history() || theirs_.has_own_charges()) charge(theirs_.spent() - ours_.spent());
  }

  void copy_account() {
    auto& account = ours_.account;
    account.since = theirs_.account.since;
    account.lost_at = theirs_.account.lost_at;
    account.stated = theirs_.account.stated;
    account.buckets = theirs_.account.buckets;
    ours_.sharing().origin = theirs_.sharing().origin;
    ours_.sharing().has_asked |= theirs_.sharing().has_asked;
    ours_.sharing().unheard_at = theirs_.sharing().unheard_at;
    spending_.ledger.unchecked.clear();  // Pilots that we find later are no surprise.
  }

  /// A line says what its account has yet to be charged, so the two go together.
  void copy_lines() {
    if (!peer_.has_lines || !tier_.has_limits()) return;
    auto& lines = spending_.ledger.lines;
    std::erase_if(lines, [&](const auto& each) {
      return each.second.tier == tier_.name && !each.second.is_counted && each.second.standing == 0;
    });
    for (auto [where, line] : peer_.ledger.lines) {
      if (line.tier != tier_.name) continue;
      charge(line.cost_of(line.let_pass(peer_.age)));
      const auto seen = lines.find(where);
      // What the collector shows us now may be newer.
      if (seen != lines.end()) line.allow_for(seen->second);
      line.is_counted = seen != lines.end() && seen->second.is_counted;
      lines.insert_or_assign(where, std::move(line));
    }
  }

  /// Commits the other's requests, which the collector may no longer show, and perhaps its past too.
  void add_lines(bool with_the_past) {
    for (const auto& [where, line] : peer_.ledger.lines) {
      if (line.tier != tier_.name || (!with_the_past && line.since_count + line.before_count == 0)) continue;
      const auto [known, is_new] = spending_.ledger.lines.try_emplace(where, line);
      auto& own = known->second;
      if (is_new) continue;
      own.allow_for(line);
      if (!with_the_past || line.count_age <= delays_.usual_gap) continue;
      own.count_age = std::max(own.count_age, line.count_age);
      own.doubt = std::max(own.doubt, line.doubt);
    }
  }

  Spending& spending_;
  const config::Tier& tier_;
  const FactoryDelays& delays_;
  const PeerLedger& peer_;
  Side<Account> ours_;
  Side<const Account> theirs_;
};

}  // namespace

bool merge_account(Spending& spending, const config::Tier& tier, const FactoryDelays& delays,
                   const PeerLedger& peer) {
  const auto theirs = peer.ledger.accounts.find(tier.name);
  if (theirs == peer.ledger.accounts.end() || !theirs->second.sharing) return false;
  return AccountMerge(spending, tier, delays, peer).run();
}

}  // namespace glidepath::cycle
