#include <doctest/doctest.h>

#include "config/needed_attributes.hpp"
#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

config::Loaded load_with(const std::string& rest) {
  return config::load("g.yaml", std::string(config_head) + rest);
}

}  // namespace

TEST_CASE("every example configuration loads without a warning") {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator("config")) {
    if (file.path().extension() != ".yaml") continue;
    CAPTURE(file.path().string());
    const auto loaded = config::load(file.path());
    CHECK(loaded.errors.empty());
    CHECK(loaded.warnings.empty());
    ++examples;
  }
  CHECK(examples >= 2);
}

TEST_CASE("a group has the top level's lists and expressions as well as its own") {
  const auto config = config::load("config/two-groups.yaml").config;
  REQUIRE(config);
  const auto& gpu = config->groups.at(1);
  CHECK(gpu.client_name == "myvo.gpu");
  CHECK(gpu.schedds.names.size() == 3);
  CHECK(gpu.factories.size() == 2);
  CHECK(config->groups.at(0).factories.size() == 1);
  CHECK(gpu.jobs.text() == "(JobUniverse == 5) && ((RequestGPUs ?: 0) > 0)");
  for (const auto* name : {"JobUniverse", "RequestGPUs", "RequestMemory"})
    CHECK(config->job_attributes().contains(name));
}

TEST_CASE("the policy is packing, unless the group or else the top level names another") {
  const auto policy_with = [](const std::string& rest) {
    return load_with(rest).config->groups.at(0).sizing.policy;
  };
  CHECK(policy_with("groups: {main: {}}") == config::Policy::packing);
  CHECK(policy_with("policy: classic\ngroups: {main: {}}") == config::Policy::classic);
  CHECK(policy_with("policy: classic\ngroups: {main: {policy: packing}}") == config::Policy::packing);
}

TEST_CASE("a mistake is reported with its file, line and key, and what was probably meant") {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"intervall: 5s", "g.yaml:6: intervall: unknown key; did you mean 'interval'?"},
      {"safety:\n  setle: 5s", "g.yaml:7: safety.setle: unknown key; did you mean 'settle'?"},
      {"safety: {when_blind: withdrw}",
       "g.yaml:6: safety.when_blind: unknown value 'withdrw'; did you mean 'withdraw'?"},
      {"interval: 60", "g.yaml:6: interval: '60' is not a duration"},
      {"interval: 0s", "the least is 1s"},
      {"interval: 10m", "g.yaml:6: interval: safety.lease (5m) must be longer"},
      {"safety: {removal_budget: 10}", "is not a percentage"},
      {"name: other", "g.yaml:6: name: is already set on line 1"},
      {"idle_vms_total: {max: -1}", "idle_vms_total.max: '-1' is not a whole number"},
      {"ramp_up_attenuation: 0", "must be at least"},
      {"jobs: (JobUniverse == 5", "g.yaml:6: jobs: not a valid ClassAd expression"},
      {"jobs: job.Owner == \"a\"", "did you mean 'Owner'?"},
      {"match: RequestMemory < entry.Memory", "did you mean 'job.RequestMemory' or 'entry.RequestMemory'?"},
      {"jobs: !isUndefined(A) && B", "put the value in quotes"},
      {"jobs: ! isUndefined(A)", "put the value in quotes"},
      {"jobs:", "g.yaml:6: jobs: has no value"},
      {"safety: [1]", "expected a mapping"},
      {"standby: {primary: other}", "g.yaml:6: standby: `ha` has replaced it"},
      {"ha: {instances: [a]}", "ha.instances: needs two different names"},
      {"ha: {instances: [a, A]}", "ha.instances: needs two different names"},
      {"ha: {instances: [a, b], instance: c}", "ha.instance: 'c' is not a or b"},
      {"ha: {instances: [a.invalid, b.invalid]}", "list it, or set ha.instance"},
      {"---\ninterval: 5s", "g.yaml:7: text after the end of the first YAML document"},
      {"safety: {", "not valid YAML"},
      {"safety:\n\tsettle: 5s", "indent with spaces"},
  };
  for (const auto& mistake : mistakes) {
    CAPTURE(mistake.first);
    const auto loaded = load_with("groups: {main: {}}\n" + mistake.first + '\n');
    CHECK_FALSE(loaded.config);
    REQUIRE(loaded.errors.size() == 1);
    CHECK_MESSAGE(loaded.errors.front().contains(mistake.second), loaded.errors.front());
  }
}

TEST_CASE("all mistakes are reported at once, in the file's order") {
  const auto loaded = config::load("g.yaml", "nmae: vo\npool: {collectors: 'a,b'}\n");
  REQUIRE(loaded.errors.size() == 6);
  CHECK(loaded.errors.front() == "g.yaml:1: name: is required");
  CHECK(loaded.errors.back() == "g.yaml:2: pool.token_dir: is required");
}

TEST_CASE("what has no effect is a warning") {
  const auto loaded = load_with("groups: {main: {jobs: TARGET.A > 1}}\n");
  REQUIRE(loaded.config);
  REQUIRE(loaded.warnings.size() == 2);
  CHECK(loaded.warnings[0].contains("TARGET.A is always undefined"));
}

TEST_CASE("single quotes in an expression draw a warning, unless they are inside a string") {
  const auto warns = [](const std::string& line) {
    const auto warnings = load_with("groups: {main: {}}\n" + line).warnings;
    return !warnings.empty() && warnings.back().contains(R"('MYVO' is not text; did you mean "MYVO"?)");
  };
  CHECK(warns("entries: stringListMember('MYVO', GLIDEIN_Supported_VOs)"));
  CHECK(warns(R"(jobs: A == "\"" || Group == 'MYVO')"));
  CHECK(warns("start: Group == 'MYVO'"));
  CHECK_FALSE(warns(R"(jobs: Group == "\" 'MYVO'")"));
}

TEST_CASE("<< merges mappings: own keys win, and then the earlier alias") {
  const auto config = config_with(R"(groups:
  a: &a {security_name: a, jobs: A, idle_vms_total: &limit {max: 9, curb: 7}}
  b: &b {<<: *a, security_name: b, idle_vms_total: {curb: 5, <<: *limit}}
  c: {<<: [{jobs: C}, *b, *a]})");
  const auto& c = config->groups.at(2);
  CHECK(config->groups.at(1).jobs.text() == "A");
  CHECK(c.jobs.text() == "C");
  CHECK(c.security_name == "b");
  CHECK(load_with("groups:\n  a: &a\n    job: A\n  b: {<<: *a}")
            .errors.at(1)
            .starts_with("g.yaml:7: groups.b.job: unknown key"));
  CHECK(load_with("groups: {a: {<<: 5}}").errors.at(0).contains("groups.a.<<: expected a mapping"));
  CHECK(load_with("groups: {a: &a {}, b: {<<: *a, <<: *a}}").errors.at(0).contains("<<: [*a, *b]"));
}

TEST_CASE("a file that stands for more than the limits is refused") {
  const auto many = [](int count, const std::string& value) {
    std::string items;
    for (int i = 0; i < count; ++i) items += fmt::format("k{}: {}, ", i, value);
    return '{' + items + '}';
  };
  const auto refusal = [](const std::string& text) { return load_with(text).errors.at(0); };
  CHECK(refusal("attrs: &a " + many(2000, "1") + "\ngroups: " + many(2000, "{attrs: *a}"))
            .contains("limit of 100000 values"));
  CHECK(refusal("start: &a " + std::string(100'000, 'x') + "\ngroups: " + many(100, "{start: *a}"))
            .contains("8 MiB"));
  CHECK(refusal("groups: &a {<<: *a}").contains("limit of 100000 values"));
  CHECK(refusal("groups: " + std::string(5000, '[')).contains("are nested"));
  CHECK(refusal("groups: " + many(1001, "{}")).contains("the limit is 1000"));
  CHECK(refusal("attrs: " + many(5001, "1")).contains("the limit is 5000"));
}

TEST_CASE("an entry needs only the attributes that a match reads without a default") {
  const auto needed = [](const std::string& match) {
    return config::needed_of_entries(Expression::parse(match).value());
  };
  for (const auto* match :
       {"(entry.A ?: 0) < job.B", R"("NEVER" =!= (entry.A))",
        "job.B || isUndefined(entry.A) || job.C || entry.a > 1", "entry.A =?= undefined || entry.A > 1",
        "(isUndefined(entry.A) ? 1 : int(entry.A)) > 1",
        "ifThenElse(isUndefined(entry.A), 1, entry.A) > 1"}) {
    CAPTURE(match);
    CHECK(needed(match).empty());
  }
  for (const auto* match : {"entry.A > 1", "!isUndefined(entry.A) && (entry.B ?: 0) > 1",
                            "(job.B ?: entry.A) > 1", "(isUndefined(entry.A) || job.B) && entry.A > 1",
                            "isUndefined(job.B) || member(job.B, {entry.A})", "(entry.A > 1) =?= true"}) {
    CAPTURE(match);
    CHECK(needed(match) == AttributeNames{"A"});
  }
}

TEST_CASE("an empty parameter draws a warning, as it would from a Factory at every submission") {
  const auto warns = [](const std::string& attr) {
    const auto warnings = load_with("groups: {main: {}}\nattrs: {A: " + attr + "}").warnings;
    return !warnings.empty() && warnings.back().contains("empty parameter");
  };
  CHECK(warns("''"));
  CHECK_FALSE(warns("{value: '', parameter: false}"));
}

TEST_CASE("a byte-order mark and CRLF change nothing, and paths start at the file") {
  const auto config = config_from("\xef\xbb\xbf" + std::string(config_head) +
                                  "groups:\r\n  main:\r\n    removal: {type: no}\r\n");
  CHECK(config->name == "vo");
  CHECK(config->pool.token_dir == "/etc/tokens");
  CHECK(config->groups.at(0).removal.type == Removal::no);
}

TEST_CASE("only a change of sources or expressions voids what was seen") {
  const auto base = config_with("groups: {main: {}}");
  CHECK(config::same_queries(*base, *config_with("groups: {main: {idle_vms_total: {max: 7}}}")));
  CHECK_FALSE(config::same_queries(*base, *config_with("groups: {main: {jobs: A > 1}}")));
  CHECK_FALSE(config::same_queries(*base, *config_with("groups: {main: {schedds: s3}}")));
}
