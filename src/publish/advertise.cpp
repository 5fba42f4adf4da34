#include "publish/advertise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/crypto.hpp"
#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"

namespace glidepath::publish {
namespace {

using condor::Session;
using condor::unproven;

/// A collector may still be storing a long batch when we first look.
constexpr int looks_without_progress = 3;

/// condor_advertise parses all of its input before it sends any, and needs about six times its size.
constexpr std::size_t longest_batch = std::size_t{8} << 20U;

/// What one look at a collector showed, apart from what `SentAds` notes.
struct Holdings {
  std::size_t newly_fresh = 0;  // Ads of this publication that no earlier look had shown.
  std::set<TypeAndName> unwanted;
  std::optional<std::string> other_identity;
  std::optional<RemoteClock> clock;
  std::set<Writer> other_writers;
};

Task<SourceResult<Holdings>> look(Session session, const OurAds& ours, SentAds& sent,
                                  std::string publication) {
  enum Column : std::uint8_t { type, name, mark, sender, heard, writer };
  std::vector<std::string> columns{"MyType", "Name", "GlidepathPublication"};
  if (ours.identity)
    columns.insert(columns.end(), {"AuthenticatedIdentity", "LastHeardFrom", Writer::attribute});

  Holdings held;
  std::optional<UnixTime> latest;
  const auto read =
      co_await condor::read_rows(session, ours.collector, ours.constraint, columns, [&](const Row& row) {
        const auto its_publication = row.text(mark);
        const bool is_fresh = its_publication == publication;
        if (ours.identity && row.text(sender) != ours.identity) {
          if (is_fresh) held.other_identity = row.text(sender);
          return;
        }
        const Writer its_writer{ours.identity ? row.text(writer) : ""};
        if (ours.writer && its_writer != ours.writer) held.other_writers.insert(its_writer);
        if (auto its_name = row.text(name); !sent.contains(its_name)) {
          if (std::ranges::any_of(ours.replaceable,
                                  [&](const auto& each) { return its_writer.mark.starts_with(each); }))
            held.unwanted.emplace(row.text(type), std::move(its_name));
        } else if (sent.confirm(its_name, its_publication) && is_fresh) {
          ++held.newly_fresh;
          if (ours.identity) latest = std::max(latest, row[heard].integer());
        }
      });
  if (latest > 0 && latest < UnixTime{1} << 40U) held.clock = {*latest, session.now().instant};
  co_return read.transform([&] { return std::move(held); });
}

Task<SourceResult<>> send(Session session, const OurAds& ours, std::vector<AdText> ads, Ad stamps) {
  const auto ending = lines_of(stamps).value() + '\n';
  std::string text;
  for (auto& ad : ads) {
    std::exchange(ad, {}).append_to(text).append(ending);
    if (text.size() < longest_batch && &ad != &ads.back()) continue;
    const auto written =
        co_await session.advertise(ours.collector, ours.update_command, std::exchange(text, {}));
    if (!written) co_return written;
  }
  co_return {};
}

/// Sends those that `sent` lacks under a fresh mark, and looks until the collector shows them all.
Task<SourceResult<Holdings>> deliver(Session session, const OurAds& ours, SentAds& sent,
                                     std::vector<AdText> ads, std::optional<Seconds> lifetime) {
  const auto publication = crypto::hex(crypto::random_bytes(12));
  sent.replace(ads, publication, session.now().instant);
  const auto due = ads.size();
  Ad stamps{{"GlidepathPublication", publication}};
  if (ours.identity) stamps.set("GlidepathSentAs", *ours.identity);
  if (ours.writer) stamps.set(Writer::attribute, ours.writer->mark);
  if (lifetime) stamps.set("ClassAdLifetime", lifetime->count());
  if (const auto written = co_await send(session, ours, std::move(ads), stamps); !written)
    co_return std::unexpected(written.error());

  std::size_t stored = 0;
  for (int patience = looks_without_progress; patience > 0;) {
    auto held = co_await look(session, ours, sent, publication);
    if (!held) co_return held;
    stored += held->newly_fresh;
    if (stored == due) co_return held;
    if (held->other_identity)
      co_return std::unexpected(wrong_identity(ours.identity.value_or(""), *held->other_identity));
    patience = held->newly_fresh > 0 ? looks_without_progress : patience - 1;
  }
  co_return unproven(fmt::format("the collector stored {} of the {} ads that we published", stored, due));
}

/// Sends queries that invalidate ads, until the collector shows none of ours that `wanted` lacks.
Task<SourceResult<>> invalidate(Session session, const OurAds& ours, SentAds& wanted, std::string queries) {
  for (int tries = 1;; ++tries) {
    const auto written = co_await session.advertise(ours.collector, ours.invalidate_command, queries);
    // Without an identity, an ad that stays may be a stranger's. The next cycle tries again anyway.
    if (!written || !ours.identity) co_return written;
    const auto held = co_await look(session, ours, wanted, "");
    if (!held || held->unwanted.empty()) co_return held.transform([](const Holdings&) {});
    if (tries == looks_without_progress)
      co_return unproven(fmt::format("the collector keeps {} ads that we withdrew", held->unwanted.size()));
  }
}

}  // namespace

// With a Name, a collector looks the ad up and does not walk its table.
std::string queries_for(const std::set<TypeAndName>& ads) {
  std::string queries;
  for (const auto& [type, name] : ads) {
    append_attributes(queries, "", {{"MyType", std::string("Query")}, {"TargetType", type}, {"Name", name}});
    queries += '\n';
  }
  return queries;
}

Task<SourceResult<Advertised>> advertise(Session session, OurAds ours, SentAds& sent,
                                         RefreshSchedule schedule, AdEncoder encode) {
  auto next = std::exchange(sent, {});
  next.forget_due(schedule, session.now().instant);
  auto held = co_await deliver(session, ours, next, co_await encode(next), schedule.lifetime);
  auto other_writers = held ? std::move(held->other_writers) : std::set<Writer>{};
  if (held && next.forget_unconfirmed() > 0)
    held = co_await deliver(session, ours, next, co_await encode(next), schedule.lifetime);
  if (!held) co_return std::unexpected(held.error());

  // Left alone, a Factory would obey a request that we no longer make for up to half an hour.
  if (!held->unwanted.empty()) {
    const auto gone = co_await invalidate(session, ours, next, queries_for(held->unwanted));
    if (!gone) co_return std::unexpected(gone.error());
  }
  sent = std::move(next);
  other_writers.merge(held->other_writers);
  co_return Advertised{held->clock, std::move(other_writers)};
}

Task<SourceResult<>> overwrite(Session session, OurAds ours, std::vector<AdText> ads) {
  SentAds sent;
  const auto held = co_await deliver(session, ours, sent, std::move(ads), std::nullopt);
  co_return held.transform([](const Holdings&) {});
}

Task<SourceResult<>> withdraw(Session session, OurAds ours) {
  std::string marked = "false";
  for (const auto& mark : ours.replaceable)
    marked += " || " + (mark.empty() ? "true" : condor::begins_with(Writer::attribute, mark));
  std::string queries;
  for (const auto& type : ours.types)
    queries += fmt::format("MyType = \"Query\"\nTargetType = \"{}\"\nRequirements = {} && ({})\n\n", type,
                           ours.constraint, marked);
  SentAds none;
  co_return co_await invalidate(session, ours, none, std::move(queries));
}

Failure wrong_identity(const std::string& expected, const std::string& seen) {
  return {Failure::Kind::authorisation,
          fmt::format("the collector knows us as '{}', so the Factory would reject requests from '{}'", seen,
                      expected),
          "correct my_identity, or use the token that was issued for it"};
}

}  // namespace glidepath::publish
