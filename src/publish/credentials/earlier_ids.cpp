#include "publish/credentials/earlier_ids.hpp"

#include <algorithm>

#include "publish/credentials/auth_method.hpp"

namespace glidepath::credentials {
namespace {

using Type = config::Credential::Type;
using Use = KnownId::Use;

/// Each is a request that the Factory must work through in every cycle.
constexpr std::size_t most_requests = 24;

/// Any pilot can claim any id, so slots add none to a list that is this long.
constexpr std::size_t most_with_ids_from_slots = 8;

bool is_an_id(std::string_view text) {
  return text.size() == 8 &&
         text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == std::string_view::npos;
}

/// The parameter from which a Factory takes the id of a credential that is made of files.
const char* parameter_with_id(Type type) {
  if (type == Type::key_pair) return "PublicKey";
  return type == Type::auth_file ? "AuthFile" : "Username";
}

class Finder {
 public:
  Finder(const config::Config& config, const config::Group& group, const EntryPlan& plan,
         const RequestCredentials& current, CredentialSet& credential_set)
      : config_(config), group_(group), plan_(plan), current_(current), credential_set_(credential_set) {}

  EarlierIds run(const std::vector<KnownId>* known) && {
    if (known != nullptr) found_.ids = *known;
    const bool has_pilots = (plan_.pilots && plan_.pilots->idle + plan_.pilots->running > 0) ||
                            (plan_.counts && plan_.counts->slots.pilots > 0);
    if (known != nullptr ? known->empty() : has_pilots) presume_ids();
    if (plan_.counts) adopt_ids_of_slots();
    // The newest come first, in case there are too many.
    std::ranges::stable_sort(found_.ids, {}, &KnownId::since_asked);
    for (auto& id : found_.ids) id.use = serve(id);
    if (plan_.counts) count_pilots_in_pool();
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_current(const PilotId& id) const {
    return std::ranges::any_of(current_, [&](const auto& each) { return each.filed_as.has_pilots_of(id); });
  }

  const RequestCredentials& candidates() {
    if (!candidates_)
      candidates_ = credential_set_.candidates_for(group_, *plan_.entry).value_or(RequestCredentials{});
    return *candidates_;
  }

  void add(const PilotId& id) {
    found_.ids.push_back({id});
    found_.ids.back().queued = plan_.pilots ? plan_.pilots->idle : 0;
  }

  /// The pilots are from a Python Frontend or an earlier release, which sent the 3.10 format unless the id
  /// was already the one that we send now.
  void presume_ids() {
    for (const auto& each : current_) add(each.filed_as);
    const bool had_token =
        std::ranges::any_of(candidates(), [](const auto& each) { return each.token.has_value(); });
    for (const auto& each : candidates()) {
      if (is_current(each.filed_as)) continue;
      add(each.filed_as);
      found_.ids.back().token_in_3_10_format = had_token;
    }
  }

  /// For an id that changed while nobody took notes. A slot does not say its security class.
  void adopt_ids_of_slots() {
    for (const auto& [id, slots] : plan_.counts.value().slots.by_credential) {
      if (found_.ids.size() >= most_with_ids_from_slots) return;
      if (slots.pilots == 0 || !is_an_id(id) || std::ranges::contains(found_.ids, id, &KnownId::id) ||
          std::ranges::contains(current_, id, &RequestCredential::id) || candidates().empty())
        continue;
      const auto source =
          std::ranges::find(candidates(), id, [](const auto& each) { return each.filed_as.id_in_3_10; });
      const auto& like = (source == candidates().end() ? candidates().front() : *source).filed_as;
      add(source == candidates().end()
              ? PilotId{.id = id, .security_class = like.security_class, .type = like.type}
              : like);
      found_.ids.back().id = id;
      found_.ids.back().token_in_3_10_format = source != candidates().end() && source->token;
    }
  }

  [[nodiscard]] bool leaks(const KnownId& id) const {
    if (!id.token_in_3_10_format || !id.may_have_queue(config_.safety) ||
        release_of(config_, *plan_.entry) != config::RequestFormat::v3_11)
      return false;
    const AuthMethod method(*plan_.entry);
    return std::ranges::none_of(group_.credentials, [&](const config::Credential& each) {
      return each.readable_by_jobs && method.admits(each);
    });
  }

  [[nodiscard]] Count queued_at_most(const KnownId& id) const {
    return plan_.pilots ? std::min(plan_.pilots->idle, id.queued) : id.queued;
  }

  Use serve(const KnownId& id) {
    if (is_current(id)) {
      if (leaks(id))
        found_.leaking_under_current_id = std::max(found_.leaking_under_current_id, queued_at_most(id));
      return Use::current;
    }
    // Its id has not changed, and it has a request again as soon as it is repaired.
    if (credential_set_.is_unusable(group_, id.name)) return Use::uncounted;

    auto& requests = found_.requests;
    auto request = std::ranges::find_if(
        requests, [&](const auto& each) { return each.carried.filed_as.has_pilots_of(id); });
    if (request == requests.end()) {
      auto carried = requests.size() < most_requests ? request_for(id) : std::nullopt;
      if (!carried) {
        if (id.may_have_queue(config_.safety))
          found_.queued_out_of_reach = std::max(found_.queued_out_of_reach, id.queued);
        return Use::uncounted;
      }
      request = requests.insert(request, {*std::move(carried)});
    }
    if (!leaks(id)) return Use::kept;
    request->leaking = true;
    found_.leaking = std::max(found_.leaking, queued_at_most(id));
    return Use::leaking;
  }

  /// Nothing if the entry's method takes no request under this id.
  std::optional<RequestCredential> request_for(const PilotId& id) {
    const AuthMethod method(*plan_.entry);
    const auto type = method.type();
    if (!type) return std::nullopt;
    RequestCredential carried{.filed_as = id, .prefix = prefix_for(id), .takes_share = false};
    if (type != Type::scitoken && type != Type::grid_proxy) {
      // The Factory still has this id's file. It demands the other parts too, and uses them only to submit.
      if (id.type != to_string(*type) || current_.empty()) return std::nullopt;
      carried.parameters = current_.front().parameters;
      carried.parameters[parameter_with_id(*type)] = Secret(id.id);
      return carried;
    }

    carried.parameters["ScitokenId"] = Secret(id.id);
    if (type == Type::grid_proxy) carried.parameters["SubmitProxy"] = Secret(id.id);
    for (const auto& each : candidates()) {
      // Those pilots read their proxy from the file of their own id, and would be held once it expired.
      if (each.credential->type == Type::grid_proxy && each.filed_as.id_in_3_10 == id.id_in_3_10)
        carried.files[id.id] = each.files.at(each.id());
    }
    if (!method.takes_parameters()) return carried;
    for (const auto& credential : group_.credentials) {
      const auto parameters = parameters_of(credential, group_);
      if (!method.admits(credential) || !parameters.contains("ProjectId")) continue;
      carried.parameters["ProjectId"] = Secret(parameters.at("ProjectId"));
      return carried;
    }
    return std::nullopt;
  }

  /// A request's name must be its own, also where only the security class has changed.
  [[nodiscard]] std::string prefix_for(const PilotId& id) const {
    const bool is_taken =
        std::ranges::contains(current_, id.id, &RequestCredential::prefix) ||
        std::ranges::contains(found_.requests, id.id, [](const auto& each) { return each.carried.prefix; });
    return is_taken ? id_of(id.id + id.security_class) : id.id;
  }

  void count_pilots_in_pool() {
    for (const auto& [id, slots] : plan_.counts.value().slots.by_credential) {
      if (!is_an_id(id) || std::ranges::contains(current_, id, &RequestCredential::id)) continue;
      found_.pilots_in_pool += slots.pilots;
      const bool is_in_reach = std::ranges::any_of(found_.ids, [&](const KnownId& each) {
        return each.id == id &&
               (each.use != Use::uncounted || credential_set_.is_unusable(group_, each.name));
      });
      // With no request at all, the entry has the problem `not_sent` or `stranded`.
      if (!is_in_reach && !current_.empty()) found_.running_out_of_reach += slots.pilots;
    }
  }

  const config::Config& config_;
  const config::Group& group_;
  const EntryPlan& plan_;
  const RequestCredentials& current_;
  CredentialSet& credential_set_;
  std::optional<RequestCredentials> candidates_;
  EarlierIds found_;
};

}  // namespace

EarlierIds earlier_ids(const config::Config& config, const config::Group& group, const EntryPlan& plan,
                       const std::vector<KnownId>* known, const RequestCredentials& current,
                       CredentialSet& credential_set) {
  return Finder(config, group, plan, current, credential_set).run(known);
}

}  // namespace glidepath::credentials
