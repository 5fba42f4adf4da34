#include "publish/factory_collector.hpp"

#include <fmt/format.h>

#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"

namespace glidepath::publish {

using condor::is_from;
using condor::is_simple;
using condor::is_written_as;

OurAds our_requests(const config::Config& config, const config::Factory& factory) {
  const auto& identity = factory.my_identity;
  // Ads that we sent, whomever the collector took us for, and those of a predecessor under our names.
  std::string clients = "false";
  for (const auto& group : config.groups)
    clients += fmt::format(R"( || ClientName =?= "{}")", group.client_name);
  // Anybody can write the first kind, so nothing that is read of it may be an expression.
  const auto sent_by_us =
      fmt::format("{} && {} && {} && {} && {} && {}", is_written_as("GlidepathSentAs", identity),
                  is_simple("MyType"), is_simple("Name"), is_simple("GlidepathPublication"),
                  is_simple("LastHeardFrom"), is_simple(Writer::attribute));
  return {.collector = factory.collector,
          .constraint = fmt::format(
              R"({0} && ({1} || {2}) && (({3} && (GlidepathSentAs =?= "{4}" || {5})) || ({6})))",
              is_written_as("FrontendName", config.name), is_written_as("GlideinMyType", "glideclient"),
              is_written_as("GlideinMyType", "glideclientglobal"), is_from(identity), identity, clients,
              sent_by_us),
          .types = {"glideclient"},  // These commands take no notice of the type.
          .update_command = "UPDATE_MASTER_AD",
          .invalidate_command = "INVALIDATE_MASTER_ADS",
          .identity = identity};
}

OurAds requests_not_of_peer(const config::Config& config, const config::Factory& factory) {
  auto ours = our_requests(config, factory);
  if (config.ha)
    ours.constraint +=
        fmt::format(" && !({})", condor::begins_with(Writer::attribute, config.ha->peer() + '/'));
  return ours;
}

Task<SourceResult<>> revoke_removals(condor::Session session, OurAds requests) {
  // Only ads that really came from us: sending another's again would put our name to it.
  const auto removing =
      fmt::format(R"({} && {} && GlideinMyType =?= "glideclient" && unparse(ReqRemoveExcess) =!= "\"NO\"")",
                  is_from(requests.identity.value_or("")), requests.constraint);
  auto ads = co_await condor::read_ads(session, requests.collector, removing);
  if (!ads || ads->empty()) co_return ads.transform([](const auto&) {});
  std::vector<AdText> revoked;
  for (auto& ad : *ads) {
    ad.set("ReqRemoveExcess", std::string(to_string(Removal::no)));
    for (const auto* stamp :
         {"AuthenticatedIdentity", "AuthenticationMethod", "LastHeardFrom", "UpdatesHistory", "UpdatesLost",
          "UpdatesSequenced", "UpdatesTotal", "GlidepathPublication", "GlidepathSentAs"}) {
      ad.erase(stamp);
    }
    auto lines = lines_of(ad);
    if (!lines) co_return condor::unproven(lines.error());
    revoked.push_back({.version = {ad.text("Name")}, .own_lines = *std::move(lines)});
  }
  co_return co_await overwrite(session, requests, std::move(revoked));
}

Task<SourceResult<>> check_identity(condor::Session session, config::Factory factory) {
  const auto identity = co_await session.identity_at(factory.collector);
  if (identity && *identity != factory.my_identity)
    co_return std::unexpected(wrong_identity(factory.my_identity, *identity));
  co_return identity.transform([](const std::string&) {});
}

}  // namespace glidepath::publish
