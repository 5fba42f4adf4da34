#include "base/jwt.hpp"
#include "cycle/known_ids.hpp"
#include "cycle/saved_state.hpp"
#include "fixture.hpp"

namespace glidepath::testing {
namespace {

using credentials::id_of;
using namespace std::string_literals;

/// One entry, which has been asked for pilots and has ten of them queued.
struct IdsFixture : CredentialsFixture {
  IdsFixture() {
    factory_keys = ", lease: off";
    remembers_ids = true;
    counts.emplace();
    put_token("a", 100'000'000);
    configure("{type: scitoken, file: a}");
  }

  void offer_only(const std::string& version, const std::string& method = "scitoken") {
    entries.clear();
    offer("A", method, {{"GlideinWMSVersion", "glideinWMS " + version}});
  }

  void begin(const std::string& version, const std::string& method = "scitoken") {
    offer_only(version, method);
    REQUIRE(publish().sizes() == "10/35");
    pilots = {.idle = 10};
  }

  void run_under(const std::string& id, Count running) {
    counts->slots.total = counts->slots.pilots = counts->slots.by_credential[id].pilots = pilots->running =
        running;
  }

  void restart() {
    cycle::State state;
    state.pilot_ids = ids;
    ids = cycle::decode_state(cycle::encode(state)).value().pilot_ids;
  }

  /// What the last request asks the Factory to remove, and the queue that it would leave.
  std::string last_removal() {
    const auto ad = publish().requests.back().ad;
    return ad.text("ReqRemoveExcess") + ' ' + ad["ReqRemoveExcessMargin"].literal();
  }

  void pass(int cycles) {
    for (; cycles > 0; --cycles) publish();
  }
};

TEST_CASE_FIXTURE(IdsFixture,
                  "an earlier id keeps a request for no pilots, across restarts, until they are gone") {
  begin("3.10.17");
  run_under(id_of("a"), 5);
  configure("{type: scitoken, file: a, name: b}");
  restart();
  const auto sent = publish();
  REQUIRE(sent.sizes() == "10/30 0/0");
  CHECK(sent.requests[1].secrets.at("ScitokenId") == id_of("a"));
  CHECK_FALSE(sent.requests[1].secrets.contains("frontend_scitoken"));
  CHECK(sent.warnings == "");
  CHECK(last_removal() == "NO 10");

  SUBCASE("they go as the others do") {
    pilots->idle = 20;
    removal = {.level = Removal::idle};
    CHECK(last_removal() == "IDLE 10");
    removal = {.level = Removal::all, .cause = Proposal::Cause::drain};
    size = {.max = 20};
    CHECK(last_removal() == "IDLE 0");
    size = {};
    CHECK(last_removal() == "ALL 0");
  }
  SUBCASE("two requests together spare what R13 says") {
    pilots->idle = 33;
    removal = {.level = Removal::idle};
    waiting = {{EntrySet(1, 1), {{JobSize{.request = {.cpus = 1}}, 30}}}};
    Count removed = 0;
    const auto both = publish();
    for (const auto& request : both.requests) {
      const auto left = request.ad["ReqIdleGlideins"].integer().value() +
                        request.ad["ReqRemoveExcessMargin"].integer().value();
      removed += std::clamp<Count>(pilots->idle - left, 0, 5);
    }
    CHECK(removed == 3);
  }
  SUBCASE("not while any may be queued") {
    run_under(id_of("a"), 0);
    pass(15);
    pilots->idle = 0;
    pass(9);
    pilots->idle = 1;
    pass(9);
    REQUIRE(publish().requests.size() == 2);
    pilots->idle = 0;
    pass(10);
    CHECK(publish().sizes() == "10/35");
  }
  SUBCASE("not while one runs, seen or not") {
    pilots->idle = 0;
    pass(15);
    REQUIRE(publish().requests.size() == 2);
    run_under(id_of("a"), 0);
    pilots->running = 1;
    REQUIRE(publish().requests.size() == 2);
    pilots->running = 0;
    CHECK(publish().requests.size() == 1);
  }
  SUBCASE("a queue that never empties has lost them after a week") {
    run_under(id_of("a"), 0);
    top_keys = "interval: 1d\nsafety: {lease: 3d}";
    configure("{type: scitoken, file: a, name: b}");
    pass(5);
    REQUIRE(publish().requests.size() == 2);
    pass(2);
    CHECK(publish().requests.size() == 1);
  }
}

TEST_CASE_FIXTURE(IdsFixture, "an id that never asked for a pilot leaves nothing behind") {
  size = {};
  offer_only("3.10.17");
  publish();
  configure("{type: scitoken, file: a, name: b}");
  CHECK(publish().sizes() == "0/0");
}

TEST_CASE_FIXTURE(IdsFixture, "a new security class keeps the id, under another name") {
  begin("3.10.17");
  configure("{type: scitoken, file: a, security_class: other}");
  const auto sent = publish();
  REQUIRE(sent.sizes() == "10/35 0/0");
  CHECK(sent.requests[1].secrets.at("SecurityClass") == "frontend");
  CHECK(sent.requests[1].ad["Name"] != sent.requests[0].ad["Name"]);
}

TEST_CASE_FIXTURE(IdsFixture, "the pilots of a renewed proxy get the new one under their own id") {
  top_keys = "credential_ids: 3.11";
  put_proxy("proxy");
  configure("{type: grid_proxy, file: proxy}, {type: scitoken, file: a, trust_domain: other}");
  begin("3.10.17", "grid_proxy");
  const auto first = publish().requests.at(0).secrets.at("SubmitProxy");
  ++now;
  const auto renewed = put_proxy("proxy");
  const auto sent = publish();
  REQUIRE(sent.sizes() == "10/35 0/0");
  CHECK(sent.requests[1].secrets.at("SubmitProxy") == first);
  CHECK(sent.globals.at(0).secrets.at(first) == renewed);

  SUBCASE("and the entry moves to tokens") {
    configure("{type: grid_proxy, file: proxy}, {type: scitoken, file: a}");
    offer_only("3.10.17");
    const auto moved = publish();
    REQUIRE(moved.sizes() == "10/35 0/0 0/0");
    CHECK(moved.requests[2].secrets.at("ScitokenId") == first);
  }
  SUBCASE("up to a limit, past which the oldest are reported") {
    for (int renewals = 0; renewals < 24; ++renewals) {
      ++now;
      put_proxy("proxy");
      publish();
    }
    run_under(first, 2);
    const auto crowded = publish();
    CHECK(crowded.requests.size() == 25);
    CHECK(crowded.warnings == Says{"2 running pilots were left at A"});
    CHECK(crowded.warnings == Says{"up to 10 queued pilots were left at A"});
  }
}

TEST_CASE_FIXTURE(IdsFixture,
                  "queued pilots that carry the submit token go through the gate, needed or not") {
  SUBCASE("after the Factory's upgrade") { begin("3.10.17"); }
  SUBCASE("after a takeover") { pilots = {.idle = 10}; }
  SUBCASE("after our own upgrade, when the Factory has no count left") {
    ids[{"main", {"factory", "A@v1@f"}}];
    restart();
  }
  offer_only("3.11.3");
  const auto sent = publish();
  REQUIRE(sent.sizes() == "10/35 0/0");
  CHECK(sent.requests[1].secrets.at("ScitokenId") == id_of("a"));
  CHECK_FALSE(sent.requests[1].secrets.contains("frontend_scitoken"));
  CHECK(last_removal() == "IDLE 0");
  CHECK(publish().requests[0].ad.text("ReqRemoveExcess") == "NO");

  gate = safety::Gate::settled({{}});
  CHECK(last_removal() == "NO 10");
  gate = safety::Gate({.healthy_since = Instant{}});
  CHECK(last_removal() == "NO 10");
  gate = safety::Gate::settled();
  configure("{type: scitoken, file: a}", "removal: {type: disable}");
  CHECK(last_removal() == "NO 10");
  if (pilots)
    CHECK(publish().warnings ==
          Says{"up to 10 queued pilots that would give jobs the submit token were left"});
  configure("{type: scitoken, file: a, readable_by_jobs: true}");
  publish();
  CHECK(last_removal() == "NO 10");
}

TEST_CASE_FIXTURE(IdsFixture, "an entry that can get no safe request still has its earlier pilots removed") {
  configure("{type: scitoken, file: a, project_id: p}");
  begin("3.10.17", "scitoken+project_id");
  offer_only("3.11.3", "scitoken+project_id");
  const auto sent = publish();
  REQUIRE(sent.sizes() == "0/0");
  CHECK(sent.skipped == Says{"readable_by_jobs"});
  CHECK(sent.requests[0].secrets.at("ProjectId") == "p");
  CHECK(sent.globals.at(0).secrets.at("NumberOfCredentials") == "0");
  CHECK(last_removal() == "IDLE 0");
}

TEST_CASE_FIXTURE(IdsFixture, "what cannot be told from the newer pilots is reported, and not removed") {
  top_keys = "credential_ids: 3.11";
  configure("{type: scitoken, file: a}");
  begin("3.10.17");
  offer_only("3.11.3");
  publish();
  CHECK(publish().warnings ==
        Says{"up to 10 queued pilots that may give jobs the submit token were left at A"});
  CHECK(last_removal() == "NO 0");
}

TEST_CASE_FIXTURE(IdsFixture, "slots tell of ids that nobody noted, but cannot make many requests") {
  begin("3.10.17");
  run_under("ABCDEFGH", 3);
  counts->slots.by_credential["x\" || true"].pilots = 1;
  REQUIRE(publish().sizes() == "10/32 0/0");
  CHECK(publish().requests[1].secrets.at("ScitokenId") == "ABCDEFGH");
  for (int each = 0; each < 1000; ++each) counts->slots.by_credential[id_of(std::to_string(each))].pilots = 1;
  CHECK(publish().requests.size() == 8);
}

TEST_CASE_FIXTURE(IdsFixture, "a credential that is unusable for a while is no earlier id") {
  begin("3.10.17");
  home.write("a", "");
  CHECK(publish().requests.empty());
  pilots->idle = 0;  // The Factory no longer counts them.
  pass(15);
  put_token("b");
  configure("{type: scitoken, file: b}");
  CHECK(publish().sizes() == "10/35 0/0");
}

TEST_CASE_FIXTURE(IdsFixture, "a pilot's token lasts through the longest wait and the entry's walltime") {
  constexpr Count hour = 3600;
  constexpr Count day = 24 * hour;
  const auto check_lasts = [&](const Ad& attributes, Count needed) {
    entries.clear();
    offer("A", "scitoken", attributes);
    const auto first = publish().requests.at(0).pilot_token;
    const auto expires = validity_of(first).value().expires.value();
    CHECK(expires - now < needed + 3 * hour);
    // A pilot can be submitted with it until it is replaced.
    for (; publish().requests.at(0).pilot_token == first; now += hour) CHECK(expires - now >= needed);
  };
  check_lasts({{"GLIDEIN_Max_Walltime", Count{2 * day}}}, 9 * day);
  check_lasts({{"GLIDEIN_Max_Walltime", "345600"s}}, 11 * day);
  check_lasts({}, 7 * day + 42 * hour);
  configure("{type: scitoken, file: a}",
            "idle_glideins_lifetime: {max: 7200}, attrs: {GLIDEIN_Job_Max_Time: 3600}");
  check_lasts({}, 9 * hour);
  check_lasts({{"GLIDEIN_Max_Walltime", Count{999'999'999}}}, 31 * day + 2 * hour);

  pool_keys = ", pilot_token_lifetime: 24h";
  configure("{type: scitoken, file: a}");
  const auto sent = publish();
  CHECK(validity_of(sent.requests.at(0).pilot_token).value().expires == now + day);
  CHECK(sent.warnings == Says{"shorter than the walltime"});
}

}  // namespace
}  // namespace glidepath::testing
