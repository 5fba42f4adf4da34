#include <doctest/doctest.h>

#include <algorithm>
#include <ranges>

#include "cycle/decide.hpp"
#include "cycle/saved_ledger.hpp"
#include "records/format2_generated.h"
#include "records/formats.hpp"
#include "records/recorder.hpp"
#include "report/explain/explanation.hpp"
#include "report/last_answer.hpp"
#include "support/pool_fixture.hpp"
#include "support/temp_dir.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using namespace std::chrono_literals;

namespace {

/// Entries A to D before an open gate, with something of every kind for the planner and the gate to read.
struct Scene {
  TempDir folder;
  config::ConfigPtr config = config_with(fmt::format(R"(
state_dir: {}
attrs: {{PASSWORD: pilot-secret}}
safety: {{removal_budget: 1%}}
groups:
  main:
    jobs: Universe == 5
    entries: Site != "D"
    match: stringListMember(entry.Site, job.Sites) && job.Deadline > time()
    removal: {{type: idle, track_requests: true, margin: 2}}
    idle_vms_per_entry: {{curb: 2}}
    running_glideins_per_entry: {{max: 32}})",
                                                     folder.path().string()));
  PoolFixture pool;
  safety::Health health;
  safety::Gate gate;
  Now now{Instant{} + 1h, 1000};

  Scene() {
    for (const auto* entry : {"A", "B", "C", "D"})
      pool.add_entry(entry, R"(GLIDEIN_CPUS = 2; WebURL = "unread")");
    pool.add_jobs(
        120, R"(Universe = 5; Sites = "A,B"; Deadline = 1001; EnteredCurrentStatus = 0; ServerTime = 1000)");
    pool.add_jobs(40, R"(Universe = 5; Sites = "A"; Deadline = 1001; Token = "job-secret")", "s2");
    pool.add_slots(2, "A");
    pool.add_slots(1, "A", R"(State = "Claimed"; Activity = "Busy")");
    pool.add_jobs(
        1, R"(Universe = 5; Sites = "A"; Deadline = 1001; JobStatus = 2; RemoteHost = "glidein_2@node")");
    pool.add_pilot_counts("B", 1, 6);
    gate.watch(health, now.instant - 1h);
  }

  cycle::CyclePtr cycle() {
    const Orders orders{.downtimes = {{{"", "C"}, 0, 2000}}, .drains = {}};
    const auto seen = std::make_shared<cycle::CycleInput>(cycle::Setup{config, nullptr},
                                                          pool.snapshot(*config), orders, now, now.instant);
    auto made =
        std::make_shared<cycle::Cycle>(7, seen, std::vector{std::optional(memory)}, gate, now.instant);
    const auto plan = std::make_shared<GroupPlan>(plan_of(*config, seen->snapshot, memory, orders));
    made->decisions = std::make_shared<Decisions>(cycle::decide(*seen, {plan}, gate, now.instant));
    memory = plan->memory;
    return made;
  }

  GroupMemory memory;
};

std::string bytes_of(const cycle::Cycle& cycle) { return records::encode(records::summary_of(cycle), cycle); }

std::string told(const explain::Answer& answer) {
  std::string text;
  for (const auto& explanation : answer.explanations) {
    text += explanation.summary + '\n';
    for (const auto& [subject, result, why] : explanation.steps)
      text += fmt::format("{}: {} ({})\n", subject, result, why);
  }
  return text;
}

void check_for(const std::string& text, std::initializer_list<std::string_view> phrases) {
  for (const auto phrase : phrases) CHECK_MESSAGE(text.contains(phrase), phrase, " in\n", text);
}

void check_scene(const records::Record& record) {
  CHECK(record.cycle.input->setup.config->groups.at(0).sizing.policy == config::Policy::classic);
  const auto replayed = records::replay(record.cycle);
  CHECK(records::differences(record, *replayed).empty());
  const auto& outcomes = record.outcomes.at(0);
  REQUIRE(outcomes.size() == 3);
  CHECK(outcomes[0] == records::RecordedRequest{{"f", "A@g@f"}, 7, 57, Removal::idle, Removal::idle, 2, {}});
  CHECK(outcomes[1].reasons == std::vector<std::string>{"pilots_unseen"});
  CHECK(outcomes[2].reasons == std::vector<std::string>{"budget"});
}

}  // namespace

TEST_CASE("a record replays to the same decisions, and holds nothing that the planner did not read") {
  Scene scene;
  scene.cycle();
  const auto bytes = bytes_of(*scene.cycle());
  auto record = records::decode(bytes).value();
  check_scene(record);

  const auto& seen = *record.cycle.input;
  CHECK(seen.setup.config->staging == nullptr);
  CHECK(seen.setup.config->groups.at(0).pilot.attrs["PASSWORD"] != Value("pilot-secret"s));
  CHECK(seen.setup.config->pool.token_dir.empty());
  CHECK(seen.snapshot.factories.at("f")->entries.at(0)->ad["WebURL"].is_undefined());
  CHECK_FALSE(std::ranges::contains(seen.snapshot.queues.at("s2")->attributes, "Token"));

  record.outcomes.at(0).at(0).max += 1;
  CHECK(records::differences(record, *records::replay(record.cycle)).size() == 1);
}

TEST_CASE("a record keeps the tiers, and the jobs' ages by which they are asked") {
  Scene scene;
  scene.config = config_with(R"(policy: packing
groups: {main: {}}
tiers:
  pledged: {entries: Site == "A"}
  cloud:
    entries: Site == "B"
    groups: [main]
    after: 15m
    max_cores: 0
    price: 0.5 * entry.GLIDEIN_CPUS
    budget: {amount: 2.5, from: 2030-01-01, until: 2030-06-30, renews: monthly, spent_file: /spent, spent_file_max_age: 6h})");
  const auto cycle = scene.cycle();
  const auto queue = std::const_pointer_cast<Queue>(cycle->input->snapshot.queues.at("s1"));
  queue->waits = {15min};
  queue->shapes.at(0).idle_for_waits = {120};
  const auto record = records::decode(bytes_of(*cycle)).value();

  const auto& tiers = record.cycle.input->setup.config->tiers;
  REQUIRE(tiers.size() == 2);
  CHECK((tiers[0].name == "pledged" && !tiers[0].max_cores && !tiers[0].price && !tiers[0].budget));
  CHECK((tiers[1].groups == std::set{"main"s} && tiers[1].after == 15min && tiers[1].max_cores == 0));
  const auto& budget = tiers[1].budget.value();
  const auto& written = scene.config->tiers[1].budget.value();
  CHECK((budget.amount == 2.5 && budget.term.begin == written.term.begin &&
         budget.term.end == written.term.end));
  CHECK(
      (budget.renews == written.renews && budget.spent_file == "/spent" && budget.spent_file_max_age == 6h));

  const auto& read = *record.cycle.input->snapshot.queues.at("s1");
  CHECK(read.idle_for(read.shapes.at(0), 15min) == 120);
  const auto replayed = records::replay(record.cycle);
  const auto& entries = replayed->groups.at(0).plan->entries;
  CHECK(entries.at(0).tier.value().tier == 0);
  CHECK((entries.at(1).tier.value().tier == 1 && entries.at(1).tier.value().price == 1));
  CHECK_FALSE(entries.at(2).tier);
}

TEST_CASE("a record keeps the spending, so a budget replays as it stood") {
  Scene scene;
  scene.config = config_with(R"(policy: packing
groups: {main: {}}
tiers: {cloud: {entries: true, budget: {amount: 50000, spent_file: /spent}}})");
  auto made = *scene.cycle();
  const auto input = std::make_shared<cycle::CycleInput>(*made.input);
  const auto spending = std::make_shared<Spending>(*made.decisions->ledger, 1000, 1000);
  spending->ledger.accounts["cloud"].charge(990, 12.5, 0);
  spending->spent_files["/spent"].figure = {100, 900};
  spending->writes_ahead = true;
  spending->stored_asks[{"main", {"f", "D@g@f"}}] = 2;
  input->snapshot.spending = spending;
  made.input = input;
  made.decisions = records::replay(made);

  const auto record = records::decode(bytes_of(made)).value();
  const auto replayed = records::replay(record.cycle);
  CHECK(records::differences(record, *replayed).empty());
  CHECK(replayed->groups.at(0).entries.at(3).max == 2);
  CHECK(replayed->tiers.at(0).budget.value().spent == 112.5);
  CHECK(cycle::encode(*replayed->ledger) == cycle::encode(*made.decisions->ledger));
}

TEST_CASE("a record of format 1 opens whole, and says where a newer rule decides otherwise") {
  auto record = read_file("tests/fixtures/record-format-1", 1U << 20U).and_then(records::decode).value();
  check_scene(record);

  // As if the Factory had given a count there, which format 1 did not hold against a removal.
  const auto ads = std::const_pointer_cast<FactoryAds>(record.cycle.input->snapshot.factories.at("f"));
  ads->clients[{"vo.main", "A@g@f"}].pilots = {.idle = 1, .running = 0};
  const auto replayed = records::replay(record.cycle);
  CHECK(records::differences(record, *replayed).at(0).contains("rule R12 is newer than this record"));
  CHECK(records::newer_rules_explain(record, *replayed));
  record.outcomes.at(0).at(0).max += 1;
  CHECK_FALSE(records::newer_rules_explain(record, *replayed));
}

TEST_CASE("a record of format 2 opens whole") {
  check_scene(read_file("tests/fixtures/record-format-2", 1U << 20U).and_then(records::decode).value());
}

TEST_CASE("a record of format 2 that names no policy replays as classic") {
  const auto written = records::write_format_2(*Scene().cycle());
  const auto stored = records::schema::UnPackCycle(written.data());
  stored->input->config->groups.at(0)->sizing.reset();
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(records::schema::Cycle::Pack(builder, stored.get()));
  std::string content(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());

  records::Record record{};
  records::read_format_2(content, record);
  CHECK(record.cycle.input->setup.config->groups.at(0).sizing.policy == config::Policy::classic);
  CHECK(records::differences(record, *records::replay(record.cycle)).empty());
}

TEST_CASE("a record says which requests were not sent") {
  auto cycle = *Scene().cycle();
  cycle.skipped = {{{"main", {"f", "A@g@f"}}, "no credential"}};
  const auto replayed = records::replay(records::decode(bytes_of(cycle)).value().cycle);
  CHECK(replayed->groups.at(0).entries.at(0).not_sent == "no credential");
  CHECK(replayed->totals().removing == 0);
}

TEST_CASE("a record that is damaged or from another version is refused, with the reason") {
  auto bytes = bytes_of(*Scene().cycle());
  CHECK(records::decode(bytes.substr(0, bytes.size() - 1)).error().contains("damaged"));
  CHECK(records::decode(bytes.substr(0, bytes.find('\n'))).error().contains("damaged"));
  CHECK(records::decode("").error().contains("damaged"));
  CHECK(records::decode(R"({"format": 3})").error().contains("format 3"));
  bytes[bytes.size() - 50] ^= 1;
  CHECK(records::decode(bytes).error().contains("damaged"));
}

TEST_CASE("the store of records stays within its room, and keeps changes longest") {
  const TempDir folder;
  const std::string bytes(20'000, 'x');
  const auto add = [&](int count, bool marks_change) {
    auto store = records::RecordStore::open(folder.path()).value();
    for (; count > 0; --count) REQUIRE(store.add(bytes, marks_change, 10 * bytes.size()));
    const auto kept = records::RecordStore::open(folder.path()).value();
    const auto numbers = kept.items() | std::views::keys;
    return std::vector<Count>(numbers.begin(), numbers.end());
  };
  add(2, true);
  CHECK(add(50, false) == std::vector<Count>{1, 2, 45, 46, 47, 48, 49, 50, 51, 52});
  CHECK(add(20, true) == std::vector<Count>{51, 52, 65, 66, 67, 68, 69, 70, 71, 72});
  CHECK(
      records::RecordStore::open(folder.path())->add(bytes, true, 100).error().contains("records.megabytes"));
}

TEST_CASE("a failing Factory's last rows are found in the records") {
  Scene scene;
  const auto last = [&](const std::string& collector) {
    return report::last_recorded_answer(scene.folder.path(), collector);
  };
  CHECK_FALSE(last("f"));
  auto store = records::RecordStore::open(scene.folder.path()).value();
  REQUIRE(store.add(bytes_of(*scene.cycle()), false, 1U << 20U));
  auto failing = *scene.cycle();
  auto summary = records::summary_of(failing);
  summary.time += 60;
  summary.closed_by = {"R1 source_failed (factory f)"};
  for (int i = 0; i < 5; ++i) REQUIRE(store.add(records::encode(summary, failing), false, 1U << 20U));
  CHECK(last("f").value().time == 1000);
  CHECK(last("f").value().decisions->groups.at(0).entries.at(0).max == 57);
  CHECK_FALSE(last("other"));
}

TEST_CASE("explain tells an entry's arithmetic and the gate's ruling") {
  Scene scene;
  const auto cycle = scene.cycle();
  const auto about = [&](const std::string& entry) { return told(explain::entry(*cycle, {}, {"", entry})); };
  check_for(about("A"),
            {"idle jobs that match: 160", "this entry's share: 100", "pilots to run them: 50 (at 2 cores",
             "not yet served: 48", "limited to: 29 (the room left under TotalGlideinsPerEntry)",
             "ramped up: 9", "with the reserve: 14", "halved by: CurbIdleGlideinsPerEntry (2 slots",
             "REQUEST idle: 7", "REQUEST max: 57 ((48 not yet served + 1 pilots", "REQUEST removal: IDLE"});
  check_for(about("B"), {"removal proposed: IDLE", "gate: R10 pilots_unseen", "REQUEST removal: NO"});
  check_for(about("C"), {"REQUEST idle: 0 (the entry is down", "gate: R11 budget"});
  check_for(about("D"), {R"(in `entries`, `Site != "D"` does not hold with Site = "D")"});
  CHECK(about("E").empty());
}

TEST_CASE("explain tells where a job matches, and which clause fails elsewhere") {
  Scene scene;
  const auto cycle = scene.cycle();
  const auto about = [&](const std::string& attributes) {
    PoolFixture alone;
    alone.add_jobs(1, R"(Universe = 5; Sites = "B"; Deadline = 1001;)" + attributes);
    return told(explain::jobs(*cycle, {}, {.job = JobSelection{1, 0}},
                              {{{"s1", {alone.snapshot(*scene.config).queues.at("s1")}}}, {}}));
  };
  check_for(
      about(""),
      {"matches 1 of 3 entries\nB@g@f: matches",
       R"(A@g@f: no (`stringListMember(entry.Site,job.Sites)` does not hold with job.Sites = "B", entry.Site = "A"))"});
  check_for(about("Deadline = 5"), {"B@g@f: no (`job.Deadline > 1000` does not hold with job.Deadline = 5)"});
  check_for(about(R"(Deadline = "soon")"), {"B@g@f: no (`job.Deadline > 1000` ends in error"});
  check_for(about("RequestCpus = 4"), {"B@g@f: no (RequestCpus = 4, and its nodes have 2 cores)"});
  check_for(about("RequestCpus = {4}"), {"cannot read its RequestCpus"});
  check_for(about("Universe = 7"),
            {"does not take it: in `jobs`, `Universe == 5` does not hold with Universe = 7"});
}
