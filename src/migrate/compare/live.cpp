#include "migrate/compare/live.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "condor/constraints.hpp"
#include "condor/reads.hpp"
#include "publish/statistics.hpp"

namespace glidepath::compare {
namespace {

constexpr std::string_view limit_prefix = "GlideinConfig";
constexpr std::string_view figure_prefix = "GlideinMonitor";

// Only 3.11 sends it. Its version string is no proof, since an installation from source says UNKNOWN.
constexpr auto new_style_mark = "GlideinEncParamAuthSet";

std::vector<std::string> columns() {
  std::vector<std::string> names{"MyType",
                                 "GlideinMyType",
                                 "Name",
                                 "GroupName",
                                 "ReqGlidein",
                                 "AuthenticatedIdentity",
                                 "LastHeardFrom",
                                 "GlideinWMSVersion",
                                 "GlidepathPublication",
                                 "ReqIdleGlideins",
                                 "ReqMaxGlideins",
                                 "ReqRemoveExcess",
                                 "ReqRemoveExcessMargin",
                                 new_style_mark};
  for (const auto& figure : figures) names.push_back(fmt::format("{}{}", figure_prefix, figure.attribute));
  for (const auto& limit : publish::configured_limits({}, {}))
    names.push_back(fmt::format("{}{}", limit_prefix, limit.first));
  return names;
}

/// To a Factory any other word means NO.
Removal removal_in(const Ad& ad) {
  for (const auto level : {Removal::wait, Removal::idle, Removal::all}) {
    if (ad.text("ReqRemoveExcess") == to_string(level)) return level;
  }
  return Removal::no;
}

void add_request(const Ad& ad, LiveRequest& live) {
  const auto idle = quantity(ad["ReqIdleGlideins"]);
  const auto max = quantity(ad["ReqMaxGlideins"]);
  if (!idle || !max) {
    live.readable = false;
    return;
  }
  auto& request = live.request;
  request.idle += static_cast<Count>(*idle);
  request.max += static_cast<Count>(*max);
  request.removal = std::max(request.removal, removal_in(ad));
  request.margin =
      std::max(request.margin, static_cast<Count>(quantity(ad["ReqRemoveExcessMargin"]).value_or(0)));
  const auto name = ad.text("Name");
  request.credentials.insert(name.substr(0, name.find('_')));
  request.count(ad, figure_prefix);
  if (const auto heard = ad["LastHeardFrom"].integer())
    live.heard = std::min(*heard, live.heard.value_or(*heard));
}

}  // namespace

void Live::add(const Ad& ad, const config::Factory& factory) {
  if (!ad["GlidepathPublication"].is_undefined()) {
    warnings.insert("Glidepath is already publishing there under this name, and its requests are left out");
    return;
  }
  if (const auto sender = ad.text("AuthenticatedIdentity"); sender != factory.my_identity) {
    warnings.insert(
        fmt::format("left out requests under our name from '{}', which is not `my_identity`", sender));
    return;
  }
  auto& group = groups[ad.text("GroupName")];
  group.is_3_11 |= !ad[new_style_mark].is_undefined() || ad.text("GlideinWMSVersion").contains(" 3.11");
  group.heard = std::max(group.heard, ad["LastHeardFrom"].integer());
  if (ad.text("GlideinMyType") != "glideclient") return;

  add_request(ad, group.requests[ad.text("ReqGlidein")]);
  for (const auto& [name, value] : ad) {
    if (name.starts_with(limit_prefix)) group.limits.set(name.substr(limit_prefix.size()), value);
  }
}

Task<SourceResult<Live>> read_live(condor::Session session, config::ConfigPtr config,
                                   config::Factory factory) {
  const auto names = columns();
  // Another sender's request is read only to warn of it, so nothing in it may need evaluating.
  const auto requests = fmt::format(
      "{} && ({} || {}) && ({} || ({}))", condor::is_written_as("FrontendName", config->name),
      condor::is_written_as("GlideinMyType", "glideclient"),
      condor::is_written_as("GlideinMyType", "glideclientglobal"), condor::is_from(factory.my_identity),
      fmt::join(names | std::views::transform(condor::is_simple), " && "));
  std::vector<Ad> ads;
  const auto read =
      co_await condor::read_rows(session, factory.collector, requests, names, [&](const Row& row) {
        auto& ad = ads.emplace_back();
        for (std::size_t column = 0; column < names.size(); ++column) ad.set(names[column], row[column]);
      });
  if (!read) co_return std::unexpected(read.error());
  std::ranges::stable_sort(ads, {}, [](const Ad& ad) { return ad["LastHeardFrom"].integer(); });
  Live live;
  for (const auto& ad : ads) live.add(ad, factory);
  co_return live;
}

}  // namespace glidepath::compare
