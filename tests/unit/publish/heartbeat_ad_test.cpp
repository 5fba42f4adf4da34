#include "publish/heartbeat_ad.hpp"

#include <doctest/doctest.h>

using namespace glidepath;

TEST_CASE("a heartbeat is read as it was written") {
  const Heartbeat written{.writer = {"fe1.example.org/12/34"},
                          .beat = 7,
                          .role = Heartbeat::Role::candidate,
                          .preference = 1,
                          .takeover_after = Seconds{45},
                          .leads = 2,
                          .blindness = Blindness{1, 2, 3},
                          .configuration = {{"groups", "ab"}, {"name", "cd"}},
                          .credential_ids = "ef",
                          .stage_signature = "01",
                          .stage = {"index", "copied", "0.0.0.0:8319", false},
                          .lacks_balance = true,
                          .orders_to_remove = 4,
                          .notes = "any\n\"bytes\"\\"};
  auto ad = publish::encode_heartbeat("vo", written);
  const auto read = publish::decode_heartbeat(ad).value();
  CHECK(publish::encode_heartbeat("vo", read) == ad);
  CHECK(read.notes == written.notes);
  CHECK(read.blindness == written.blindness);
  CHECK(read.configuration == written.configuration);
  CHECK(read.stage == written.stage);

  ad.set("Role", std::string("regent"));
  CHECK(publish::decode_heartbeat(ad).value().role == Heartbeat::Role::leader);
  ad.set(Writer::attribute, std::string("a\" || true || \""));
  CHECK_FALSE(publish::decode_heartbeat(ad));
}
