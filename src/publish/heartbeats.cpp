#include "publish/heartbeats.hpp"

#include <algorithm>
#include <ranges>

#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"
#include "publish/advertise.hpp"
#include "publish/heartbeat_ad.hpp"

namespace glidepath::publish {
namespace {

/// A collector may answer a query before it has stored an update that came first.
constexpr int looks_for_our_heartbeat = 3;

Task<SourceResult<std::vector<Heartbeat>>> read_heartbeats(condor::Session session,
                                                           const config::Config& config,
                                                           const config::Factory& factory,
                                                           std::string condition) {
  const auto ads = co_await condor::read_ads(
      session, factory.collector,
      fmt::format("{} && {} && {} && {}", condor::is_from(factory.my_identity),
                  condor::is_written_as("MyType", heartbeat_type),
                  condor::is_written_as("GlidepathFrontend", config.name), condition));
  if (!ads) co_return std::unexpected(ads.error());
  std::vector<Heartbeat> heartbeats;
  for (const auto& ad : *ads) {
    if (auto heartbeat = decode_heartbeat(ad)) heartbeats.push_back(*std::move(heartbeat));
  }
  co_return heartbeats;
}

Task<SourceResult<std::map<Writer, Forgery>>> read_forgeries(condor::Session session,
                                                             const config::Config& config,
                                                             const config::Factory& factory,
                                                             std::vector<Writer> missing) {
  std::map<std::string, Writer> by_name;
  for (auto& writer : missing) by_name.emplace(heartbeat_name(config.name, writer), writer);
  const auto names = std::ranges::to<std::vector<std::string_view>>(by_name | std::views::keys);
  std::map<Writer, Forgery> forged;
  if (names.empty()) co_return forged;
  const auto read =
      co_await session.rows(factory.collector,
                            fmt::format("!({}) && {} && {} && {}", condor::is_from(factory.my_identity),
                                        condor::is_like_any("Name", names), condor::is_simple("Name"),
                                        condor::is_simple("LastHeardFrom")),
                            {"Name", "AuthenticatedIdentity", "LastHeardFrom"}, [&](const Row& row) {
                              if (const auto found = by_name.find(row.text(0)); found != by_name.end())
                                forged[found->second] = {row.text(1), row[2].integer().value_or(0)};
                            });
  co_return read.transform([&] { return std::move(forged); });
}

Task<SourceResult<>> write_heartbeat(condor::Session session, const config::Config& config,
                                     const config::Factory& factory, const Beat& what) {
  std::set<TypeAndName> dead;
  for (const auto& writer : what.dead) dead.emplace(heartbeat_type, heartbeat_name(config.name, writer));
  const auto written = co_await session.advertise(factory.collector, "UPDATE_MASTER_AD",
                                                  lines_of(encode_heartbeat(config.name, what.own)).value());
  if (!written || dead.empty()) co_return written;
  co_return co_await session.advertise(factory.collector, "INVALIDATE_MASTER_ADS", queries_for(dead));
}

}  // namespace

Task<SourceResult<OtherHeartbeats>> beat(condor::Session session, config::ConfigPtr config,
                                         config::Factory factory, Beat what) {
  if (const auto written = co_await write_heartbeat(session, *config, factory, what); !written)
    co_return std::unexpected(written.error());

  OtherHeartbeats others;
  bool is_proven = false;
  for (int looks = 0; looks < looks_for_our_heartbeat && !is_proven; ++looks) {
    auto read = co_await read_heartbeats(session, *config, factory, "true");
    if (!read) co_return std::unexpected(read.error());
    others.genuine = *std::move(read);
    is_proven = std::erase_if(others.genuine, [&](const Heartbeat& each) {
                  return each.writer == what.own.writer && each.beat == what.own.beat;
                }) > 0;
  }

  std::erase_if(what.expected, [&](const Writer& each) {
    return std::ranges::contains(others.genuine, each, &Heartbeat::writer);
  });
  auto forged = co_await read_forgeries(session, *config, factory,
                                        is_proven ? what.expected : std::vector{what.own.writer});
  if (!forged) co_return std::unexpected(forged.error());
  others.forged = *std::move(forged);
  if (is_proven) co_return others;
  if (!others.forged.empty())
    co_return std::unexpected(wrong_identity(factory.my_identity, others.forged.begin()->second.identity));
  co_return source_failure(
      Failure::Kind::malformed_reply, "the collector did not store our heartbeat",
      fmt::format(
          "our token needs ADVERTISE_MASTER there, and its COLLECTOR_REQUIREMENTS must let in ads of type {}",
          heartbeat_type));
}

Task<SourceResult<std::vector<Heartbeat>>> live_heartbeats(condor::Session session, config::ConfigPtr config,
                                                           config::Factory factory) {
  co_return co_await read_heartbeats(
      session, *config, factory,
      fmt::format("time() - LastHeardFrom <= {}", config->ha.value().takeover_after.count()));
}

}  // namespace glidepath::publish
