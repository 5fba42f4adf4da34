#include "publish/heartbeat_ad.hpp"

#include <algorithm>
#include <ranges>

#include "base/crypto.hpp"

namespace glidepath::publish {
namespace {

constexpr std::size_t longest_notes = std::size_t{256} << 10U;
constexpr Seconds longest_takeover = std::chrono::years{10};

/// Long enough that a dead run's notes reach a peer that starts a little later.
constexpr Seconds heartbeat_lifetime = std::chrono::minutes{15};

}  // namespace

std::string heartbeat_name(const std::string& frontend, const Writer& writer) {
  return frontend + '/' + writer.mark;
}

Ad encode_heartbeat(const std::string& frontend, const Heartbeat& heartbeat) {
  std::string configuration;
  for (const auto& [key, digest] : heartbeat.configuration)
    configuration += fmt::format("{}:{} ", key, digest);
  Ad ad{{"MyType", std::string(heartbeat_type)},
        {"Name", heartbeat_name(frontend, heartbeat.writer)},
        {"ClassAdLifetime", std::max(heartbeat_lifetime, 2 * heartbeat.takeover_after).count()},
        {"GlidepathFrontend", frontend},
        {Writer::attribute, heartbeat.writer.mark},
        {"Beat", heartbeat.beat},
        {"Role", std::string(to_string(heartbeat.role))},
        {"Preference", heartbeat.preference},
        {"TakeoverAfter", heartbeat.takeover_after.count()},
        {"Leads", heartbeat.leads},
        {"Configuration", std::move(configuration)},
        {"CredentialIds", heartbeat.credential_ids},
        {"StageSignature", heartbeat.stage_signature},
        {"StageIndex", heartbeat.stage.index},
        {"StageCopied", heartbeat.stage.copied},
        {"StageListen", heartbeat.stage.listen},
        {"StageIsServed", heartbeat.stage.is_served},
        {"LacksBalance", heartbeat.lacks_balance},
        {"OrdersToRemove", heartbeat.orders_to_remove}};
  if (heartbeat.notes.size() <= longest_notes) ad.set("Notes", crypto::base64url(heartbeat.notes));
  if (const auto& blindness = heartbeat.blindness) {
    ad.set("BlindGroups", blindness->groups);
    ad.set("FailingFactories", blindness->factories);
    ad.set("FailingSchedds", blindness->schedds);
  }
  return ad;
}

std::optional<Heartbeat> decode_heartbeat(const Ad& ad) {
  const auto count = [&](std::string_view name) {
    return std::max<Count>(ad[name].integer().value_or(0), 0);
  };
  Heartbeat heartbeat{.writer = {ad.text(Writer::attribute)},
                      .beat = count("Beat"),
                      // Whatever a later release means by another word, it is safest taken for this.
                      .role = enum_named<Heartbeat::Role>(ad.text("Role")).value_or(Heartbeat::Role::leader),
                      .preference = count("Preference"),
                      .takeover_after = std::min(Seconds{count("TakeoverAfter")}, longest_takeover),
                      .leads = count("Leads"),
                      .credential_ids = ad.text("CredentialIds"),
                      .stage_signature = ad.text("StageSignature"),
                      .stage = {ad.text("StageIndex"), ad.text("StageCopied"), ad.text("StageListen"),
                                ad["StageIsServed"].says_true()},
                      .lacks_balance = ad["LacksBalance"].says_true(),
                      .orders_to_remove = count("OrdersToRemove"),
                      .notes = crypto::from_base64url(ad.text("Notes")).value_or("")};
  if (!is_name(heartbeat.writer.mark, "._-/")) return std::nullopt;
  if (ad["BlindGroups"].integer())
    heartbeat.blindness = {count("BlindGroups"), count("FailingFactories"), count("FailingSchedds")};
  const auto configuration = ad.text("Configuration");
  for (const auto each : split(configuration, " ")) {
    if (const auto parts = split(each, ":"); parts.size() == 2 && is_name(parts[0], "_"))
      heartbeat.configuration.emplace(parts[0], parts[1]);
  }
  return heartbeat;
}

}  // namespace glidepath::publish
