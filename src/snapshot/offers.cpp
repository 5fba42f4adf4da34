#include "snapshot/offers.hpp"

#include <algorithm>

namespace glidepath {
namespace {

constexpr std::string_view monitor_prefix = "GlideinMonitor";

/// A PEM's line breaks arrive as one or more backslashes and an `n`.
std::string restore_line_breaks(std::string_view text) {
  std::string pem;
  bool escaped = false;
  for (const char c : text) {
    if (c != '\\') pem += escaped && c == 'n' ? '\n' : c;
    escaped = c == '\\';
  }
  return pem;
}

}  // namespace

const Dealings& Offers::dealings_of(const std::string& client, const std::string& entry) const {
  static const Dealings none;
  const auto found = dealings.find({client, entry});
  return found == dealings.end() ? none : found->second;
}

bool OffersBuilder::comes_from(const std::string& identity, std::string_view key, const Ad& ad) {
  const auto sender = ad.text("AuthenticatedIdentity");
  if (sender != identity) strangers_.emplace(sender, key);
  return sender == identity;
}

void OffersBuilder::add_offer(Ad ad) {
  const auto type = ad.text("GlideinMyType");
  if (type != "glidefactory" && type != "glidefactoryglobal") return;
  if (!comes_from(factory_.identity, "identity", ad)) return;

  const auto name = ad.text("Name");
  const std::size_t parts = type == "glidefactory" ? 3 : 2;
  if (!is_name(name, "._-@") || name.starts_with('@') || split(name, "@").size() < parts) {
    warn(fmt::format("skipped a {} ad with the unusable name {}", type, ad["Name"].literal()));
  } else if (type == "glidefactoryglobal") {
    add_key(ad);
  } else if (!std::ranges::contains(split(ad.text("SupportedSignTypes"), ", "), "sha1")) {
    warn(fmt::format("skipped entry {}: its SupportedSignTypes lacks sha1", name));
  } else if (is_list_or_error(ad["GLIDEIN_CPUS"]) || is_list_or_error(ad["GLIDEIN_ESTIMATED_CPUS"])) {
    warn(fmt::format("skipped entry {}: cannot read its number of cores", name));
  } else {
    offers_.entries.push_back(std::make_shared<Entry>(EntryId{factory_.collector, name}, std::move(ad)));
  }
}

void OffersBuilder::add_key(const Ad& ad) {
  if (ad.text("PubKeyType") != "RSA" || !is_name(ad.text("PubKeyID"), "")) {
    warn(fmt::format("skipped Factory {}: it offers no RSA key with an id", ad.text("Name")));
    return;
  }
  offers_.keys[ad.text("Name")] = {ad.text("PubKeyID"), restore_line_breaks(ad.text("PubKeyValue"))};
}

const std::vector<std::string>& OffersBuilder::columns() {
  static const auto columns = [] {
    std::vector<std::string> names{"MyType",       "GlideinMyType", "AuthenticatedIdentity",
                                   "FrontendName", "ClientName",    "ReqClientName",
                                   "ReqGlidein",   "Name",          "ReqMaxGlideins"};
    for (const auto* counter :
         {"StatusIdle", "StatusRunning", "StatusHeld", "StatusWait", "StatusPending", "StatusStageIn",
          "StatusIdleOther", "StatusStageOut", "StatusRunningCores", "RequestedIdle", "RequestedAdjustedIdle",
          "RequestedMaxGlideins", "RequestedIdleCores", "RequestedMaxCores"}) {
      names.push_back(fmt::format("{}{}", monitor_prefix, counter));
    }
    return names;
  }();
  return columns;
}

void OffersBuilder::add_dealing(const Row& row) {
  Ad ad;
  for (std::size_t column = 0; column < columns().size(); ++column) {
    if (row.cells()[column] != "undefined") ad.set(columns()[column], row[column]);
  }
  const auto type = ad.text("GlideinMyType");

  if (type == "glidefactoryclient") {
    if (!comes_from(factory_.identity, "identity", ad)) return;
    const auto client = ad.text("ReqClientName");
    const auto name = ad.text("Name");
    if (!name.ends_with("@" + client)) return;
    auto& dealings = offers_.dealings[{client, name.substr(0, name.size() - client.size() - 1)}];
    for (const auto& [attribute, value] : ad) {
      if (!attribute.starts_with(monitor_prefix) || !quantity(value)) continue;
      dealings.statistics.set(attribute.substr(monitor_prefix.size()), value);
    }
    read_pilot_counts(ad, dealings);
  } else if (config_.standby && ad.text("FrontendName") == config_.standby->primary) {
    offers_.primary_present |= comes_from(factory_.primary_identity, "primary_identity", ad);
  } else if (type == "glideclient" && comes_from(factory_.my_identity, "my_identity", ad)) {
    offers_.dealings[{ad.text("ClientName"), ad.text("ReqGlidein")}].standing_max +=
        static_cast<Count>(quantity(ad["ReqMaxGlideins"]).value_or(0));
  }
}

void OffersBuilder::read_pilot_counts(const Ad& ad, Dealings& dealings) {
  const auto& idle = ad["GlideinMonitorStatusIdle"];
  const auto& running = ad["GlideinMonitorStatusRunning"];
  if (quantity(idle) && quantity(running)) {
    dealings.pilots = {static_cast<Count>(*quantity(idle)), static_cast<Count>(*quantity(running))};
  } else if (!idle.is_undefined() || !running.is_undefined()) {
    dealings.unreadable = true;
    warn(fmt::format("skipped the pilot counts of {}: one is missing or not a number", ad.text("Name")));
  }
}

OffersPtr OffersBuilder::finish() && {
  for (const auto& [sender, key] : strangers_) {
    warn(fmt::format("ignored ads from '{}', which is not this Factory's `{}`", sender, key));
  }
  if (offers_.entries.empty()) warn("offers no entry; is the Factory running?");
  // A collector lists ads in no fixed order, and may hold one name twice.
  const auto id = [](const EntryPtr& entry) -> const EntryId& { return entry->id; };
  std::ranges::stable_sort(offers_.entries, {}, id);
  offers_.entries.erase(std::ranges::unique(offers_.entries, {}, id).begin(), offers_.entries.end());
  return std::make_shared<Offers>(std::move(offers_));
}

}  // namespace glidepath
