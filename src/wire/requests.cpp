#include "wire/requests.hpp"

#include <algorithm>
#include <ranges>

#include "credentials/shares.hpp"
#include "stage/parameters.hpp"
#include "version.hpp"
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

// A malformed request makes a Factory give up its pass, which stops other frontends' requests too.

Result<> validate_shared(const Ad& request) {
  for (const auto* name : {"ClientName", "GroupName"}) {
    if (!is_name(request.text(name), "._-@")) return fail("the request's {} is not a name", name);
  }
  for (const auto* name : {"ReqPubKeyID", "ReqEncKeyCode", "ReqEncIdentity", "GlideinEncParamSecurityName",
                           "WebURL", "WebGroupURL", "WebSignType", "WebDescriptFile", "WebDescriptSign",
                           "WebGroupDescriptFile", "WebGroupDescriptSign"}) {
    if (request.text(name).empty()) return fail("the request lacks {}", name);
  }
  return {};
}

Result<> validate_own(const Ad& request) {
  for (const auto* name : {"Name", "ReqName", "ReqGlidein"}) {
    if (!is_name(request[name].string().value_or(""), "._-@"))
      return fail("the request's {} is not a name", name);
  }
  for (const auto* name : {"ReqIdleGlideins", "ReqMaxGlideins", "ReqRemoveExcessMargin"}) {
    if (!(request[name].integer() >= 0)) return fail("the request's {} is not a count", name);
  }
  return {};
}

Ad with_type(Ad ad, const std::string& type) {
  add_prefixed(ad, "", {{"MyType", type}, {"GlideinMyType", type}});
  return ad;
}

/// One group's correspondence with one Factory, under one key.
struct Channel {
  Cipher cipher;
  Ad header;
  std::shared_ptr<const std::string> request_lines{};             // Those that all its requests share.
  std::map<std::string, std::pair<Secret, std::string>> files{};  // Content and security class, by id.
  bool in_use = false;

  void seal(Ad& ad, const std::string& name, std::string_view value) const {
    ad.set("GlideinEncParam" + name, cipher.encrypt(value));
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
  Result<std::vector<Advert>> encode(const demand::EntryPlan& plan, const safety::Ruling& ruling) {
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
    std::vector<Advert> ads;
    for (const auto& ticket : *tickets) {
      const auto index = ads.size();
      const auto request = fmt::format("{}_{}@{}", ticket.prefix, id.name, group_.client_name);
      Ad ad{{"Name", request},
            {"ReqName", id.name},
            {"ReqGlidein", id.name},
            {"ReqMaxGlideins", shares[index].max},
            {"ReqIdleGlideins", shares[index].idle},
            {"ReqRemoveExcess",
             removal_value(to_.revoked ? std::nullopt : ruling.permit, to_.factory.lease, to_.clock, now_)},
            {"ReqRemoveExcessMargin", ruling.margin}};
      channel->seal(ad, "SecurityClass", ticket.security_class);
      for (const auto& [name, value] : ticket.parameters) channel->seal(ad, name, value.reveal());
      if (*pilot_token) channel->seal(ad, id.short_name() + ".idtoken", (*pilot_token)->reveal());
      auto lines = validate_own(ad).and_then([&] { return lines_of(ad); });
      if (!lines) return std::unexpected(lines.error());
      if (plan.evidence)
        append_attributes(*lines, "GlideinMonitor", request_statistics(*plan.evidence, ids, index));
      ads.push_back({request, *std::move(lines), channel->request_lines});
      for (const auto& [file, content] : ticket.files)
        channel->files[file] = {content, ticket.security_class};
    }
    channel->in_use = true;
    return ads;
  }

  /// One ad for each Factory, with only the credentials that its entries use.
  [[nodiscard]] std::vector<Advert> credential_ads() const {
    std::vector<Advert> ads;
    for (const auto& [factory, channel] : channels_) {
      if (!channel || !channel->in_use) continue;
      auto ad = with_type(channel->header, "glideclientglobal");
      ad.set("Name", factory + '@' + group_.client_name);
      channel->seal(ad, "NumberOfCredentials", std::to_string(channel->files.size()));
      for (const auto& [id, file] : channel->files) {
        channel->seal(ad, id, file.first.reveal());
        channel->seal(ad, "SecurityClass" + id, file.second);
      }
      ads.push_back({ad.text("Name"), lines_of(ad).value()});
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

    auto shared = with_type(channel.header, "glideclient");
    add_prefixed(shared, "", common_);
    return validate_shared(shared)
        .and_then([&] { return lines_of(shared); })
        .transform([&](std::string lines) {
          channel.request_lines = std::make_shared<std::string>(std::move(lines));
          return std::move(channel);
        });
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
  std::vector<Advert> per_entry;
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

}  // namespace glidepath::wire
