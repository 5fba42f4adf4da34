#include "demand/budget_standing.hpp"

#include <algorithm>

namespace glidepath::demand {
namespace {

constexpr UnixTime one_hour = 3600;

struct Stop {
  BudgetState state;
  std::string detail;
  std::string remedy;
};

std::optional<Stop> outside_its_term(const config::Period& term, UnixTime earliest, UnixTime latest) {
  const std::string_view clocks =
      latest - earliest > one_hour ? ", by our clock or a Factory collector's, and the two disagree" : "";
  if (earliest < term.begin) {
    return Stop{BudgetState::not_begun, fmt::format("it begins at {}{}", format_time(term.begin), clocks),
                "wait, or change `from`"};
  }
  if (term.contains(latest)) return std::nullopt;
  return Stop{BudgetState::ended, fmt::format("it ended at {}{}", format_time(*term.end), clocks),
              "set the next period's `from`, `until` and `amount`"};
}

std::optional<Stop> unusable_figure(const config::Budget& budget, const SpentFile& file, UnixTime begin,
                                    UnixTime now) {
  if (!file.figure) {
    return Stop{BudgetState::spent_file_unreadable, "its spent_file gives no figure: " + file.error,
                "write what the period has cost into that file, such as 1234.5, or take `spent_file` out"};
  }
  const auto as_of = file.figure->as_of;
  const auto stale = [&](std::string_view fault) {
    return Stop{
        BudgetState::spent_file_stale,
        fmt::format("the figure in {} is of {}, {}", budget.spent_file->string(), format_time(as_of), fault),
        "write the provider's current figure into that file, and see to whatever should update it"};
  };
  if (as_of > now + one_hour) return stale("which is in the future");
  if (as_of < begin) return stale("before this period began");
  if (Seconds{now - as_of} > budget.spent_file_max_age)
    return stale(
        fmt::format("older than spent_file_max_age, {}", format_duration(budget.spent_file_max_age)));
  return std::nullopt;
}

std::optional<Stop> missing_charges(const config::Tier& tier, const Account& account,
                                    const BudgetStanding& standing) {
  const auto matters = [&](std::optional<UnixTime> until) {
    return until >= standing.period.begin && !(standing.provider && standing.provider->as_of >= until);
  };
  const auto remedy =
      fmt::format("{}{}say what the period has cost so far: `glidepath budget {} --spent N`",
                  account.sharing ? "let both instances run and reach its Factories, or " : "",
                  tier.budget->spent_file ? "update the spent_file, or " : "", tier.name);
  if (matters(account.lost_at)) {
    return Stop{
        BudgetState::ledger_lost,
        fmt::format("ledger.json was missing or out of date at {}, so what was spent until then is unknown",
                    format_time(account.lost_at.value_or(0))),
        remedy};
  }
  if (!account.sharing || !matters(account.sharing->unheard_at)) return std::nullopt;
  return Stop{BudgetState::peer_unheard,
              "the other instance may have spent while this one was stopped or cut off, and has not yet said "
              "how much",
              remedy};
}

void count_spent(const Account& account, UnixTime now, BudgetStanding& standing) {
  const auto begin = standing.period.begin;
  const bool is_stated = account.stated && account.stated->as_of >= begin;
  standing.spent = account.spent_since(begin);
  if (!is_stated && account.since > begin) standing.counted_since = account.since;
  const auto counted = standing.spent;
  if (const auto& figure = standing.provider; figure && figure->as_of >= begin)
    standing.spent = std::max(standing.spent, figure->spent + account.charged_since(figure->as_of));

  const auto from = std::max(account.since, (now / one_hour - 24) * one_hour);  // Where a bucket begins.
  if (now - from < one_hour) return;
  // A provider that has billed more than we counted for the same time will go on doing so.
  const auto markup = counted > 0 && !standing.counted_since ? standing.spent / counted : 1;
  standing.burn_rate = markup * account.charged_since(from) * one_hour / static_cast<double>(now - from);
}

/// Returns why what was spent is unknown, if it is.
std::optional<Stop> read_ledger(const config::Tier& tier, const Spending& spending,
                                BudgetStanding& standing) {
  const auto& budget = *tier.budget;
  std::optional<Stop> unknown;
  if (budget.spent_file) {
    const auto read = spending.spent_files.find(*budget.spent_file);
    const auto file = read != spending.spent_files.end()
                          ? read->second
                          : SpentFile{.error = budget.spent_file->string() + " has not been read yet"};
    standing.provider = file.figure;
    unknown = unusable_figure(budget, file, standing.period.begin, spending.latest);
  }
  if (const auto account = spending.ledger.accounts.find(tier.name);
      account != spending.ledger.accounts.end()) {
    count_spent(account->second, spending.latest, standing);
    if (!unknown) unknown = missing_charges(tier, account->second, standing);
  } else {
    count_spent({.since = spending.latest}, spending.latest, standing);
  }
  if (spending.not_stored.empty()) return unknown;
  return Stop{BudgetState::not_stored, spending.not_stored,
              "mend state_dir; `glidepath status` says what fails"};
}

}  // namespace

std::optional<UnixTime> end_at_this_rate(const BudgetStanding& standing, UnixTime now) {
  constexpr double ten_years = 10 * 365 * 24;
  if (!standing.left || standing.burn_rate.value_or(0) <= 0 || !standing.period.contains(now))
    return std::nullopt;
  const auto hours = *standing.left / *standing.burn_rate;
  if (hours > ten_years) return std::nullopt;
  const auto end = now + static_cast<UnixTime>(hours * one_hour);
  return standing.period.contains(end) ? std::optional(end) : std::nullopt;
}

BudgetStanding budget_standing(const config::Tier& tier, const Spending* spending, UnixTime now) {
  const auto& budget = tier.budget.value();
  const auto earliest = spending != nullptr ? spending->earliest : now;
  const auto latest = spending != nullptr ? spending->latest : now;
  // The earlier clock names the period, so that no step of one clock brings a new month's amount.
  BudgetStanding standing{.amount = budget.amount, .period = budget.period_at(earliest)};
  auto unknown = spending != nullptr ? read_ledger(tier, *spending, standing) : std::nullopt;
  if (!unknown) standing.left = std::max(budget.amount - standing.spent, 0.0);
  if (auto stop = outside_its_term(budget.term, earliest, latest).or_else([&] { return unknown; })) {
    standing.state = stop->state;
    standing.detail = std::move(stop->detail);
    standing.remedy = std::move(stop->remedy);
  }
  return standing;
}

}  // namespace glidepath::demand
