#include <fmt/ranges.h>

#include <algorithm>

#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"

namespace glidepath::condor {
namespace {

constexpr std::string_view is_collector = R"(MyType =?= "Collector")";

// DaemonStartTime is undefined in a collector's own ad.
constexpr std::string_view start_time = "(StatsLastUpdateTime - StatsLifetime)";

std::unexpected<Failure> no_own_ad() { return unproven("the reply lacks the collector's own ad"); }

std::unexpected<Failure> too_young(Seconds warmup) {
  return failed(Failure::Kind::young_collector,
                fmt::format("started less than {} ago, so some daemons may not have reported yet",
                            format_duration(warmup)),
                "wait for safety.collector_warmup to pass");
}

struct OwnAd {
  UnixTime started;  // By the collector's clock.
  bool guessed;
};

/// Nothing if the collector has not yet stored its own ad.
Task<Answer<std::optional<OwnAd>>> find_own_ad(Session session, std::string collector) {
  // It may hold its peers' ads too. Its own is the one that no authenticated sender delivered,
  // unless it also reports to itself under another name; then the youngest is the safe guess.
  std::optional<UnixTime> own;
  std::optional<UnixTime> youngest;
  const std::vector<std::string> columns{"AuthenticatedIdentity", "StatsLastUpdateTime", "StatsLifetime"};
  const auto read = co_await session.rows(collector, std::string(is_collector), columns, [&](const Row& row) {
    const auto updated = row[1].integer();
    const auto lifetime = row[2].integer();
    if (!(updated > 0 && lifetime >= 0)) return;  // A collector's very first ad can say 0.
    auto& latest = row[0].is_undefined() ? own : youngest;
    latest = std::max(latest, std::optional(*updated - *lifetime));
  });
  co_return read.transform([&] {
    return (own ? own : youngest).transform([&](UnixTime started) { return OwnAd{started, !own}; });
  });
}

/// A constraint that selects the collector's own ad only while it is warm and has not restarted.
/// The collector evaluates it, so its age does not depend on our clock.
Task<Answer<std::string>> prove_warm(Session session, std::string collector, Seconds warmup) {
  const auto own = co_await find_own_ad(session, collector);
  if (!own) co_return std::unexpected(own.error());
  if (!*own) co_return too_young(warmup);

  auto witness = fmt::format("{0} && {1} =?= {2} && time() - {2} > {3}", is_collector, start_time,
                             (*own)->started, warmup.count());
  // In its first second a collector may hold a peer's ad and not yet its own.
  if ((*own)->guessed) witness += " && time() - LastHeardFrom > 5";
  bool warm = false;
  const std::vector<std::string> columns{"MyType"};
  const auto read = co_await session.rows(collector, witness, columns, [&](const Row&) { warm = true; });
  if (!read) co_return std::unexpected(read.error());
  if (!warm) co_return too_young(warmup);
  co_return witness;
}

Task<Answer<>> witnessed_rows(Session session, std::string collector, std::string witness,
                              std::string constraint, std::vector<std::string> columns, RowHandler on_row) {
  bool witnessed = false;
  const auto either = fmt::format("({}) || (!({}) && ({}))", witness, is_collector, constraint);
  const auto read = co_await session.rows(collector, either, columns, [&](const Row& row) {
    if (row.text(0) == "Collector") {
      witnessed = true;
    } else {
      on_row(row);
    }
  });
  if (read && !witnessed) co_return no_own_ad();
  co_return read;
}

Task<Answer<PoolPtr>> read_member(Session session, std::string collector, config::ConfigPtr config,
                                  std::size_t members_left) {
  // A frozen member may use up only its part of the time. One that answers gets all of it.
  const auto witness =
      co_await prove_warm(session.hurried(members_left), collector, config->safety.collector_warmup);
  if (!witness) co_return std::unexpected(witness.error());
  PoolBuilder builder(config->pool.exclude_schedds);
  const auto read = co_await witnessed_rows(
      session, collector, *witness, R"(MyType == "Machine" || MyType == "Slot" || MyType == "Scheduler")",
      builder.columns(), [&](const Row& row) { builder.add(row); });
  co_return read.transform([&] { return std::move(builder).finish(); });
}

}  // namespace

Task<Answer<PoolPtr>> read_pool(Session session, config::ConfigPtr config, std::size_t& preferred) {
  const auto& members = config->pool.collectors;
  const auto first = preferred;
  std::optional<Failure> failure;
  std::vector<std::string> details;
  for (std::size_t tried = 0; tried < members.size(); ++tried) {
    const auto index = (first + tried) % members.size();
    auto pool = co_await read_member(session, members[index], config, members.size() - tried);
    preferred = pool ? index : (first + 1) % members.size();
    if (pool || members.size() == 1) co_return pool;
    details.push_back(fmt::format("{}: {}", members[index], pool.error().detail));
    // The kinds are in order of how much they need an operator.
    if (!failure || pool.error().kind < failure->kind) failure = pool.error();
  }
  std::ranges::sort(details);
  co_return failed(failure->kind, fmt::format("{}", fmt::join(details, "; ")), failure->remedy);
}

Task<Answer<>> read_rows(Session session, std::string collector, std::string constraint,
                         std::vector<std::string> columns, RowHandler on_row) {
  return witnessed_rows(std::move(session), std::move(collector), std::string(is_collector),
                        std::move(constraint), std::move(columns), std::move(on_row));
}

Task<Answer<std::vector<Ad>>> read_ads(Session session, std::string collector, std::string constraint,
                                       std::size_t* unreadable) {
  const auto output =
      co_await session.whole_ads(collector, fmt::format("{} || ({})", is_collector, constraint));
  if (!output) co_return std::unexpected(output.error());
  std::size_t intolerable = 0;
  auto ads = parse_long(*output, unreadable != nullptr ? *unreadable : intolerable);
  if (intolerable > 0) co_return unproven("an ad in the reply does not parse");
  if (std::erase_if(ads, [](const Ad& ad) { return ad.text("MyType") == "Collector"; }) == 0)
    co_return no_own_ad();
  co_return ads;
}

Task<Answer<OffersPtr>> read_offers(Session session, config::ConfigPtr config, config::Factory factory) {
  OffersBuilder builder(*config, factory);
  std::size_t unreadable = 0;
  auto ads = co_await read_ads(
      session, factory.collector,
      R"(GlideinMyType =?= "glidefactory" || GlideinMyType =?= "glidefactoryglobal")", &unreadable);
  if (!ads) co_return std::unexpected(ads.error());
  for (auto& ad : *ads) builder.add_offer(std::move(ad));
  if (unreadable > 0) builder.warn(fmt::format("skipped {} ads that do not parse", unreadable));

  auto dealings = fmt::format(
      R"((GlideinMyType =?= "glidefactoryclient" && substr(ReqClientName, 0, {1}) =?= "{0}.") || )"
      R"((GlideinMyType =?= "glideclient" && FrontendName =?= "{0}"))",
      config->name, config->name.size() + 1);
  if (config->standby) {
    dealings +=
        fmt::format(R"( || ((GlideinMyType =?= "glideclient" || GlideinMyType =?= "glideclientglobal") && )"
                    R"(FrontendName =?= "{}" && FrontendHAMode =!= "slave"))",
                    config->standby->primary);
  }
  const auto read = co_await read_rows(session, factory.collector, dealings, OffersBuilder::columns(),
                                       [&](const Row& row) { builder.add_dealing(row); });
  co_return read.transform([&] { return std::move(builder).finish(); });
}

}  // namespace glidepath::condor
