#include "conformance/scenario.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <stdexcept>

#include "condor/parse_factory.hpp"
#include "condor/parse_pool.hpp"
#include "condor/parse_queue.hpp"

namespace glidepath::conformance {
namespace {

Value literal_of(const json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  return {};
}

std::string source_of(const json& value) {
  if (value.is_object()) return value.at("expr");
  if (value.is_null()) return "undefined";
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (const auto& item : value) items.push_back(source_of(item));
  return fmt::format("{{{}}}", fmt::join(items, ","));
}

/// Evaluates expressions within their ad, as HTCondor's tools do.
Ad ad_of(const json& attributes) {
  Ad ad;
  if (std::ranges::none_of(attributes, &json::is_structured)) {
    for (const auto& [name, value] : attributes.items()) ad.set(name, literal_of(value));
    return ad;
  }
  std::string text = "[";
  for (const auto& [name, value] : attributes.items())
    text += fmt::format("'{}' = {};", name, source_of(value));
  auto parsed = parse_ad(text + "]");
  if (!parsed) throw std::invalid_argument("an ad does not parse: " + text);
  return *std::move(parsed);
}

/// Gives the builder `count` rows, with {i} in strings replaced by each one's number.
template <class Builder>
void add_rows(Builder& builder, const Ad& ad, Count count) {
  std::vector<std::string> patterns;
  for (const auto& column : builder.columns()) patterns.push_back(ad[column].literal());
  auto texts = patterns;
  std::vector<std::string_view> cells(texts.begin(), texts.end());
  std::vector<std::size_t> numbered;
  for (std::size_t column = 0; column < patterns.size(); ++column) {
    if (patterns[column].contains("{i}")) numbered.push_back(column);
  }
  for (Count i = 1; i <= count; ++i) {
    for (const auto column : numbered) {
      cells[column] = texts[column] = boost::replace_all_copy(patterns[column], "{i}", std::to_string(i));
    }
    builder.add(Row(cells));
  }
}

QueuePtr queue_of(const json& jobs, const config::Config& config, UnixTime now) {
  condor::QueueBuilder builder(WantedOfJobs::by(config));
  for (const auto& batch : jobs) {
    auto ad = ad_of(batch.at("attrs"));
    ad.set("ServerTime", now);
    const auto status = ad["JobStatus"].integer();
    if (status == 1 || status == 2) add_rows(builder, ad, batch.at("count"));
  }
  return std::move(builder).finish();
}

}  // namespace

config::ConfigPtr config_of(const json& scenario) {
  const auto& given = scenario.at("config");
  // JSON is YAML, and the limits have the same names in both.
  auto group = given.at("group");
  const auto removal = group.at("glideins_removal");
  group.erase("glideins_removal");
  // GlideinWMS took any word here for true, and only the exact word True for ignore_down_entries.
  const auto& tracking = removal.at("requests_tracking");
  group["removal"] = {{"type", removal.at("type")},
                      {"wait", removal.at("wait")},
                      {"margin", removal.at("margin")},
                      {"track_requests", tracking.is_boolean() ? tracking.get<bool>() : tracking != ""}};
  auto top = given.at("frontend");
  for (auto* level : {&top, &group}) {
    const auto word = level->value("ignore_down_entries", json(""));
    level->erase("ignore_down_entries");
    if (word != "") (*level)["ignore_down_entries"] = word == "True" || word == true;
  }
  group["jobs"] = given.at("job_query_expr");
  group["entries"] = given.at("factory_query_expr");
  group["match"] = given.at("match_classad");

  top["policy"] = "classic";
  top["name"] = given.at("frontend_name");
  top["groups"][given.at("group_name").get<std::string>()] = group;
  top["pool"] = {{"collectors", "unused"}, {"token_dir", "unused"}, {"schedds", given.at("schedds")}};
  top["stage"] = {{"url", "http://unused/stage"}};
  for (const auto& factory : given.at("factory_collectors")) {
    top["factories"].push_back({{"collector", factory.at("node")},
                                {"identity", factory.at("factory_identity")},
                                {"my_identity", factory.at("my_identity")},
                                {"token_dir", "unused"}});
  }
  const auto loaded = config::load("config", top.dump());
  if (!loaded.config) throw std::invalid_argument(loaded.errors.front());
  return loaded.config;
}

Snapshot sight_of(const json& environment, const config::Config& config, UnixTime now) {
  Snapshot snapshot;
  condor::PoolBuilder pool(config);
  for (const auto& batch : environment.at("slots")) {
    auto ad = ad_of(batch.at("attrs"));
    ad.set("MyType", std::string("Machine"));
    add_rows(pool, ad, batch.at("count"));
  }
  for (const auto& schedd : environment.at("schedds")) {
    auto ad = ad_of(schedd.at("ad"));
    ad.set("MyType", std::string("Scheduler"));
    add_rows(pool, ad, 1);
    if (config.schedds().include(ad.text("Name")))
      snapshot.queues[ad.text("Name")] = queue_of(schedd.at("jobs"), config, now);
  }
  snapshot.pool = std::move(pool).finish();

  for (const auto& factory : config.factories) {
    condor::FactoryAdsBuilder factory_ads(factory);
    for (const auto& entry : environment.at("entries")) factory_ads.add_ad(ad_of(entry));
    snapshot.factories[factory.collector] = std::move(factory_ads).finish();
  }
  return snapshot;
}

Orders orders_of(const json& scenario, const json& cycle) {
  Orders orders;
  for (const auto& period : scenario.at("config").at("frontend_downtimes")) {
    const auto& end = period.at(1);
    orders.downtimes.push_back(
        {{}, period.at(0), end.is_null() ? std::nullopt : std::optional(end.get<UnixTime>())});
  }
  if (const auto action = cycle.value("action", json()); action.is_string()) {
    const auto name = action.get<std::string>();
    const auto level = name.starts_with("removeAll") ? Removal::all : Removal::idle;
    orders.drains.push_back({.scope = {},
                             .level = name.starts_with("removeWait") ? Removal::wait : level,
                             .excess_only = name.ends_with("Excess"),
                             .end = {}});
  }
  return orders;
}

}  // namespace glidepath::conformance
