#include "model/ledger_line.hpp"

#include <algorithm>

#include "model/row.hpp"

namespace glidepath {
namespace {

double pilot_seconds(Count pilots, double seconds) { return static_cast<double>(pilots) * seconds; }

double in_seconds(Seconds span) { return static_cast<double>(span.count()); }

}  // namespace

FactoryDelays::FactoryDelays(const config::Config& config)
    : write_ahead(in_seconds(2 * config.interval + std::chrono::minutes{3})),
      acting(write_ahead + ad_lifetime + pass),
      usual_gap(between_counts + in_seconds(config.interval)) {}

FactoryReport::FactoryReport(const FactoryAds& ads, const std::string& client, const std::string& entry) {
  const auto& status = ads.client_status(client, entry);
  if (status.published_idle > 0) asking_max = status.published_max;
  if (const auto& pilots = status.pilots)
    count = {pilots->idle, pilots->running, pilots->held.value_or(0), status.heard_at};
  const auto* const offered = ads.entry_named(entry);
  offers_entry = offered != nullptr;
  ignores_us = offers_entry && !count && !status.unreadable;
  if (offered == nullptr || !count) return;
  const auto lag = time_in(offered->ad["LastHeardFrom"]).value_or(0) - count->heard_at;
  is_frozen = static_cast<double>(lag) > FactoryDelays::between_counts;
}

// A Factory holds a maximum against queued and running pilots alone, and may release the held ones.
Count LedgerLine::seats() const {
  const auto [idle, running, held, heard_at] = pilots();
  return std::max({idle + running, since_count, before_count}) + held;
}

void LedgerLine::follow(const std::string& tier_name, const TierTerms& terms) {
  tier = tier_name;
  if (terms.price) price = terms.price;
  if (terms.cores) cores = terms.cores;
  const auto running = in_seconds(terms.life.running);
  const auto waiting = in_seconds(terms.life.queueing);
  if (life_holds_for > 0 && (running < life || waiting < queueing)) {
    queueing = std::max(queueing, waiting);
  } else {
    queueing = waiting;
    life_holds_for = waiting + running;
    life = std::min(life, running);
  }
  reserved += pilot_seconds(paid_seats(), std::max(running - life, 0.0));
  life = std::max(life, running);
}

void LedgerLine::ask(Count max, const FactoryDelays& delays) {
  asked = max;
  allow_for(max, delays);
}

// While a request stands the Factory replaces each pilot that ends, and the last of them has a whole life.
void LedgerLine::allow_for(Count max, const FactoryDelays& delays) {
  standing = std::max(standing, max);
  since_count = std::max(since_count, max);
  acts_for = std::max(acts_for, delays.acting);
  quiet = 0;
  reserved = std::max(reserved, doubt + pilot_seconds(paid_seats(), life + delays.acting));
}

void LedgerLine::allow_for(const LedgerLine& other) {
  const auto newer = other.pilots().heard_at > pilots().heard_at ? other.pilots() : FactoryCount{};
  standing = std::max(standing, other.standing);
  since_count = std::max({since_count, other.since_count, newer.idle + newer.running + newer.held});
  before_count = std::max(before_count, other.before_count);
  unanswered = std::max(unanswered, other.unanswered);
  acts_for = std::max(acts_for, other.acts_for);
  quiet = std::min(quiet, other.quiet);
  reserved = std::max(reserved, other.reserved);
}

double LedgerLine::let_pass(double seconds) {
  const auto running = pilots().running;
  const auto due = std::min(pilot_seconds(running, seconds), reserved);
  reserved -= due;
  charged += due;
  doubt = std::min(doubt + pilot_seconds(paid_seats() - running, seconds), reserved);
  count_age += seconds;
  quiet += std::max(seconds - acts_for, 0.0);
  acts_for = std::max(acts_for - seconds, 0.0);
  life_holds_for = std::max(life_holds_for - seconds, 0.0);
  if (acts_for == 0) asked = standing = 0;
  return due;
}

double LedgerLine::observe(const FactoryReport& report, const FactoryDelays& delays) {
  is_counted = report.count && !report.is_frozen;
  // The count goes first, since it is older than the requests that are read with it.
  const bool is_new = report.count != count && (is_counted || !count);
  const auto due = is_new ? take_count(*report.count, delays) : 0;
  if (report.asking_max > standing) allow_for(report.asking_max, delays);
  standing = std::max(asked, report.asking_max);
  if (standing == 0) acts_for = std::min(acts_for, FactoryDelays::pass);
  if (!count && report.ignores_us && count_age >= FactoryDelays::pass && count_age <= delays.usual_gap)
    take_silence();
  if (!count && report.offers_entry && quiet > FactoryDelays::ad_lifetime)
    unanswered = std::max(unanswered, std::exchange(since_count, 0));
  return due;
}

// A Factory that acts on a request gives a count in the same pass. We have watched throughout, so it has not.
void LedgerLine::take_silence() {
  before_count = std::exchange(since_count, standing);
  reserved = std::min(reserved, pilot_seconds(seats(), life + acts_for));
  count_age = quiet = doubt = 0;
}

double LedgerLine::owed_until(const FactoryCount& next, const FactoryDelays& delays) const {
  const auto running = pilots().running;
  if (count_age <= delays.usual_gap)
    return pilot_seconds(std::max(running, next.running), count_age) - charged;
  // Every seat may have run. But a pilot that waits now has waited since the last request could act, and
  // has all of its life ahead.
  const auto waiting = next.idle + next.held;
  // No request can have added to a queue that is longer than its maximum.
  const auto waited = next.idle > std::max(since_count, before_count) ? count_age : quiet;
  return std::min({doubt, pilot_seconds(paid_seats() - running, count_age) - pilot_seconds(waiting, waited),
                   reserved - pilot_seconds(waiting, life)});
}

double LedgerLine::take_count(const FactoryCount& next, const FactoryDelays& delays) {
  const auto due = std::max(owed_until(next, delays), 0.0);
  const auto expected = paid_seats();
  count = next;
  before_count = std::exchange(since_count, standing);
  unanswered = 0;

  const auto most = pilot_seconds(seats(), life + acts_for);
  const auto unasked = pilot_seconds(std::max<Count>(seats() - expected, 0), life);
  // What a long gap was charged may not have been run yet, so the reservation starts afresh.
  const auto left = count_age > delays.usual_gap ? most : std::max(reserved - due, 0.0) + unasked;
  reserved = std::clamp(left, pilot_seconds(next.idle + next.held, life), most);
  count_age = quiet = doubt = charged = 0;
  return due;
}

}  // namespace glidepath
