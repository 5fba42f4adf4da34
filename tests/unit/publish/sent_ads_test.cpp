#include "publish/sent_ads.hpp"

#include <doctest/doctest.h>

#include <map>

namespace glidepath::publish {
namespace {

using namespace std::chrono_literals;

/// One cycle at a collector that loses nothing. Returns the names of the ads that it sends.
std::vector<std::string> cycle(SentAds& sent, int ads, Duration interval, Instant now) {
  std::vector<AdText> texts;
  texts.reserve(ads);
  for (int i = 0; i < ads; ++i) texts.push_back({.version = {std::to_string(i), 1}});
  sent.forget_due(RefreshSchedule(interval), now);
  sent.replace(texts, "mark", now);
  std::vector<std::string> names;
  names.reserve(texts.size());
  for (const auto& text : texts) names.push_back(text.version.name);
  return names;
}

TEST_CASE("at any interval, no ad gets older than two thirds of its lifetime, and the load is even") {
  for (const Duration interval : {1s, 10s, 60s, 61s, 150s, 240s}) {
    for (const int ads : {1, 7, 100}) {
      CAPTURE(interval.count());
      CAPTURE(ads);
      const RefreshSchedule schedule(interval);
      SentAds sent;
      std::map<std::string, Instant> last_sent;
      for (Instant now; now < Instant{} + 30 * interval; now += interval) {
        const auto names = cycle(sent, ads, interval, now);
        if (now > Instant{}) CHECK(std::ssize(names) == (ads + schedule.cycles - 1) / schedule.cycles);
        for (const auto& name : names) last_sent[name] = now;
        for (const auto& [name, at] : last_sent)
          REQUIRE(now + interval - at <= schedule.lifetime.value() * 2 / 3);
      }
    }
  }
}

TEST_CASE("every ad is sent after a long pause, a change of interval, or if cycles are far apart") {
  SentAds sent;
  cycle(sent, 16, 1min, Instant{});
  CHECK(cycle(sent, 16, 1min, Instant{1min}).size() == 2);
  CHECK(cycle(sent, 16, 1min, Instant{9min}).size() == 16);
  CHECK(cycle(sent, 16, 30s, Instant{10min}).size() == 16);
  CHECK(cycle(sent, 16, 5min, Instant{11min}).size() == 16);
  CHECK(cycle(sent, 16, 5min, Instant{12min}).size() == 16);
  CHECK_FALSE(RefreshSchedule(5min).lifetime);
}

TEST_CASE("only the version that was sent confirms an ad, and of one name the first is sent") {
  SentAds sent;
  std::vector<AdText> ads{{.version = {"a", 1}}, {.version = {"b", 1}}, {.version = {"a", 2}}};
  sent.replace(ads, "new", {});
  CHECK(ads.size() == 2);
  CHECK(sent.confirm("a", "new"));
  CHECK_FALSE(sent.confirm("a", "new"));
  CHECK_FALSE(sent.confirm("b", "old"));
  CHECK(sent.forget_unconfirmed() == 1);
  CHECK(sent.holds({"a", 1}));
  CHECK_FALSE(sent.holds({"a", 2}));
  CHECK_FALSE(sent.holds({"b", 1}));
}

}  // namespace
}  // namespace glidepath::publish
