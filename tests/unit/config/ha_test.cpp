#include <doctest/doctest.h>

#include "base/host_name.hpp"
#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

config::Ha ha_of(const std::string& keys, const std::string& others = "") {
  return config_from(
             fmt::format("{}schedds: all\ngroups: {{main: {{}}}}\nha: {{{}}}\n{}", config_head, keys, others))
      ->ha.value();
}

}  // namespace

TEST_CASE("an instance is known by its host's name, with or without the domain") {
  CHECK(ha_of(fmt::format("instances: [other.invalid, '{}']", host_name())).preference() == 1);
  CHECK(ha_of("instances: [fe1.example.org, fe2.example.org], instance: FE2").instance == "fe2.example.org");
  CHECK(ha_of("instances: [fe1, fe2], instance: fe1.example.org").peer() == "fe2");
  CHECK(ha_of("instances: [fe.one.org, fe.two.org], instance: fe.two.org").preference() == 1);
}

TEST_CASE("two instances' files are the same but for comments and what belongs to a host") {
  const auto first = ha_of("instances: [a, b], instance: a").digests;
  CHECK(ha_of("instances: [a, b], instance: b", "# note\nstate_dir: /b\nmonitor: {ads: false}").digests ==
        first);
  CHECK(ha_of("instances: [a, b], instance: a", "interval: 30s").digests != first);
  CHECK(ha_of("instances: [b, a], instance: a").digests.at("ha") != first.at("ha"));
}
