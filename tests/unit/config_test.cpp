#include <doctest/doctest.h>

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
  CHECK(gpu.jobs.text() == "(JobUniverse == 5) && (RequestGPUs > 0)");
  CHECK(config->job_attributes() == AttributeNames{"DESIRED_Sites", "JobUniverse", "RequestGPUs"});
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
      {"standby: {primary: vo}", "a name of its own"},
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
  CHECK(config::see_alike(*base, *config_with("groups: {main: {idle_vms_total: {max: 7}}}")));
  CHECK_FALSE(config::see_alike(*base, *config_with("groups: {main: {jobs: A > 1}}")));
  CHECK_FALSE(config::see_alike(*base, *config_with("groups: {main: {schedds: s3}}")));
}
