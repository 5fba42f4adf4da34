#include "demand/tier_terms.hpp"

#include <doctest/doctest.h>

#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;
using namespace std::chrono_literals;

namespace {

std::optional<TierTerms> terms_under(const std::string& settings, const std::string& entry,
                                     const SeenPilots& seen = {}, std::size_t group = 0) {
  const auto config = config_with("policy: packing\ngroups: {main: {}, other: {}}\n" + settings);
  return demand::tier_terms(*config, config->groups.at(group), ad_from(entry), seen);
}

TierTerms terms_in_one_tier(const std::string& entry, const std::string& settings = "",
                            const SeenPilots& seen = {}) {
  return terms_under("tiers: {paid: {entries: 'true'}}\n" + settings, entry, seen).value();
}

std::optional<double> price_by(const std::string& price, const std::string& entry) {
  return terms_under(fmt::format("tiers: {{paid: {{entries: 'true', price: '{}'}}}}", price), entry)
      .value()
      .price;
}

}  // namespace

TEST_CASE("an entry is in the first tier that covers the group and selects it") {
  const std::string tiers = R"(tiers:
  mine: {entries: Site == "A", groups: [main]}
  large: {entries: Cores > 4}
  rest: {entries: Site != "C"})";
  CHECK(terms_under(tiers, R"(Site = "A"; Cores = 8)").value().tier == 0);
  CHECK(terms_under(tiers, R"(Site = "A"; Cores = 8)", {}, 1).value().tier == 1);
  CHECK(terms_under(tiers, R"(Site = "B"; Cores = 2)").value().tier == 2);
  CHECK(terms_under(tiers, R"(Site = "B")").value().is_certain);
  CHECK_FALSE(terms_under(tiers, R"(Site = "C"; Cores = 2)"));

  // It might be a paid one, so it does not fall through to a later tier or to none.
  const auto in_error = terms_under(tiers, R"(Site = "C"; Cores = "many")").value();
  CHECK(in_error.tier == 1);
  CHECK_FALSE(in_error.is_certain);
}

TEST_CASE("a pilot in a tier counts with the cores that the site allots") {
  CHECK(terms_in_one_tier("").cores == 1);
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "8")").cores == 8);
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "8"; GLIDEIN_SlotsLayout = "fixed")").cores == 8);
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "8"; GLIDEIN_NODES = "3")").cores == 24);
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "8"; GLIDEIN_NODES = "3")").price == 24);
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "auto"; GLIDEIN_ESTIMATED_CPUS = 32)").cores == 32);

  const auto open = terms_in_one_tier(R"(GLIDEIN_CPUS = "auto")");
  CHECK((!open.cores && !open.price));

  const SeenPilots seen{
      .templates = {{.size = {.cpus = 16}, .slots = 1}, {.size = {.cpus = 48}, .slots = 1}}};
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "auto")", "", seen).cores == 48);
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "auto"; GLIDEIN_ESTIMATED_CPUS = 32)", "", seen).cores == 48);
  CHECK(terms_in_one_tier(R"(GLIDEIN_CPUS = "8")", "", seen).cores == 8);
}

TEST_CASE("a price reads numbers that a Factory gives as text, and is unknown if it is no amount") {
  CHECK(price_by("0", "") == 0);
  CHECK(price_by("0.25 * entry.GLIDEIN_CPUS", R"(GLIDEIN_CPUS = " 8 ")") == 2);
  CHECK(price_by("0.25 * GLIDEIN_CPUS", "GLIDEIN_CPUS = 8") == 2);
  CHECK(price_by("entry.Rate", R"(Rate = "1.5")") == 1.5);
  CHECK(price_by(R"(Class == "2" ? 5 : 1)", R"(Class = "2")") == 5);
  for (const auto* entry :
       {"", R"(Rate = "auto")", "Rate = -1", R"(Rate = "-1")", "Rate = {1}", "Rate = true"}) {
    CAPTURE(entry);
    CHECK_FALSE(price_by("entry.Rate", entry));
  }
}

TEST_CASE("a pilot in a tier lives for the longest time that anyone sets") {
  CHECK(terms_in_one_tier("GLIDEIN_Max_Walltime = 7200").life.running == 2h);
  CHECK(terms_in_one_tier(R"(GLIDEIN_Max_Walltime = "7200")", "attrs: {GLIDEIN_Max_Walltime: 36000}")
            .life.running == 10h);
  CHECK(terms_in_one_tier("").life.running == 42h);
  CHECK(terms_in_one_tier("GLIDEIN_Retire_Time = 3600; GLIDEIN_Job_Max_Time = 7200").life.running == 3h);
}
