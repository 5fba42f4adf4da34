#include "simulation/model.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace glidepath::simulation {
namespace {

using namespace std::string_literals;

// A throw-away public key: the model never decrypts.
constexpr const char* public_key =
    "-----BEGIN PUBLIC KEY-----\\n"
    "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAxlUqfUaHoeuQMzv9k3RI\\n"
    "jdJohwaHl7RGGVMhkAv52a+yXRH9hYLz0uTEDjEGI9sdmnN1KFPNGh51Nvkul1k4\\n"
    "xDb3lpTumy0XkNaJ8cYSg/wzZOtf7YFlH5jraQi90Wz+4Y8XrOavU7BYHyjKq/hW\\n"
    "k7Qw/HEPZn/GiJ1S6Ya0/xjY2lGqa2OyEPDo3hUcEacxbZJ/dbNLiPQvP2uDtMxN\\n"
    "QLafFZ8fXzAgvFZLHL4VhmxBzPgkFHmUaLJV0fk//eFneN2VHwHEKynQVr1UBL/c\\n"
    "zOvJKCSxS26/t0irrXhXbgPnomda1w2lq7e/9JRwSrmdSipvhli1YY2gsbQNsRO3\\n"
    "QwIDAQAB\\n"
    "-----END PUBLIC KEY-----\\n";

int count_in(const Ad& ad, const char* name) { return static_cast<int>(ad[name].integer().value()); }

/// A Factory's removal step. It counts the pilots of all groups, and takes only this request's own.
void remove_excess(const Ad& request, const std::string& level, const Site& site, Pilots& own) {
  int idle = 0;
  int running = 0;
  for (const auto& [client, pilots] : site.pilots) {
    idle += pilots.waiting + pilots.queued;
    running += pilots.running;
  }
  const int wanted = count_in(request, "ReqIdleGlideins");
  const int most = count_in(request, "ReqMaxGlideins");
  const int margin = count_in(request, "ReqRemoveExcessMargin");
  const bool too_many = level == "ALL" && running + idle > most + margin;
  if (level == "NO" || (idle <= wanted + margin && !too_many)) return;

  const int excess =
      too_many && running + wanted > most ? running + idle - most - margin : idle - wanted - margin;
  int* tier = &own.waiting;
  if (*tier == 0 && level != "WAIT") tier = &own.queued;
  if (*tier == 0 && level == "ALL") tier = &own.running;
  *tier -= std::clamp(excess, 0, std::min(*tier, 5));
}

}  // namespace

void Collector::store(Ad ad, const std::string& identity, UnixTime true_time) {
  ad.set("AuthenticatedIdentity", identity);
  ad.set("LastHeardFrom", true_time + skew);
  auto key = ad.text("MyType") + ' ' + ad.text("Name");
  ads[std::move(key)] = std::move(ad);
}

void Collector::sweep(UnixTime true_time) {
  std::erase_if(ads, [&](const auto& each) { return share_of_life(each.second, true_time + skew) > 1; });
}

double share_of_life(const Ad& ad, UnixTime collector_time) {
  return static_cast<double>(collector_time - ad["LastHeardFrom"].integer().value()) /
         ad["ClassAdLifetime"].number().value_or(900);
}

std::string summary_of(const Ad& request) {
  return fmt::format("{}: {} idle, {} max, {}", request.text("Name"), request["ReqIdleGlideins"].literal(),
                     request["ReqMaxGlideins"].literal(), request["ReqRemoveExcess"].literal());
}

std::optional<UnixTime> lease_end(const Ad& request) {
  if (request["ReqRemoveExcess"].string()) return std::nullopt;
  const UnixTime end = parse_integer(split(request["ReqRemoveExcess"].literal(), "<, ").at(1)).value();
  return end;
}

std::string removal_in_force(const Ad& request, UnixTime collector_time) {
  const auto end = lease_end(request);
  if (!end) return request.text("ReqRemoveExcess");
  return collector_time < *end ? std::string(split(request["ReqRemoveExcess"].literal(), "\"").at(1)) : "NO";
}

Model::Model(Timeline& timeline) : timeline(timeline) {
  const auto skew = [&] { return timeline.one_in(2) ? 0 : timeline.draw(-7200, 7200); };
  for (int i = timeline.draw(1, 2); i > 0; --i) pool.push_back({{fmt::format("cm{}", i)}, skew()});
  factories = {{{"f1"}, skew()}, {{"f2"}, skew()}};
  schedds = {{{"s1"}}, {{"s2"}}};
  for (const auto& [entry, collector] : {std::pair{"A@g@f1", 0U}, {"B@g@f1", 0U}, {"C@g@f2", 1U}}) {
    sites.push_back({.entry = entry,
                     .collector = collector,
                     .capacity = timeline.one_in(2) ? 0 : 5,
                     .busy = timeline.one_in(2)});
  }
}

void Model::restart(Collector& collector) const {
  collector.ads.clear();
  collector.started = timeline.now();
}

void Model::write_as_a_python_frontend(Collector& collector) const {
  for (const auto* ours : requests_at(collector)) {
    Ad theirs;
    for (const auto& [name, value] : *ours) {
      if (!name.starts_with("Glidepath")) theirs.set(name, value);
    }
    theirs.set("ReqIdleGlideins", Count{0});
    theirs.set("ReqRemoveExcess", "NO"s);
    collector.store(std::move(theirs), my_identity, timeline.unix_time());
  }
}

std::vector<const Ad*> Model::requests_at(const Collector& collector) const {
  std::vector<const Ad*> requests;
  for (auto each = collector.ads.lower_bound("glideclient ");
       each != collector.ads.lower_bound("glideclient!"); ++each) {
    requests.push_back(&each->second);
  }
  return requests;
}

void Model::turn() {
  for (auto& collector : factories) collector.sweep(timeline.unix_time());
  for (auto& site : sites) run_factory(site);
  for (auto& collector : pool) report_to_pool(collector);
}

void Model::report_to_pool(Collector& collector) const {
  std::erase_if(collector.ads, [](const auto& each) { return !each.first.starts_with("glide"); });
  const auto report = [&](Ad ad) { collector.store(std::move(ad), "condor@pool", timeline.unix_time()); };
  for (const auto& schedd : schedds) {
    if (!schedd.listed) continue;
    report({{"MyType", "Scheduler"s},
            {"Name", schedd.name},
            {"MyAddress", '<' + schedd.name + '>'},
            {"CondorVersion", "$CondorVersion: model $"s},
            {"CurbMatchmaking", schedd.curbed}});
  }
  for (const auto& site : sites) {
    const auto parts = split(site.entry, "@");
    for (const auto& [client, pilots] : site.pilots) {
      const auto report_pilot = [&](int number, const std::string& state, const std::string& activity) {
        report({{"MyType", "Machine"s},
                {"Name", fmt::format("glidein_{}_{}@{}", client, number, parts[0])},
                {"State", state},
                {"Activity", activity},
                {"Cpus", Count{1}},
                {"GLIDEIN_Failed", state == "Drained"},
                {"GLIDEIN_ClusterId", Count{number}},
                {"GLIDECLIENT_Name", client},
                {"GLIDEIN_Entry_Name", std::string(parts[0])},
                {"GLIDEIN_Name", std::string(parts[1])},
                {"GLIDEIN_Factory", std::string(parts[2])}});
      };
      for (int i = 0; i < pilots.running + pilots.dead && !site.pilots_hidden; ++i)
        report_pilot(i, site.busy ? "Claimed" : "Unclaimed", site.busy ? "Busy" : "Idle");
      if (site.fails_pilots) report_pilot(-1, "Drained", "Retiring");
    }
  }
}

void Model::run_factory(Site& site) {
  auto& collector = factories[site.collector];
  const auto report = [&](const std::string& type, const std::string& name, Ad ad) {
    ad.set("MyType", type);
    ad.set("GlideinMyType", type);
    ad.set("Name", name);
    collector.store(std::move(ad), factory_identity, timeline.unix_time());
  };

  for (auto& [client, pilots] : site.pilots) {
    pilots.held = site.holds_pilots ? std::min(pilots.queued, 1) : 0;
    pilots.queued -= pilots.held;
    pilots.dead = site.kills_pilots ? std::max(pilots.dead, std::exchange(pilots.running, 0)) : 0;
    for (; !pilots.ends.empty() && pilots.ends.front() <= timeline.now(); pilots.ends.pop_front())
      --pilots.running;
    const int starting = site.kills_pilots ? 0 : std::clamp(site.capacity - pilots.running, 0, pilots.queued);
    pilots.running += starting;
    pilots.queued += std::exchange(pilots.waiting, 0) - starting;
    if (!site.walltime) continue;
    pilots.ends.insert(pilots.ends.end(), static_cast<std::size_t>(starting),
                       timeline.now() + *site.walltime);
    site.billed += starting * *site.walltime;
  }
  for (const auto* request : requests_at(collector)) {
    if (factories_refuse_us || request->text("ReqGlidein") != site.entry) continue;
    auto& own = site.pilots[request->text("ClientName")];
    const int idle = own.waiting + own.queued;
    const int more =
        std::min(count_in(*request, "ReqIdleGlideins"), count_in(*request, "ReqMaxGlideins") - own.running) -
        idle;
    if (more > 0) {
      own.waiting += more;
    } else if (!site.ignores_removals) {
      remove_excess(*request, removal_in_force(*request, timeline.unix_time() + collector.skew), site, own);
    }
  }

  report("glidefactoryglobal", "g@" + collector.name,
         {{"PubKeyType", "RSA"s}, {"PubKeyID", "1"s}, {"PubKeyValue", std::string(public_key)}});
  report("glidefactory", site.entry,
         {{"GLIDEIN_Max_Walltime", site.walltime ? Value(Count{site.walltime->count()}) : Value()},
          {"GlideinConfigPerEntryMaxGlideins", site.most_pilots ? Value(*site.most_pilots) : Value()},
          {"Paid", site.walltime.has_value()},
          {"SupportedSignTypes", "sha1"s},
          {"GlideinWMSVersion", "glideinWMS v3.10.17"s},
          {"GLIDEIN_TrustDomain", collector.name},
          {"GLIDEIN_SupportedAuthenticationMethod", "scitoken"s},
          {"Memory", site.memory_is_text ? Value("plenty"s) : Value(Count{4000})}});
  for (const auto& [client, pilots] : site.pilots) {
    report("glidefactoryclient", site.entry + '@' + client,
           {{"ReqClientName", client},
            {"GlideinMonitorStatusIdle", Count{pilots.waiting + pilots.queued}},
            {"GlideinMonitorStatusRunning", Count{pilots.running + (site.fails_pilots ? 1 : 0)}},
            {"GlideinMonitorStatusHeld", Count{pilots.held}}});
  }
}

}  // namespace glidepath::simulation
