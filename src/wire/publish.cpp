#include "wire/publish.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"
#include "util/crypto.hpp"

namespace glidepath::wire {
namespace {

using condor::Session;
using condor::unproven;

/// A collector may still be storing a long batch when we first look.
constexpr int looks_without_progress = 3;

std::unexpected<Failure> wrong_identity(const Account& account, const std::string& seen) {
  return failed(Failure::Kind::authorisation,
                fmt::format("the collector knows us as '{}', so the Factory would reject requests from '{}'",
                            seen, account.identity),
                "correct my_identity, or use the token that was issued for it");
}

/// What a collector holds of ours.
struct Holdings {
  std::set<std::string> fresh;  // From the publication that was asked about.
  std::size_t stale = 0;
  std::optional<std::string> other_identity;
  std::optional<RemoteClock> clock;
};

Task<Answer<Holdings>> look(Session session, const Account& account, std::string publication) {
  Holdings held;
  std::optional<UnixTime> latest;
  const std::vector<std::string> columns{"MyType", "Name", "GlidepathPublication", "AuthenticatedIdentity",
                                         "LastHeardFrom"};
  const auto read =
      co_await condor::read_rows(session, account.collector, account.ours, columns, [&](const Row& row) {
        if (row.text(2) != publication) {
          ++held.stale;
        } else if (row.text(3) != account.identity) {
          held.other_identity = row.text(3);
        } else {
          held.fresh.insert(row.text(1));
          latest = std::max(latest, row[4].integer());
        }
      });
  if (latest > 0 && latest < UnixTime{1} << 40U) held.clock = {*latest, session.now().instant};
  co_return read.transform([&] { return held; });
}

/// Sends the ads under a fresh mark, and looks until the collector shows them all.
Task<Answer<Holdings>> deliver(Session session, const Account& account, std::vector<Advert> ads,
                               std::string publication) {
  const auto ending =
      lines_of({{"GlidepathPublication", publication}, {"GlidepathSentAs", account.identity}}).value() + '\n';
  std::size_t size = 0;
  for (const auto& ad : ads) size += ad.shared_lines->size() + ad.own_lines.size() + ending.size();
  std::string text;
  text.reserve(size);
  std::set<std::string> names;
  for (auto& ad : std::exchange(ads, {})) {
    text.append(*ad.shared_lines).append(ad.own_lines).append(ending);
    names.insert(std::move(ad.name));
  }
  if (!names.empty()) {
    const auto sent = co_await session.advertise(account.collector, "UPDATE_MASTER_AD", std::move(text));
    if (!sent) co_return std::unexpected(sent.error());
  }

  std::size_t most_seen = 0;
  for (int patience = looks_without_progress; patience > 0;) {
    auto held = co_await look(session, account, publication);
    if (!held || std::ranges::includes(held->fresh, names)) co_return held;
    if (held->other_identity) co_return wrong_identity(account, *held->other_identity);
    patience = held->fresh.size() > most_seen ? looks_without_progress : patience - 1;
    most_seen = std::max(most_seen, held->fresh.size());
  }
  co_return unproven(
      fmt::format("the collector stored {} of the {} ads that we published", most_seen, names.size()));
}

std::string new_publication() { return crypto::hex(crypto::random_bytes(12)); }

}  // namespace

Account::Account(const config::Config& config, const config::Factory& factory)
    : collector(factory.collector), identity(factory.my_identity), token_dir(factory.token_dir) {
  // Ads that we sent, whomever the collector took us for, and those of a predecessor under our names.
  std::string clients = "false";
  for (const auto& group : config.groups)
    clients += fmt::format(R"( || ClientName =?= "{}")", group.client_name);
  ours = fmt::format(
      R"((GlideinMyType =?= "glideclient" || GlideinMyType =?= "glideclientglobal") && )"
      R"(FrontendName =?= "{0}" && (GlidepathSentAs =?= "{1}" || (AuthenticatedIdentity =?= "{1}" && ({2}))))",
      config.name, identity, clients);
}

Task<Answer<std::optional<RemoteClock>>> publish(Session session, Account account, std::vector<Advert> ads) {
  const auto publication = new_publication();
  auto held = co_await deliver(session, account, std::move(ads), publication);
  if (!held) co_return std::unexpected(held.error());
  const auto clock = held->clock;

  // Left alone, the Factory would obey a request that we no longer make for up to half an hour.
  for (int tries = 0; held && held->stale > 0; ++tries) {
    if (tries == looks_without_progress)
      co_return unproven(fmt::format("the collector keeps {} ads that we withdrew", held->stale));
    auto query = fmt::format(
        "MyType = \"Query\"\nTargetType = \"glideclient\"\nRequirements = {} && GlidepathPublication =!= "
        "\"{}\"\n",
        account.ours, publication);
    const auto sent =
        co_await session.advertise(account.collector, "INVALIDATE_MASTER_ADS", std::move(query));
    if (!sent) co_return std::unexpected(sent.error());
    held = co_await look(session, account, publication);
  }
  co_return held.transform([&](const Holdings&) { return clock; });
}

Task<Answer<>> revoke_removals(Session session, Account account) {
  // Only ads that really came from us: sending another's again would put our name to it.
  const auto removing =
      fmt::format(R"({} && AuthenticatedIdentity =?= "{}" && GlideinMyType =?= "glideclient" && )"
                  R"(unparse(ReqRemoveExcess) =!= "\"NO\"")",
                  account.ours, account.identity);
  auto ads = co_await condor::read_ads(session, account.collector, removing);
  if (!ads || ads->empty()) co_return ads.transform([](const auto&) {});
  std::vector<Advert> revoked;
  for (auto& ad : *ads) {
    ad.set("ReqRemoveExcess", std::string(to_string(Removal::no)));
    for (const auto* stamp :
         {"AuthenticatedIdentity", "AuthenticationMethod", "LastHeardFrom", "UpdatesHistory", "UpdatesLost",
          "UpdatesSequenced", "UpdatesTotal", "GlidepathPublication", "GlidepathSentAs"}) {
      ad.erase(stamp);
    }
    auto lines = lines_of(ad);
    if (!lines) co_return unproven(lines.error());
    revoked.push_back({ad.text("Name"), *std::move(lines)});
  }
  const auto held = co_await deliver(session, account, std::move(revoked), new_publication());
  co_return held.transform([](const Holdings&) {});
}

Task<Answer<>> check_identity(Session session, Account account) {
  const auto identity = co_await session.identity_at(account.collector);
  if (identity && *identity != account.identity) co_return wrong_identity(account, *identity);
  co_return identity.transform([](const std::string&) {});
}

}  // namespace glidepath::wire
