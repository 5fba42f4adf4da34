#include <doctest/doctest.h>

#include "demand/reconcile.hpp"
#include "support/pool_fixture.hpp"

namespace glidepath::testing {
namespace {

/// Forty one-core jobs, and one entry.
struct OneEntry {
  std::string policy;
  PoolFixture pool{};
  Orders orders{};

  explicit OneEntry(config::Policy of, int jobs = 40) : policy(fmt::format("policy: {}\n", of)) {
    pool.add_entry("A", "GLIDEIN_CPUS = 1; GLIDEIN_MaxMemMBs = 4000");
    pool.add_jobs(jobs, "RequestMemory = 3000");
  }

  [[nodiscard]] EntryPlan plan(const std::string& group = "", bool blind = false) const {
    const auto config = config_with(fmt::format("{}groups: {{main: {{{}}}}}", policy, group));
    auto snapshot = pool.snapshot(*config);
    if (blind) snapshot.pool = nullptr;
    return plan_of(*config, snapshot, {}, orders).entries.at(0);
  }
};

/// Nothing if a pilot is asked for.
std::optional<NoPilot> cause_of(const EntryPlan& plan) {
  CHECK(!plan.removal.why.empty());
  CHECK(std::ranges::contains(plan.size.steps, "REQUEST idle", &SizingStep::subject));
  CHECK(std::ranges::contains(plan.size.steps, "REQUEST max", &SizingStep::subject));
  return plan.size.idle > 0 ? std::nullopt : std::optional(plan.size.why_no_pilot);
}

TEST_CASE("under every policy, a plan says why it asks for no pilot") {
  for (const auto policy : all_values<config::Policy>) {
    CAPTURE(policy);
    CHECK(cause_of(OneEntry(policy, 0).plan()) == NoPilot::no_idle_jobs);

    OneEntry at(policy);
    CHECK(!cause_of(at.plan()));
    CHECK(cause_of(at.plan("", true)) == NoPilot::blind);
    at.orders.drains.push_back({.scope = {"", "A"}, .end = std::nullopt});
    CHECK(cause_of(at.plan()) == NoPilot::drained);
    at.orders = {.downtimes = {{{"", "A"}, 0, 1500}, {{"", "A"}, 0, 1600}}, .drains = {}};
    CHECK(at.plan().downtime->end == 1500);
    at.orders.downtimes.push_back({{"", "A"}, 0, 2000, "new roof"});
    CHECK(cause_of(at.plan()) == NoPilot::down);
    CHECK(at.plan().downtime->reason == "new roof");

    at.orders = {};
    at.pool.add_slots(2, "A", R"(State = "Claimed"; Activity = "Busy")");
    const auto limited = at.plan("running_glideins_per_entry: {max: 2}");
    CHECK(cause_of(limited) == NoPilot::limit);
    CHECK(limited.size.limits_triggered.at(0).scope == TriggeredLimit::Scope::entry);
    CHECK(limited.size.limits_triggered.at(0).unit == config::Sizing{.policy = policy}.traits().unit);
  }
}

TEST_CASE("a plan tells idle slots that can run the jobs from those that cannot") {
  const auto beside = [](config::Policy policy, const std::string& slots) {
    OneEntry at(policy);
    at.pool.add_slots(40, "A", slots);
    return cause_of(at.plan());
  };
  CHECK(beside(config::Policy::classic, "Memory = 4000") == NoPilot::idle_slots_suffice);
  CHECK(beside(config::Policy::classic, "Memory = 2600") == NoPilot::starved);
  CHECK(beside(config::Policy::packing, "Memory = 4000") == NoPilot::supply_suffices);
}

TEST_CASE("warnings about different attributes are not summed up as one") {
  const OneEntry at(config::Policy::classic);
  const auto config = config_with("groups: {main: {match: entry.One > 0 && entry.Two > 0}}");
  std::set<Warning::Topic> topics;
  for (const auto& warning : plan_of(*config, at.pool.snapshot(*config)).warnings) {
    if (warning.kind == Warning::Kind::entries_lack_attribute)
      topics.insert(warning.under("group main").topic());
  }
  CHECK(topics.size() == 2);
}

TEST_CASE("a request that a shared limit cuts to nothing says so") {
  RequestSize size{.idle = 3, .max = 3, .growth = 3, .why_no_pilot = NoPilot::supply_suffices};
  demand::cut_back(std::array{std::vector<RequestSize*>{&size}}, 3, "a limit");
  CHECK(size.idle == 0);
  CHECK(size.why_no_pilot == NoPilot::shared_limit);
}

}  // namespace
}  // namespace glidepath::testing
