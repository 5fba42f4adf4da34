#include "condor/constraints.hpp"
#include "condor/parse_factory.hpp"
#include "condor/reads.hpp"
#include "condor/retry.hpp"

namespace glidepath::condor {
namespace {

using namespace std::string_literals;

/// A kind of ad that we read, and the only sender from whom we take it.
struct Wanted {
  std::string kind;  // Safe to put to anybody's ad.
  std::string identity;

  [[nodiscard]] std::string genuine() const { return fmt::format("({} && {})", is_from(identity), kind); }
  [[nodiscard]] std::string forged() const { return fmt::format("(!({}) && {})", is_from(identity), kind); }
};

std::string has_type(std::string_view one, std::string_view other) {
  return fmt::format("({} || {})", is_written_as("GlideinMyType", one),
                     is_written_as("GlideinMyType", other));
}

/// Every customer of a Factory can write to its collector. Of their ads we fetch only the sender and the
/// type.
Task<SourceResult<>> note_strangers(Session session, std::string collector, std::string constraint,
                                    FactoryAdsBuilder& builder) {
  const std::vector<std::string> columns{"AuthenticatedIdentity", "GlideinMyType"};
  co_return co_await session.rows(collector, constraint, columns, [&](const Row& row) {
    builder.add_stranger(row.text(0), row.text(1).starts_with("glideclient") ? "my_identity" : "identity");
  });
}

/// Fetches only the `kept` columns, since the constraint has settled the sender and what is `known`.
Task<SourceResult<>> add_rows(Session session, std::string collector, Wanted wanted, AttributeNames kept,
                              Ad known, FactoryAdsBuilder& builder) {
  known.set("AuthenticatedIdentity", wanted.identity);
  auto fewer = FewerColumns::only(FactoryAdsBuilder::columns(), kept, known);
  co_return co_await read_rows(session, collector, wanted.genuine(), fewer.columns(),
                               [&](const Row& row) { builder.add_client_row(fewer.widen(row)); });
}

Task<SourceResult<FactoryAdsPtr>> read_once(Session session, const config::Config& config,
                                            const config::Factory& factory) {
  const Wanted entries{has_type("glidefactory", "glidefactoryglobal"), factory.identity};
  const Wanted pilot_counts{fmt::format("{} && {}", is_written_as("GlideinMyType", "glidefactoryclient"),
                                        begins_with("ReqClientName", config.name + '.')),
                            factory.identity};
  const Wanted requests{fmt::format("{} && {}", is_written_as("GlideinMyType", "glideclient"),
                                    is_written_as("FrontendName", config.name)),
                        factory.my_identity};

  FactoryAdsBuilder builder(factory);
  std::size_t unreadable = 0;
  auto ads = co_await read_ads(session, factory.collector, entries.genuine(), &unreadable);
  if (!ads) co_return std::unexpected(ads.error());
  for (auto& ad : *ads) builder.add_ad(std::move(ad));
  if (unreadable > 0)
    builder.warn(
        {Warning::Kind::unreadable_ad, "skipped {} ads that do not parse or are too large", unreadable});

  auto read = co_await note_strangers(
      session, factory.collector,
      fmt::format("{} || {} || {}", entries.forged(), pilot_counts.forged(), requests.forged()), builder);
  if (read) {
    read = co_await add_rows(session, factory.collector, pilot_counts, FactoryAdsBuilder::of_pilot_counts(),
                             {{"GlideinMyType", "glidefactoryclient"s}}, builder);
  }
  if (read) {
    read = co_await add_rows(session, factory.collector, requests, FactoryAdsBuilder::of_a_request(),
                             {{"GlideinMyType", "glideclient"s}}, builder);
  }
  co_return read.transform([&] { return std::move(builder).finish(); });
}

}  // namespace

Task<SourceResult<FactoryAdsPtr>> read_factory(Session session, config::ConfigPtr config,
                                               config::Factory factory) {
  co_return co_await with_one_retry(session, [&] { return read_once(session, *config, factory); });
}

}  // namespace glidepath::condor
