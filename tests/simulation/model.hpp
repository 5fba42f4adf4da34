#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "base/classad/value.hpp"
#include "config/limits.hpp"
#include "simulation/timeline.hpp"

/// A model of a pool and of two Factories, in place of the real daemons.
namespace glidepath::simulation {

enum class Fault : std::uint8_t {
  none,
  slow,  // Still within the deadline, as a rule.
  wrong_token,
  denied,
  refused,
  frozen,
  garbled,
  empty_reply,    // Exits 0 and prints nothing.
  partial_reply,  // Exits 0 with rows missing.
  // Of a schedd:
  totals_differ,
  impostor,
  // Of a Factory collector:
  loses_publishes,
  delays_publishes,
  loses_replies,  // Writes arrive, and reads fail.
};

struct Daemon {
  std::string name;
  Fault fault = Fault::none;
};

struct Collector : Daemon {
  UnixTime skew = 0;
  Duration started = -std::chrono::hours{1};
  std::map<std::string, Ad> ads{};  // By type and name.

  void store(Ad ad, const std::string& identity, UnixTime true_time);
  void sweep(UnixTime true_time);
};

struct Schedd : Daemon {
  bool listed = true;
  bool curbed = false;
  bool has_odd_job = false;
  int jobs = 0;
};

struct Pilots {
  int waiting = 0;  // Not yet at the site.
  int queued = 0;
  int running = 0;
  int held = 0;
  int dead = 0;                 // Gone from the Factory, and not yet from the pool collector.
  std::deque<Duration> ends{};  // Of those that run, at a site with a walltime.
};

struct Site {
  std::string entry;
  std::size_t collector = 0;
  int capacity = 0;
  bool busy = false;
  bool pilots_hidden = false;  // They run, and never join the pool.
  bool memory_is_text = false;
  bool holds_pilots = false;  // One in each of the Factory's cycles.
  bool fails_pilots = false;  // One more runs, tells the pool that it has failed, and never joins.
  bool kills_pilots = false;
  bool ignores_removals = false;       // So a surplus lasts.
  std::optional<Count> most_pilots{};  // The limit that its Factory advertises.
  std::optional<Seconds> walltime{};
  Duration billed{};  // The sum of the times for which pilots with a walltime have run or will run.
  std::map<std::string, Pilots> pilots{};  // By client.
};

inline bool is_request(const Ad& ad) { return ad["MyType"].string() == "glideclient"; }
inline bool is_removal(const Ad& ad) { return is_request(ad) && ad["ReqRemoveExcess"].string() != "NO"; }
inline bool is_heartbeat(const Ad& ad) { return ad["MyType"].string() == "GlidepathHeartbeat"; }
std::string summary_of(const Ad& request);

/// What a request says at this time by its collector's clock.
std::string removal_in_force(const Ad& request, UnixTime collector_time);

/// An ad expires when this passes 1.
double share_of_life(const Ad& ad, UnixTime collector_time);

/// The T of `ifThenElse(time() < T, ...)`. Nothing for a plain word.
std::optional<UnixTime> lease_end(const Ad& request);

struct Model {
  static constexpr const char* my_identity = "vo@factory";
  static constexpr const char* factory_identity = "gfactory@factory";
  static constexpr Seconds report_interval{10};

  explicit Model(Timeline& timeline);

  /// Each daemon reports to its collectors, and each Factory acts on its requests.
  void turn();

  void restart(Collector& collector) const;

  /// A Python Frontend of our name overwrites our requests with its own, which ask for nothing.
  void write_as_a_python_frontend(Collector& collector) const;

  [[nodiscard]] std::vector<const Ad*> requests_at(const Collector& collector) const;

  Timeline& timeline;
  std::vector<Collector> pool;
  std::vector<Collector> factories;
  std::vector<Schedd> schedds;
  std::vector<Site> sites;
  bool factories_refuse_us = false;  // As for a security name that they do not know.

 private:
  void report_to_pool(Collector& collector) const;
  void run_factory(Site& site);
};

}  // namespace glidepath::simulation
