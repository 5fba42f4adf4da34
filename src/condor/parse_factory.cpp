#include "condor/parse_factory.hpp"

#include <algorithm>
#include <array>

namespace glidepath::condor {
namespace {

constexpr std::string_view monitor_prefix = "GlideinMonitor";

// clang-format off
enum FactoryColumn : std::uint8_t {
  ad_type, glidein_type, sender, writer_mark, client_name, entry, requested_max, requested_idle,
  counted_client, ad_name, last_heard, first_counter,
};
constexpr std::array named_columns{
  "MyType", "GlideinMyType", "AuthenticatedIdentity", Writer::attribute, "ClientName", "ReqGlidein",
  "ReqMaxGlideins", "ReqIdleGlideins", "ReqClientName", "Name", "LastHeardFrom",
};
// clang-format on
static_assert(named_columns.size() == first_counter);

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

bool FactoryAdsBuilder::comes_from(const std::string& identity, std::string_view key, std::string seen) {
  if (seen == identity) return true;
  add_stranger(std::move(seen), key);
  return false;
}

void FactoryAdsBuilder::add_ad(Ad ad) {
  const auto type = ad.text("GlideinMyType");
  if (type != "glidefactory" && type != "glidefactoryglobal") return;
  if (!comes_from(factory_.identity, "identity", ad.text("AuthenticatedIdentity"))) return;

  const auto name = ad.text("Name");
  const std::size_t parts = type == "glidefactory" ? 3 : 2;
  if (!is_name(name, "._-@") || name.starts_with('@') || split(name, "@").size() < parts) {
    warn({Warning::Kind::unreadable_ad, "skipped a {} ad with the unusable name {}", type,
          ad["Name"].literal()});
  } else if (type == "glidefactoryglobal") {
    add_key(ad);
  } else if (!std::ranges::contains(split(ad.text("SupportedSignTypes"), ", "), "sha1")) {
    warn({Warning::Kind::entry_lacks_sha1, "skipped entry {}: its SupportedSignTypes lacks sha1", name});
  } else if (is_list_or_error(ad["GLIDEIN_CPUS"]) || is_list_or_error(ad["GLIDEIN_ESTIMATED_CPUS"])) {
    warn({Warning::Kind::entry_cores_unreadable, "skipped entry {}: cannot read its number of cores", name});
  } else {
    ads_.entries.push_back(std::make_shared<Entry>(EntryId{factory_.collector, name}, std::move(ad)));
  }
}

void FactoryAdsBuilder::add_key(const Ad& ad) {
  if (ad.text("PubKeyType") != "RSA" || !is_name(ad.text("PubKeyID"), "")) {
    warn({Warning::Kind::unusable_factory_key, "skipped Factory {}: it offers no RSA key with an id",
          ad.text("Name")});
    return;
  }
  ads_.keys[ad.text("Name")] = {ad.text("PubKeyID"), restore_line_breaks(ad.text("PubKeyValue"))};
}

const std::vector<std::string>& FactoryAdsBuilder::columns() {
  static const auto columns = [] {
    std::vector<std::string> names(named_columns.begin(), named_columns.end());
    for (const auto counter : all_values<FactoryCounter>)
      names.push_back(fmt::format("{}{}", monitor_prefix, counter));
    return names;
  }();
  return columns;
}

AttributeNames FactoryAdsBuilder::of_pilot_counts() {
  AttributeNames names(columns().begin() + counted_client, columns().end());
  names.insert(named_columns[ad_type]);
  return names;
}

AttributeNames FactoryAdsBuilder::of_a_request() {
  return {named_columns[ad_type],       named_columns[client_name],    named_columns[entry],
          named_columns[requested_max], named_columns[requested_idle], named_columns[writer_mark],
          named_columns[last_heard]};
}

void FactoryAdsBuilder::add_client_row(const Row& row) {
  const auto type = row.text(glidein_type);
  if (type == "glidefactoryclient") {
    if (comes_from(factory_.identity, "identity", row.text(sender))) add_pilot_counts(row);
  } else if (type == "glideclient" && comes_from(factory_.my_identity, "my_identity", row.text(sender))) {
    auto& status = ads_.clients[{row.text(client_name), row.text(entry)}];
    auto& heard_at = ads_.writers[{row.text(writer_mark)}];
    heard_at = std::max(heard_at, time_in(row[last_heard]).value_or(0));
    ++status.published_requests;
    status.published_max += static_cast<Count>(quantity(row[requested_max]).value_or(0));
    status.published_idle += static_cast<Count>(quantity(row[requested_idle]).value_or(0));
  }
}

void FactoryAdsBuilder::add_pilot_counts(const Row& row) {
  const auto whose = row.text(counted_client);
  const auto name = row.text(ad_name);
  if (!name.ends_with("@" + whose)) return;
  auto& status = ads_.clients[{whose, name.substr(0, name.size() - whose.size() - 1)}];
  status.heard_at = time_in(row[last_heard]).value_or(0);
  for (std::size_t column = first_counter; auto& value : status.counters.values)
    value = quantity(row[column++]).transform([](double number) { return static_cast<Count>(number); });
  using enum FactoryCounter;
  const auto is_given = [&](FactoryCounter counter) {
    return !row[first_counter + std::to_underlying(counter)].is_undefined();
  };
  if (const auto queued = status.counters[StatusIdle], started = status.counters[StatusRunning];
      queued && started) {
    status.pilots = {*queued, *started, status.counters[StatusHeld]};
  } else if (is_given(StatusIdle) || is_given(StatusRunning)) {
    status.unreadable = true;
    warn({Warning::Kind::unreadable_pilot_counts,
          "skipped the pilot counts of {}: one is missing or not a number", name});
  }
}

FactoryAdsPtr FactoryAdsBuilder::finish() && {
  for (const auto& [sender, key] : strangers_) {
    warn(Warning(Warning::Kind::foreign_ads, "ignored ads from '{}', which is not this Factory's `{}`",
                 sender, key)
             .about(std::string(key)));
  }
  if (ads_.entries.empty()) warn({Warning::Kind::no_entries, "offers no entry; is the Factory running?"});
  // A collector lists ads in no fixed order, and may hold one name twice.
  const auto id = [](const EntryPtr& entry) -> const EntryId& { return entry->id; };
  std::ranges::stable_sort(ads_.entries, {}, id);
  ads_.entries.erase(std::ranges::unique(ads_.entries, {}, id).begin(), ads_.entries.end());
  return std::make_shared<FactoryAds>(std::move(ads_));
}

}  // namespace glidepath::condor
