#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"
#include "condor/parse_pool.hpp"
#include "condor/reads.hpp"
#include "condor/retry.hpp"
#include "condor/screen.hpp"

namespace glidepath::condor {
namespace {

using MutablePool = std::shared_ptr<Pool>;
using Among = Session::Among;

constexpr const char* is_schedd = R"(unparse(MyType) == "\"Scheduler\"")";
constexpr const char* slot_or_schedd =
    R"(member(unparse(MyType), {"\"Machine\"", "\"Slot\"", "\"Scheduler\""}))";

// DaemonStartTime is undefined in a collector's own ad, and the statistics in its very first can be 0.
constexpr std::string_view start_time =
    "ifThenElse(StatsLastUpdateTime > 0, StatsLastUpdateTime - StatsLifetime, LastHeardFrom)";

std::string all_simple(std::initializer_list<std::string_view> attributes) {
  return fmt::to_string(fmt::join(attributes | std::views::transform(is_simple), " && "));
}

/// A collector stores its own ad in its first second. One that has held another ad for longer is past that.
std::string held_for_a_while() {
  return all_simple({"LastHeardFrom", "UpdatesTotal", "Offline", "Absent"}) +
         " && (time() - LastHeardFrom > 3 || UpdatesTotal > 2) && Offline =!= true && Absent =!= true";
}

/// The collector's own ad, or a peer's. A pilot could pass its ad off as one, so nothing of it may be costly.
std::string is_collector() {
  return fmt::format("{} && {}", is_written_as("MyType", "Collector"),
                     all_simple({"StatsLastUpdateTime", "StatsLifetime", "LastHeardFrom"}));
}

std::string is_own_ad_since(UnixTime started) {
  return fmt::format("AuthenticatedIdentity =?= undefined && {} && {} =?= {}", is_collector(), start_time,
                     started);
}

Failure too_young(Seconds warmup) {
  return {Failure::Kind::young_collector,
          fmt::format("started less than {} ago, so some daemons may not have reported yet",
                      format_duration(warmup)),
          "wait for safety.collector_warmup to pass"};
}

/// HTCondor ignores the letter case of a name, so a schedd goes by the configuration's spelling.
void respell_schedds(Pool& pool, const config::Config& config) {
  const auto listed = config.schedds().names;
  const AttributeNames spellings(listed.begin(), listed.end());
  for (auto each = pool.schedds.begin(); each != pool.schedds.end();) {
    const auto ad = each++;
    const auto spelling = spellings.find(ad->first);
    if (spelling == spellings.end() || pool.schedds.contains(*spelling)) continue;
    auto node = pool.schedds.extract(ad);
    node.key() = *spelling;
    pool.schedds.insert(std::move(node));
  }
}

/// Not fetched of slots, where the first three alone would be longer than all the rest.
AttributeNames only_of_schedds(const config::Config& config) {
  AttributeNames names{"MyAddress",
                       "CondorVersion",
                       "CondorPlatform",
                       "CurbMatchmaking",
                       "MaxJobsRunning",
                       "TotalIdleJobs",
                       "TotalRunningJobs",
                       "TransferQueueMaxUploading",
                       "TransferQueueNumUploading"};
  for (const auto& group : config.groups) {
    for (const auto& attribute : group.sizing.attributes().slot) names.erase(attribute);
  }
  return names;
}

/// Ever fewer columns, for the ads that do not pass the screen with all.
std::vector<FewerColumns> fallbacks(const std::vector<std::string>& all, const config::Config& config) {
  // These decide nothing about a slot's use or a schedd's jobs, so an odd one is only unknown.
  AttributeNames dispensable;
  for (const auto& group : config.groups)
    dispensable.merge(AttributeNames(group.sizing.slot_match.references().slot));
  for (const PoolBuilder basic(config.pool); const auto& column : basic.columns()) dispensable.erase(column);
  dispensable.insert({"CurbMatchmaking", "GLIDEIN_ToDie", "LastHeardFrom", "TotalSlotGPUs"});
  std::vector fewer{FewerColumns::without(all, dispensable, "undefined")};

  // From here on a slot is skipped. What is left says at which entries that casts doubt.
  AttributeNames left_out(all.begin(), all.end());
  for (const auto& kept : std::initializer_list<std::vector<std::string>>{
           {"MyType"},
           {"Name"},
           {"GLIDECLIENT_Name", "GLIDEIN_Entry_Name", "GLIDEIN_Name", "GLIDEIN_Factory", "IS_MONITOR_VM",
            "MyAddress", "CondorVersion", "CondorPlatform"}}) {
    for (const auto& column : kept) left_out.erase(column);
    fewer.insert(fewer.begin() + 1, FewerColumns::without(all, left_out, unreadable_cell));
  }
  return fewer;
}

/// One read of one member of the HA set.
class MemberRead {
 public:
  /// A silent member may use up only its share of the time. One that keeps talking gets all of it.
  MemberRead(const Session& session, std::size_t members_left, std::string collector,
             const config::Config& config, Screen screen, PoolMemory& memory)
      : share_(session.with_time_share(members_left)),
        session_(members_left > 1 ? session.bearing_silence_for(share_.time_left()) : session),
        collector_(std::move(collector)),
        config_(config),
        screen_(screen),
        builder_(config),
        memory_(memory) {}

  Task<SourceResult<MutablePool>> run() {
    auto found = co_await recognise();
    if (found && !has_own_ad_) found = co_await find_own_ad();
    if (!found) co_return std::unexpected(found.error());
    const auto began = session_.now().instant;
    auto pool = co_await read_ads();
    if (!pool) co_return pool;
    const auto warm = co_await was_warm(session_.now().instant - began);
    if (!warm) co_return std::unexpected(warm.error());
    if (!*warm) (*pool)->young = too_young(config_.safety.collector_warmup);
    co_return co_await memory_.slot_ads.add_to(*pool, session_.with_time_share(2), collector_, config_);
  }

 private:
  [[nodiscard]] std::string can_witness() const {
    return fmt::format("{} && {}", is_collector(), screen_.can_evaluate(builder_.columns()));
  }

  /// Whether it has the same ad of its own as before. Asking that spares it a walk through the slots.
  Task<SourceResult<>> recognise() {
    const auto known = memory_.started.find(collector_);
    if (known == memory_.started.end()) co_return {};
    const auto own_ad = is_own_ad_since(known->second);
    const auto ads = co_await share_.count(collector_, own_ad, Among::collectors);
    if (ads && *ads > 0) std::tie(witness_, started_, has_own_ad_) = std::tuple(own_ad, known->second, true);
    co_return ads.transform([](std::size_t) {});
  }

  /// It may hold its peers' ads too. Its own is the one that no authenticated sender delivered, unless it
  /// also reports to itself under another name; then the youngest is the safe guess.
  Task<SourceResult<>> find_own_ad() {
    std::optional<UnixTime> own;
    std::optional<UnixTime> youngest;
    const std::vector<std::string> columns{"AuthenticatedIdentity", "StatsLastUpdateTime", "StatsLifetime",
                                           "LastHeardFrom"};
    const auto read = co_await share_.rows(collector_, can_witness(), columns, [&](const Row& row) {
      const auto updated = row[1].integer();
      const auto lifetime = row[2].integer();
      auto& latest = row[0].is_undefined() ? own : youngest;
      latest = std::max(latest, updated > 0 && lifetime >= 0 ? *updated - *lifetime : row[3].integer());
    });
    if (!read) co_return read;
    if (own) memory_.started[collector_] = *own;
    if (const auto known = memory_.started.find(collector_); known != memory_.started.end())
      started_ = known->second;
    if (own) {
      witness_ = is_own_ad_since(*own);
    } else if (youngest) {
      witness_ = fmt::format("{} && {} =?= {}", is_collector(), start_time, *youngest);
      started_ = std::max(started_, youngest);
    }
    has_own_ad_ = own.has_value();
    co_return {};
  }

  /// Lists the ads that pass the screen. The witness is in the same reply, so that came whole and from the
  /// process that we looked at.
  Task<SourceResult<>> list(std::string constraint, std::vector<std::string> columns,
                            RowHandler on_row) const {
    bool witnessed = false;
    const auto either = fmt::format("(({}) || ({})) && {}", constraint, witness_.value_or("false"),
                                    screen_.can_evaluate(columns));
    const auto read = co_await session_.rows(collector_, either, std::move(columns), [&](const Row& row) {
      if (row.cells().front() == R"("Collector")") {
        witnessed = true;
      } else {
        on_row(row);
      }
    });
    if (read && witness_ && !witnessed) co_return no_own_ad();
    co_return read;
  }

  /// The schedds' ads come along again, as the witness when the collector has no ad of its own.
  Task<SourceResult<>> add_slots(std::string which, FewerColumns& fewer, bool has_schedds) {
    bool witnessed = witness_ || !has_schedds;
    const auto listed = co_await list(fmt::format("{} && ({} || {})", slot_or_schedd, which, is_schedd),
                                      fewer.columns(), [&](const Row& row) {
                                        if (equal_ignoring_case(row.cells().front(), R"("Scheduler")")) {
                                          witnessed = true;
                                        } else {
                                          builder_.add(fewer.widen(row));
                                        }
                                      });
    if (listed && !witnessed) co_return unproven("the reply lacks the ads of the schedds");
    co_return listed;
  }

  /// Reads each of these ads with as many columns as pass the screen.
  Task<SourceResult<>> add_odd_ads(std::string odd) {
    const auto count = co_await session_.count(collector_, odd);
    if (!count) co_return std::unexpected(count.error());
    std::size_t added = 0;
    auto which = odd;
    for (auto& fewer : fallbacks(builder_.columns(), config_)) {
      if (added >= *count) break;
      const auto listed = co_await list(which, fewer.columns(), [&](const Row& row) {
        builder_.add(fewer.widen(row));
        ++added;
      });
      if (!listed) co_return listed;
      which = fmt::format("{} && !{}", odd, screen_.can_evaluate(fewer.columns()));
    }
    co_return {};
  }

  /// A tool's time goes by rows and columns, so each kind of ad has a query with only its own columns.
  Task<SourceResult<MutablePool>> read_ads() {
    const auto& all = builder_.columns();
    auto of_a_slot = FewerColumns::without(all, only_of_schedds(config_), "undefined");
    auto of_a_dynamic_slot =
        FewerColumns::only(all, PoolBuilder::of_a_dynamic_slot(), {{"SlotType", std::string("Dynamic")}});
    const auto is_dynamic = is_written_as("SlotType", "Dynamic");

    bool has_schedds = false;
    auto read = co_await list(is_schedd, all, [&](const Row& row) {
      has_schedds = true;
      builder_.add(row);
    });
    if (read) read = co_await add_slots("!(" + is_dynamic + ')', of_a_slot, has_schedds);
    // After those, so that a job which starts meanwhile is seen, and its pilot is not taken for idle.
    if (read) read = co_await add_slots(is_dynamic, of_a_dynamic_slot, has_schedds);
    if (read) {
      read = co_await add_odd_ads(fmt::format(
          "{} && !({} ? {} : {} ? {} : {})", slot_or_schedd, is_schedd, screen_.can_evaluate(all), is_dynamic,
          screen_.can_evaluate(of_a_dynamic_slot.columns()), screen_.can_evaluate(of_a_slot.columns())));
    }
    if (!read) co_return std::unexpected(read.error());
    auto pool = std::move(builder_).finish();
    respell_schedds(*pool, config_);
    co_return pool;
  }

  /// Whether it was warm so long ago. The collector judges that, so our clock plays no part.
  ///
  /// A collector that is past its first second and lacks its own ad has let that expire. So it has run for
  /// CLASSAD_LIFETIME or longer, and holds the ad of every daemon that reports often enough to be kept.
  Task<SourceResult<bool>> was_warm(Duration ago) const {
    auto proof = witness_.value_or(is_schedd);
    if (!has_own_ad_) proof += " && " + held_for_a_while();
    if (started_) {
      proof += fmt::format(" && time() - {} > {}", *started_,
                           (config_.safety.collector_warmup + std::chrono::floor<Seconds>(ago)).count());
    }
    const auto proving =
        co_await session_.count(collector_, proof, has_own_ad_ ? Among::collectors : Among::all_ads);
    if (proving && !witness_) {
      const auto own_ads = co_await session_.count(collector_, can_witness());
      if (!own_ads) co_return std::unexpected(own_ads.error());
      if (*own_ads > 0) co_return no_own_ad();
    }
    co_return proving.transform([](std::size_t ads) { return ads > 0; });
  }

  Session share_;
  Session session_;
  std::string collector_;
  const config::Config& config_;
  Screen screen_;
  PoolBuilder builder_;
  PoolMemory& memory_;
  std::optional<std::string> witness_;  // Selects a collector's ad, for as long as there is no restart.
  std::optional<UnixTime> started_;     // By the collector's clock.
  bool has_own_ad_ = false;
};

/// One failure for the whole set. A member that there was no time to ask is not blamed.
Failure failure_of_all(const std::map<std::string, Failure>& failures, std::size_t members) {
  // The kinds are in order of how much they need an operator.
  auto worst =
      std::ranges::min_element(failures, {}, [](const auto& each) { return each.second.kind; })->second;
  if (members == 1) return worst;
  std::vector<std::string> details;
  details.reserve(failures.size());
  for (const auto& [collector, failure] : failures) details.push_back(collector + ": " + failure.detail);
  worst.detail = fmt::format("{}", fmt::join(details, "; "));
  return worst;
}

}  // namespace

Task<SourceResult<PoolPtr>> read_pool(Session session, config::ConfigPtr config, PoolMemory& memory) {
  const auto& members = config->pool.collectors;
  std::deque<std::size_t> to_ask;
  for (std::size_t i = 0; i < members.size(); ++i) to_ask.push_back((memory.preferred + i) % members.size());
  memory.preferred = (memory.preferred + 1) % members.size();

  PoolPtr young;
  std::map<std::string, Failure> failures;
  for (std::size_t asked = 0; !to_ask.empty() && (asked == 0 || session.time_left() > Duration::zero());
       ++asked) {
    const auto index = to_ask.front();
    to_ask.pop_front();
    const bool is_retry = asked >= members.size();
    // A young member's answer must not go stale while a silent one is waited for.
    const auto shares = (is_retry ? to_ask.size() + 1 : members.size() - asked) + (young ? 3 : 0);
    Screen screen(Screen::For::collector);
    if (is_retry) screen = screen.after(failures.at(members[index]));
    auto pool = co_await MemberRead(session, shares, members[index], *config, screen, memory).run();
    if (!pool) {
      if (!is_retry && is_worth_retrying(pool.error())) to_ask.push_back(index);
      failures.insert_or_assign(members[index], pool.error());
    } else if (!(*pool)->young) {
      memory.preferred = index;
      co_return *pool;
    } else if (!young || (*pool)->slots.size() > young->slots.size()) {
      young = *pool;
    }
  }
  if (young) co_return young;
  co_return std::unexpected(failure_of_all(failures, members.size()));
}

}  // namespace glidepath::condor
