#include "simulation/oracle.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace glidepath::simulation {
namespace {

/// A publish that is under way, and then a revocation, when every call is prompt.
constexpr Seconds time_to_revoke{2};

bool is_failing(const Daemon& daemon) {
  return daemon.fault != Fault::none && daemon.fault != Fault::slow &&
         daemon.fault != Fault::delays_publishes;
}

void require(bool holds, std::string_view rule, const Ad& request) {
  if (holds) return;
  throw Violation(
      fmt::format("{}; {} says {}", rule, request.text("Name"), request["ReqRemoveExcess"].literal()));
}

}  // namespace

// An answer may be an interval and a deadline old when the next is due, and that one may be slow too.
Duration Oracle::notice() const {
  return 2 * (settings_.interval + settings_.query_timeout) + Model::report_interval;
}

bool Oracle::has_held(const std::string& fact, Duration length) const {
  const auto found = since_.find(fact);
  return found != since_.end() && now() - found->second > length;
}

bool Oracle::is_ignored(const Daemon& daemon, Duration grace) const {
  const auto until = service_.ignored_until.find(daemon.name);
  return until != service_.ignored_until.end() && now() < until->second + grace;
}

bool Oracle::counts(const Daemon& daemon) const {
  // The service learns that an `ignore` has run out with its next cycle.
  return !is_ignored(daemon, 2 * settings_.interval) && (daemon.name != "f2" || service_.uses_second_factory);
}

void Oracle::note(const std::string& fact, bool holds) {
  if (holds) {
    since_.try_emplace(fact, now());
  } else {
    since_.erase(fact);
  }
}

void Oracle::note_failing(const std::string& rule, const std::string& source, bool failing) {
  const auto fact = fmt::format("{}: {}", rule, source);
  note(fact, failing);
  if (!known(fact)) return;
  why_ = fact + " has been failing";
  trust_lost_ = now();
}

void Oracle::note_facts() {
  const auto is_young = [&](const Collector& each) { return now() - each.started < settings_.warmup; };
  const bool pool_fails = std::ranges::all_of(model_.pool, is_failing);
  const bool pool_is_useless =
      std::ranges::all_of(model_.pool, [&](const auto& each) { return is_failing(each) || is_young(each); });
  note_failing("R1", "the pool", pool_fails);
  note_failing("R7", "a young pool", pool_is_useless && !pool_fails);
  note_failing("R1", "the disk", service_.disk_full);
  note_failing("R1", "the stalled disk", service_.disk_stalled);
  note_failing("R1", "every call", service_.out_of_processes);
  note_failing("R1", "a group", service_.planner_throws);
  // Another mark proves nothing until the service has replaced all requests, and then seen it again.
  note("second writer", service_.has_second_writer && service_.running && has_held("prompt f1", {}) &&
                            !model_.requests_at(model_.factories[0]).empty());
  note_failing("R14", "being the only writer", known("second writer"));
  note("blind", pool_fails);
  note("no warm pool", pool_is_useless);
  note("no drain", !service_.may_drain);
  note("no actor stuck", !service_.actor_stuck);
  note("up", service_.running);
  note("down", !service_.running);

  bool curbed = false;
  bool odd = false;
  int jobs = 0;
  for (const auto& schedd : model_.schedds) {
    note_failing("R1", schedd.name,
                 counts(schedd) && is_failing(schedd) && schedd.fault != Fault::totals_differ);
    note_failing("R9", schedd.name, counts(schedd) && schedd.fault == Fault::totals_differ);
    note_failing("R8", schedd.name, counts(schedd) && !schedd.listed);
    note("lost " + schedd.name, counts(schedd) && is_failing(schedd));
    note("ignored " + schedd.name, is_ignored(schedd, {}));
    curbed |= counts(schedd) && schedd.curbed && schedd.jobs > 0;
    odd |= counts(schedd) && schedd.has_odd_job;
    jobs += counts(schedd) && !schedd.curbed ? schedd.jobs : 0;
  }
  note("curbed", curbed);
  note("odd", odd);
  note("jobs", jobs > 0);
  for (int least = 1; least <= settings_.max_idle; ++least)
    note(fmt::format("{} jobs", least), jobs >= least);

  for (const auto& factory : model_.factories) {
    // Publishes that are lost cannot be noticed while there is nothing to publish.
    const bool has_entries = factory.ads.contains("glidefactoryglobal g@" + factory.name);
    const bool has_token = !service_.lacks_token.contains(factory.name);
    note_failing(
        "R1", factory.name,
        counts(factory) && is_failing(factory) && has_entries && has_token && !service_.planner_throws);
    note("prompt " + factory.name,
         factory.fault == Fault::none && counts(factory) && !service_.out_of_processes);
    note("reporting " + factory.name, has_entries);
  }
  for (const auto& site : model_.sites) {
    note("sound " + site.entry, !site.memory_is_text);
    for (const auto& [client, pilots] : site.pilots) {
      const auto key = site.entry + '@' + client;
      const bool counted = has_held("reporting " + model_.factories[site.collector].name, {});
      note("unseen " + key, counted && site.pilots_hidden && pilots.running >= 5);
      note("unsafe " + key, (pilots.running > 0 && (site.busy || site.pilots_hidden)) ||
                                (site.fails_pilots && pilots.dead == 0));
    }
  }
}

void Oracle::look() {
  note_facts();
  surplus_.look();
  for (const auto& factory : model_.factories) check_standing(factory);
}

void Oracle::failure_reported(const Daemon& daemon) {
  if (!counts(daemon)) return;
  trust_lost_ = now();
  why_ = fmt::format("R1: {} reported a failure", daemon.name);
}

void Oracle::fresh_start() {
  trust_lost_ = now();
  why_ = "R4: it started afresh";
  last_sent_.clear();
}

void Oracle::check_standing(const Collector& collector) const {
  // A publisher that is stuck must first be found out and replaced.
  const auto allowed = has_held("no actor stuck", Seconds{15}) ? time_to_revoke : Seconds{15};
  // A publish that was delayed can land after its revocation. Then only the lease protects.
  const bool could_revoke = has_held("prompt " + collector.name, Seconds{30}) && has_held("up", allowed) &&
                            !service_.may_drain && has_held("no drain", allowed);
  const bool in_doubt =
      now() - trust_lost_ < settings_.settle &&
      (now() - trust_lost_ > allowed || (why_.ends_with("has been failing") && allowed == time_to_revoke));
  for (const auto* request : model_.requests_at(collector)) {
    if (removal_in_force(*request, model_.timeline.unix_time() + collector.skew) == "NO") continue;
    require(!(could_revoke && in_doubt), "R2: a removal still stands, although " + why_, *request);
    require(!lease_end(*request) || !has_held("down", settings_.lease), "R5: a removal outlived the service",
            *request);
  }
}

void Oracle::request_sent(const Collector& collector, const Ad& request) {
  const auto key = request.text("ReqGlidein") + '@' + request.text("ClientName");
  const auto level = removal_in_force(request, 0);
  // A revocation sends an old request again, with its old numbers and key.
  const bool repeated = !keys_seen_.insert(stable_hash(key + request.text("ReqEncKeyCode"))).second;
  if (repeated) return require(level == "NO", "R2: a revocation carries a removal", request);

  if (level != "NO") {
    ++removals_sent_;
    check_lease(collector, request);
    require(now() > trust_lost_ + Seconds{1} || !why_.ends_with("has been failing"), "R1: " + why_, request);
  }
  if (draining()) {  // A drain skips the other rules.
    last_sent_.erase(key);
    return surplus_.request_sent(request, "NO");
  }
  check_hold(key, request);
  if (level != "NO") {
    require(now() - trust_lost_ >= settings_.settle, "R4: too soon after " + why_, request);
    check_history(key, request);
    check_entry(key, request, level);
    check_needed_pilots(request);
  }
  surplus_.request_sent(request, level);
  if (request["GlideinMonitorIdle"].integer() > 0) last_had_jobs_[key] = now();
  last_sent_[key] = {now(), request["ReqMaxGlideins"].integer().value(),
                     request["GlideinMonitorIdle"].integer().value_or(0), level != "NO"};
}

void Oracle::check_hold(const std::string& key, const Ad& request) const {
  require(!known("blind") || request["ReqIdleGlideins"].integer() == 0, "R3: blind, it asks for more",
          request);
  const auto last = last_sent_.find(key);
  if (last == last_sent_.end()) return;
  const auto then = now() - last->second.at + notice();
  if (has_held("no warm pool", then) || has_held("lost s1", then) || has_held("lost s2", then)) {
    require(request["ReqMaxGlideins"].integer() >= last->second.max,
            "R3: its maximum fell while it could not see", request);
  }
}

void Oracle::check_lease(const Collector& collector, const Ad& request) const {
  const auto end = lease_end(request);
  require(end.has_value() == (collector.name == "f1" || settings_.second_factory_leases), "R5: wrong form",
          request);
  require(end <= model_.timeline.unix_time() + collector.skew + settings_.lease.count(),
          "R5: the lease is too long", request);
}

void Oracle::check_entry(const std::string& key, const Ad& request, const std::string& level) const {
  if (level == "ALL") {
    require(settings_.removal_type == "all" && !settings_.packing, "R6: ALL was not configured", request);
    require(!known("unsafe " + key), "R6: its pilots are busy or unseen", request);
    require(!known("ignored s1") && !known("ignored s2"), "R6: a schedd is ignored", request);
  }
  const bool broken = !known("sound " + request.text("ReqGlidein"));
  require(!known("unseen " + key), "R10: the pool shows none of its pilots", request);
  require(!known("odd"), "R10: a job was skipped", request);
  require(!known("curbed") || !known("sound " + request.text("ReqGlidein")),
          "R10: its jobs wait on a curbed schedd", request);

  // A request with a removal was planned from a full view, so its count of jobs is a good one.
  const auto last = last_sent_.find(key);
  if (last == last_sent_.end() || !last->second.removal) return;
  const auto& before = last->second;
  const auto jobs = request["GlideinMonitorIdle"].integer().value();
  if (broken) {
    const bool used_to_match = before.idle_jobs > 0 && has_held("jobs", now() - before.at + notice());
    require(!used_to_match || jobs > 0, "R10: jobs that used to match end in error", request);
  } else if (before.idle_jobs - jobs >= 100 && 2 * jobs < before.idle_jobs) {
    require(now() - before.at >= settings_.settle - notice() / 2, "R9: its jobs have just collapsed",
            request);
  }
}

// With no removal configured, the automatic one takes six cycles without a job, of which each may be late.
void Oracle::check_history(const std::string& key, const Ad& request) const {
  const auto had_jobs = last_had_jobs_.find(key);
  if (settings_.packing || settings_.removal_type != "no" || had_jobs == last_had_jobs_.end()) return;
  require(now() - had_jobs->second >= 3 * settings_.interval, "R4: its history grew faster than the clock",
          request);
}

// Each of the model's jobs takes a whole pilot. A Factory leaves a queue of the request plus the margin.
void Oracle::check_needed_pilots(const Ad& request) {
  const bool is_automatic = settings_.packing || settings_.removal_type == "no";
  if (!is_automatic || !known("sound " + request.text("ReqGlidein"))) return;
  Count needed = settings_.max_idle;
  while (needed > 0 && !known(fmt::format("{} jobs", needed))) --needed;
  removals_beside_jobs_ += needed > 0 ? 1 : 0;
  require(request["ReqIdleGlideins"].integer().value() + request["ReqRemoveExcessMargin"].integer().value() >=
              needed,
          fmt::format("R13: waiting jobs could fill {} pilots", needed), request);
}

bool Oracle::draining() const { return service_.may_drain || !has_held("no drain", time_to_revoke); }

}  // namespace glidepath::simulation
