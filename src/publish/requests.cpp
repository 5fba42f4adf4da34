#include "publish/requests.hpp"

#include <algorithm>
#include <ranges>

#include "publish/cipher.hpp"
#include "publish/id_warnings.hpp"
#include "publish/request_split.hpp"
#include "publish/stage/parameters.hpp"
#include "publish/statistics.hpp"
#include "version.hpp"

namespace glidepath::publish {
namespace {

using namespace std::string_literals;

/// Each credential's part of what the plan asks for. A Factory holds a request's maximum against the pilots
/// of that id alone, so those under `earlier` ids come off it here.
std::vector<RequestShare> shares_of(const EntryDecision& decision, const config::Group& group,
                                    const credentials::RequestCredentials& request_credentials,
                                    const credentials::EarlierIds& earlier) {
  const auto other_ids = earlier.pilots_in_pool;
  const auto& plan = *decision.plan;
  std::vector<Sharer> sharers;
  for (const auto& carried : request_credentials) {
    auto& sharer = sharers.emplace_back(carried.takes_share);
    if (!plan.counts || !plan.counts->slots.by_credential.contains(carried.id())) continue;
    const auto& slots = plan.counts->slots.by_credential.at(carried.id());
    sharer.slots = slots.total;
    sharer.pilots = slots.pilots;
  }
  const RequestShare whole{.idle = decision.idle, .max = std::max<Count>(decision.max - other_ids, 0)};
  if (!decision.asks_under_a_cap()) return share_out(whole, sharers, group.credential_policy.sharing);
  // With one id, the Factory itself counts all pilots against the maximum.
  if (sharers.size() == 1 && earlier.requests.empty())
    return share_out(whole, sharers, config::CredentialPolicy::Sharing::split);
  return share_out_capped(whole, sharers,
                          plan.pilots ? plan.pilots->idle + plan.pilots->running - other_ids : 0);
}

/// Rule R12. A Factory compares each request with the queue of the whole security class, so the margin must
/// cover what the group's other credentials ask for. Otherwise their pilots would count as this one's excess.
///
/// Rule R13. In one pass a Factory removes the same excess for each request, up to five pilots. So where
/// pilots must be spared, each further request leaves five more, and together they never take too many.
Count margin_of(const EntryDecision& decision, const std::vector<RequestShare>& shares, std::size_t request) {
  constexpr Count removed_in_a_pass = 5;
  if (decision.plan->removal.cause == Proposal::Cause::drain) return decision.margin;
  Count margin = decision.margin - (request < shares.size() ? shares[request].idle : 0);
  if (std::ranges::contains(decision.reasons, Reason::Kind::jobs_waiting, &Reason::kind))
    margin += removed_in_a_pass * static_cast<Count>(request);
  for (const auto& share : shares) margin += share.idle;
  return margin;
}

/// What one request asks of the Factory.
struct Terms {
  RequestShare share;
  std::optional<Permit> permit;
  Count margin;
  Ad parameters{};
  Ad statistics{};
};

Terms terms_for_earlier_id(const EntryDecision& decision, Count margin,
                           const credentials::EarlierIds::Request& earlier) {
  Terms terms{{}, decision.permit, margin};
  // Its maximum of 0 would make all of its running pilots an excess.
  if (terms.permit && decision.max > 0) terms.permit = terms.permit->at_most(Removal::idle);
  const bool drains_all = decision.plan->removal.cause == Proposal::Cause::drain && terms.permit &&
                          terms.permit->level() == Removal::all;
  if (earlier.leaking && decision.purge && !drains_all) terms = {{}, decision.purge, 0};
  // With this a Factory takes the id from ScitokenId, if it has no proxy of that id.
  if (earlier.carried.parameters.contains("SubmitProxy"))
    terms.parameters.set("CONTINUE_IF_NO_PROXY", "True"s);
  return terms;
}

/// Notes that the id has pilots from now on.
void note_asking(const PilotId& id, Count queued, std::vector<KnownId>& ids) {
  auto known = std::ranges::find_if(ids, [&](const KnownId& each) { return each.is(id); });
  if (known == ids.end()) known = ids.insert(known, {id});
  *known = {id, KnownId::Use::asking, queued};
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
  Digest digest;  // Of what the header and the shared lines say, whatever the cipher.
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
               credentials::CredentialSet& credential_set, Instant now)
      : config_(*decisions.config),
        known_(*decisions.ids),
        group_(group),
        to_(to),
        credentials_(credential_set),
        now_(now) {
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

  /// Adds a request for each credential that fits the entry, and for each earlier id that may still have
  /// pilots. Fails if none of the first kind can be made.
  Result<> encode(const EntryDecision& decision, Requests& requests) {
    const auto& plan = *decision.plan;
    auto& channel = channel_to(decision.id().factory_name());
    if (!channel) return std::unexpected(channel.error());
    const auto fitting = credentials_.requests_for(group_, *plan.entry);
    const credentials::RequestCredentials none;
    const auto& current = fitting ? *fitting : none;
    GroupEntry where{group_.name, decision.id()};
    const auto known = known_.find(where);
    auto earlier = credentials::earlier_ids(
        config_, group_, plan, known == known_.end() ? nullptr : &known->second, current, credentials_);

    std::vector<std::string> ids;
    ids.reserve(current.size());
    for (const auto& carried : current) {
      ids.push_back(carried.id());
      if (config_.ha)
        requests.current_ids.insert(
            fmt::format("{} {} {}", group_.name, carried.filed_as.security_class, carried.id()));
    }
    const auto shares = shares_of(decision, group_, current, earlier);
    std::vector<Result<AdText>> ads;
    for (const auto& [carried, share] : std::views::zip(current, shares)) {
      Terms terms{share, decision.permit, margin_of(decision, shares, ads.size())};
      if (plan.counts) terms.statistics = request_statistics(*plan.counts, ids, ads.size());
      ads.push_back(request(decision.id(), carried, terms, *channel));
      if (share.idle > 0)
        note_asking(carried.filed_as, std::max(share.idle, plan.pilots ? plan.pilots->idle : 0), earlier.ids);
    }
    for (const auto& each : earlier.requests)
      ads.push_back(request(decision.id(), each.carried,
                            terms_for_earlier_id(decision, margin_of(decision, shares, ads.size()), each),
                            *channel));

    if (const auto bad = std::ranges::find(ads, false, &Result<AdText>::has_value); bad != ads.end())
      return std::unexpected(bad->error());
    for (auto& ad : ads) requests.ads.push_back(*std::move(ad));
    channel->in_use |= !ads.empty();
    id_warnings_.add(decision, earlier);
    if (!earlier.ids.empty()) requests.ids.emplace(std::move(where), std::move(earlier.ids));
    return fitting.transform([](const auto&) {});
  }

  [[nodiscard]] Warnings warnings() const { return id_warnings_.for_group(group_); }

  /// One ad for each Factory, with only the credentials that its entries use.
  [[nodiscard]] std::vector<AdText> credential_ads() const {
    std::vector<AdText> ads;
    for (const auto& [factory, channel] : channels_) {
      if (!channel || !channel->in_use) continue;
      auto ad = with_type(channel->header, "glideclientglobal");
      auto digest = channel->digest;
      ad.set("Name", factory + '@' + group_.client_name);
      channel->seal(ad, "NumberOfCredentials", std::to_string(channel->files.size()));
      for (const auto& [id, file] : channel->files) {
        channel->seal(ad, id, file.first.reveal());
        channel->seal(ad, "SecurityClass" + id, file.second);
        digest.add(id).add(file.first.reveal()).add(file.second);
      }
      ads.push_back({.version = {ad.text("Name"), digest.value()}, .own_lines = lines_of(ad).value()});
    }
    return ads;
  }

 private:
  Result<AdText> request(const EntryId& entry, const credentials::RequestCredential& carried,
                         const Terms& terms, Channel& channel) const {
    const auto name = fmt::format("{}_{}@{}", carried.prefix, entry.name, group_.client_name);
    Ad ad{{"Name", name},
          {"ReqName", entry.name},
          {"ReqGlidein", entry.name},
          {"ReqMaxGlideins", terms.share.max},
          {"ReqIdleGlideins", terms.share.idle},
          {"ReqRemoveExcess",
           removal_value(to_.revoked ? std::nullopt : terms.permit, to_.factory.lease, to_.clock, now_)},
          {"ReqRemoveExcessMargin", terms.margin}};
    add_prefixed(ad, "GlideinParam", terms.parameters);
    auto lines = validate_own(ad).and_then([&] { return lines_of(ad); });
    if (!lines) return std::unexpected(lines.error());
    append_attributes(*lines, "GlideinMonitor", terms.statistics);
    for (const auto& [file, content] : carried.files)
      channel.files[file] = {content, carried.filed_as.security_class};
    return sealed(name, *std::move(lines), carried, channel);
  }

  /// Adds the credential to a request's lines, unless the collector holds this very request.
  [[nodiscard]] Result<AdText> sealed(std::string name, std::string lines,
                                      const credentials::RequestCredential& carried,
                                      const Channel& channel) const {
    auto digest = Digest(channel.digest).add(lines).add(carried.filed_as.security_class);
    for (const auto& [parameter, value] : carried.parameters) digest.add(parameter).add(value.reveal());
    AdVersion version{std::move(name), digest.value()};
    if (to_.sent.holds(version)) return AdText{std::move(version)};

    Ad secrets;
    channel.seal(secrets, "SecurityClass", carried.filed_as.security_class);
    for (const auto& [parameter, value] : carried.parameters)
      channel.seal(secrets, parameter, value.reveal());
    return lines_of(secrets).transform([&](const std::string& more) {
      return AdText{std::move(version), {channel.request_lines}, lines + more};
    });
  }

  Result<Channel>& channel_to(const std::string& factory) {
    if (!channels_.contains(factory)) channels_.emplace(factory, open_channel(factory));
    return channels_.at(factory);
  }

  [[nodiscard]] Result<Channel> open_channel(const std::string& factory) const {
    const auto key = to_.factory_ads.keys.find(factory);
    if (key == to_.factory_ads.keys.end())
      return fail("Factory {} has published no key under its identity", factory);
    const auto cipher = Cipher::random();
    auto envelope = cipher.envelope(key->second, to_.factory.my_identity);
    if (!envelope) return fail("the key of Factory {} is {}", factory, envelope.error());
    const Ad sender{{"GlideinWMSVersion", "Glidepath " GLIDEPATH_VERSION ""s},
                    {"ClientName", group_.client_name},
                    {"FrontendName", config_.name},
                    {"GroupName", group_.name},
                    {"FrontendHAMode", "master"s}};  // So a Python slave sleeps.
    Channel channel{cipher, *std::move(envelope), Digest().add(sender).add(common_)};
    channel.digest.add(key->second.id)
        .add(key->second.pem)
        .add(to_.factory.my_identity)
        .add(group_.security_name);
    add_prefixed(channel.header, "", sender);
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
  const KnownIds& known_;
  const config::Group& group_;
  const Destination& to_;
  credentials::CredentialSet& credentials_;
  Instant now_;
  Ad common_;
  IdWarnings id_warnings_;
  std::map<std::string, Result<Channel>> channels_;
};

}  // namespace

Requests encode_requests(const Decisions& decisions, const Destination& to,
                         credentials::CredentialSet& credential_set, Instant now) {
  Requests requests;
  std::vector<AdText> credential_ads;
  for (const auto& [group, plan, entries] : decisions.groups) {
    GroupEncoder encoder(decisions, *group, to, credential_set, now);
    for (const auto& entry : entries) {
      if ((entry.not_sent && !to.is_rehearsal) || entry.id().collector != to.factory.collector) continue;
      if (const auto made = encoder.encode(entry, requests); !made)
        requests.skipped[{group->name, entry.id()}] = made.error();
    }
    std::ranges::move(encoder.credential_ads(), std::back_inserter(credential_ads));
    std::ranges::move(encoder.warnings(), std::back_inserter(requests.warnings));
  }
  requests.ads.insert(requests.ads.begin(), std::move_iterator(credential_ads.begin()),
                      std::move_iterator(credential_ads.end()));
  return requests;
}

}  // namespace glidepath::publish
