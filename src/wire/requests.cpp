#include "wire/requests.hpp"

#include <algorithm>
#include <ranges>

#include "credentials/shares.hpp"
#include "stage/parameters.hpp"
#include "version.hpp"
#include "wire/ad_text.hpp"
#include "wire/cipher.hpp"
#include "wire/statistics.hpp"

namespace glidepath::wire {
namespace {

using namespace std::string_literals;

/// Each ticket's part of what the plan asks for.
std::vector<credentials::Share> shares_of(const demand::EntryPlan& plan, const config::Group& group,
                                          const std::vector<credentials::Ticket>& tickets) {
  std::vector<credentials::Sharer> sharers;
  for (const auto& ticket : tickets) {
    auto& sharer = sharers.emplace_back(ticket.takes_share);
    if (plan.evidence && plan.evidence->slots.by_credential.contains(ticket.id))
      sharer.slots = plan.evidence->slots.by_credential.at(ticket.id).total;
  }
  return credentials::share_out({.idle = plan.size.idle, .max = plan.size.max}, sharers,
                                group.credential_policy.sharing);
}

/// One group's correspondence with one Factory, under one key.
struct Channel {
  Cipher cipher;
  Ad header;
  std::map<std::string, std::pair<Secret, std::string>> files{};  // Content and security class, by id.
  bool in_use = false;

  void seal(Ad& ad, const std::string& name, std::string_view value) const {
    ad.set("GlideinEncParam" + name, cipher.encrypt(value));
  }

  [[nodiscard]] Ad new_ad(const std::string& type, const std::string& name) const {
    Ad ad = header;
    add_prefixed(
        ad, "",
        {{"MyType", type}, {"GlideinMyType", type}, {"Name", name + '@' + header.text("ClientName")}});
    return ad;
  }
};

class GroupEncoder {
 public:
  GroupEncoder(const Decisions& decisions, const config::Group& group, const Destination& to,
               credentials::Wallet& wallet, Instant now)
      : config_(*decisions.config), group_(group), to_(to), wallet_(wallet), now_(now) {
    const auto& web = decisions.manifest->at(group.name);
    common_ = {{"WebURL", web.url},
               {"WebGroupURL", web.group_url},
               {"WebSignType", "sha1"s},
               {"WebDescriptFile", web.descript_file},
               {"WebDescriptSign", web.descript_sign},
               {"WebGroupDescriptFile", web.group_descript_file},
               {"WebGroupDescriptSign", web.group_descript_sign},
               {"ReqIdleLifetime", std::to_string(group.limits.idle_glideins_lifetime)}};
    add_prefixed(common_, "GlideinConfig", configured_limits(config_, group));
    add_prefixed(common_, "GlideinParam", stage::request_parameters(config_, group));
    common_.set("GlideinParamGLIDECLIENT_ReqNode", to.factory.collector);
  }

  /// One request for each credential that fits the entry.
  Result<std::vector<Ad>> encode(const demand::EntryPlan& plan, const safety::Ruling& ruling) {
    const auto& id = plan.entry->id;
    auto& channel = channel_to(id.factory_name());
    if (!channel) return std::unexpected(channel.error());
    const auto tickets = wallet_.tickets_for(group_, *plan.entry);
    if (!tickets) return std::unexpected(tickets.error());
    // Pilots without their token would start, fail to join, and waste the site's time.
    const auto pilot_token = wallet_.pilot_token_for(*plan.entry);
    if (!pilot_token) return std::unexpected(pilot_token.error());

    std::vector<std::string> ids;
    for (const auto& ticket : *tickets) ids.push_back(ticket.id);
    const auto shares = shares_of(plan, group_, *tickets);
    std::vector<Ad> ads;
    for (const auto& ticket : *tickets) {
      const auto index = ads.size();
      auto& ad = ads.emplace_back(channel->new_ad("glideclient", ticket.prefix + '_' + id.name));
      add_prefixed(ad, "", common_);
      add_prefixed(ad, "Req",
                   {{"Name", id.name},
                    {"Glidein", id.name},
                    {"MaxGlideins", shares[index].max},
                    {"IdleGlideins", shares[index].idle},
                    {"RemoveExcess", removal_value(to_.revoked ? std::nullopt : ruling.permit,
                                                   to_.factory.lease, to_.clock, now_)},
                    {"RemoveExcessMargin", ruling.margin}});
      if (plan.evidence) add_prefixed(ad, "GlideinMonitor", request_statistics(*plan.evidence, ids, index));
      channel->seal(ad, "SecurityClass", ticket.security_class);
      for (const auto& [name, value] : ticket.parameters) channel->seal(ad, name, value.reveal());
      if (*pilot_token) channel->seal(ad, id.short_name() + ".idtoken", (*pilot_token)->reveal());
      if (const auto valid = validate_request(ad); !valid) return std::unexpected(valid.error());
      for (const auto& [file, content] : ticket.files)
        channel->files[file] = {content, ticket.security_class};
    }
    channel->in_use = true;
    return ads;
  }

  /// One ad for each Factory, with only the credentials that its entries use.
  [[nodiscard]] std::vector<Ad> credential_ads() const {
    std::vector<Ad> ads;
    for (const auto& [factory, channel] : channels_) {
      if (!channel || !channel->in_use) continue;
      auto& ad = ads.emplace_back(channel->new_ad("glideclientglobal", factory));
      channel->seal(ad, "NumberOfCredentials", std::to_string(channel->files.size()));
      for (const auto& [id, file] : channel->files) {
        channel->seal(ad, id, file.first.reveal());
        channel->seal(ad, "SecurityClass" + id, file.second);
      }
    }
    return ads;
  }

 private:
  Result<Channel>& channel_to(const std::string& factory) {
    if (!channels_.contains(factory)) channels_.emplace(factory, open_channel(factory));
    return channels_.at(factory);
  }

  [[nodiscard]] Result<Channel> open_channel(const std::string& factory) const {
    const auto key = to_.offers.keys.find(factory);
    if (key == to_.offers.keys.end())
      return fail("Factory {} has published no key under its identity", factory);
    const auto cipher = Cipher::random();
    auto envelope = cipher.envelope(key->second, to_.factory.my_identity);
    if (!envelope) return fail("the key of Factory {} is {}", factory, envelope.error());
    Channel channel{cipher, *std::move(envelope)};
    add_prefixed(channel.header, "",
                 {{"GlideinWMSVersion", "Glidepath " GLIDEPATH_VERSION ""s},
                  {"ClientName", group_.client_name},
                  {"FrontendName", config_.name},
                  {"GroupName", group_.name},
                  {"FrontendHAMode", config_.standby ? "slave"s : "master"s}});
    channel.seal(channel.header, "SecurityName", group_.security_name);
    return channel;
  }

  const config::Config& config_;
  const config::Group& group_;
  const Destination& to_;
  credentials::Wallet& wallet_;
  Instant now_;
  Ad common_;
  std::map<std::string, Result<Channel>> channels_;
};

}  // namespace

Requests encode_requests(const Decisions& decisions, const Destination& to, credentials::Wallet& wallet,
                         Instant now) {
  Requests requests;
  std::vector<Ad> per_entry;
  for (const auto& [group, plan, rulings] :
       std::views::zip(decisions.config->groups, decisions.plans, decisions.rulings)) {
    if (plan->view == demand::View::blind &&
        decisions.config->safety.when_blind == config::WhenBlind::withdraw)
      continue;
    GroupEncoder encoder(decisions, group, to, wallet, now);
    for (const auto& [entry, ruling] : std::views::zip(plan->entries, rulings)) {
      if (entry.entry->id.collector != to.factory.collector) continue;
      if (auto ads = encoder.encode(entry, ruling)) {
        std::ranges::move(*ads, std::back_inserter(per_entry));
      } else {
        requests.omissions[{group.name, entry.entry->id.name}] = ads.error();
      }
    }
    std::ranges::move(encoder.credential_ads(), std::back_inserter(requests.ads));
  }
  std::ranges::move(per_entry, std::back_inserter(requests.ads));
  return requests;
}

Result<> validate_request(const Ad& request) {
  for (const auto* name : {"Name", "ClientName", "ReqName", "ReqGlidein", "GroupName"}) {
    if (!is_name(request.text(name), "._-@")) return fail("the request's {} is not a name", name);
  }
  for (const auto* name : {"ReqIdleGlideins", "ReqMaxGlideins", "ReqRemoveExcessMargin"}) {
    if (!(request[name].integer() >= 0)) return fail("the request's {} is not a count", name);
  }
  for (const auto* name :
       {"ReqPubKeyID", "ReqEncKeyCode", "ReqEncIdentity", "GlideinEncParamSecurityName",
        "GlideinEncParamSecurityClass", "WebURL", "WebGroupURL", "WebSignType", "WebDescriptFile",
        "WebDescriptSign", "WebGroupDescriptFile", "WebGroupDescriptSign"}) {
    if (request.text(name).empty()) return fail("the request lacks {}", name);
  }
  return to_text(request).transform([](const std::string&) {});
}

}  // namespace glidepath::wire
