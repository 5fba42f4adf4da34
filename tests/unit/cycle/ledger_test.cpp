#include <doctest/doctest.h>

#include "base/json.hpp"
#include "cycle/saved_ledger.hpp"
#include "cycle/spent_file.hpp"
#include "cycle/store.hpp"
#include "support/temp_dir.hpp"

using namespace glidepath;

TEST_CASE("an account stays bounded, and no charge crosses the beginning of a period") {
  constexpr UnixTime day = 86400;
  constexpr UnixTime boundary = 10 * day + 5400;
  Account account;
  for (UnixTime time = 0; time < 700 * day; time += 1800) account.charge(time, 1, boundary);
  CHECK(account.buckets.size() <= 500);
  CHECK(account.charged_since(0) == 700 * 48);
  CHECK(account.charged_since(boundary) == 690 * 48 - 3);
  CHECK(account.charged_since(600 * day) == 100 * 48);
  CHECK(account.charged_since(700 * day - 3600) == 2);

  account.charge(day, 5, boundary);
  CHECK(account.charged_since(700 * day - 3600) == 7);
}

TEST_CASE("a ledger of format 1 opens whole") {
  const auto text = read_file("tests/fixtures/ledger-format-1.json", 1U << 16U).value();
  const auto ledger = cycle::decode_ledger(text).value();
  CHECK(parse_shallow(cycle::encode(ledger)) == parse_shallow(text));
  const auto& line = ledger.lines.at({"main", {"factory.example.org", "Cloud@gfactory_instance@OSG"}});
  CHECK((line.seats() == 13 && line.cost_of(line.reserved) == 50));
  CHECK(ledger.accounts.at("cloud").charged_since(0) == 42.5);
  CHECK(ledger.accounts.at("anvil").lost_at == 1894700000);
}

TEST_CASE("the ledger is stored beside the state, and one that cannot be used is left untouched") {
  const testing::TempDir folder;
  cycle::FileStore store(folder.path());
  cycle::State state;
  REQUIRE(store.save(state));
  CHECK_FALSE(exists(folder.path() / "ledger.json"));

  state.ledger = std::make_shared<Ledger>(Ledger{.serial = 3});
  state.ledger_serial = 3;
  REQUIRE(store.save(state));
  CHECK(store.load()->ledger_serial == 3);
  remove(folder.path() / "state.json");
  CHECK((store.load()->ledger->serial == 3 && !store.load()->ledger_serial));

  auto negative = Json::parse(cycle::encode(*state.ledger));
  negative["counted"] = -1;
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"", "it is damaged"},
                                          {R"({"format": 1})", "it is damaged"},
                                          {dump(negative), "out of range"},
                                          {R"({"format": 2})", "a newer version"}}) {
    folder.write("ledger.json", text);
    const auto failure = store.load().error();
    CHECK_MESSAGE((failure.detail.starts_with("ledger.json") && failure.detail.contains(cause)),
                  failure.detail);
  }
}

TEST_CASE("a spent_file is a number or JSON, as people save them, and anything else is told what is wrong") {
  const auto parsed = [](std::string_view bytes) { return cycle::parse_spent_file(bytes, 77); };
  CHECK(parsed("\xef\xbb\xbf 1234.5\r\n") == SpentFigure{1234.5, 77});
  CHECK(parsed(R"({"spent": 1e3, "as_of": null, "unit": "USD"})") == SpentFigure{1000, 77});
  CHECK(parsed("\xef\xbb\xbf{\r\n\"spent\": 0, \"as_of\": \"1970-01-01T02:00:00+01:00\"}\r\n") ==
        SpentFigure{0, 3600});

  using namespace std::string_view_literals;
  const std::map<std::string_view, std::string_view> causes{
      {"\n", "it is empty"},
      {"1,234", "'1,234' is not a number"},
      {"$12", "no unit"},
      {"-1", "from 0"},
      {"nan", "is not a number"},
      {"1e999", "is not a number"},
      {"1\n2", "is not a number"},
      {"\xff\xfe"
       "1\0"sv,
       "UTF-16"},
      {R"({"spent": 1)", "not valid JSON"},
      {R"({"used": 1})", R"(no key "spent")"},
      {R"({"spent": "1"})", "is not a number"},
      {R"({"spent": 1e300})", "out of range"},
      {R"({"spent": 1, "as_of": "2030-01-31"})", "with a zone"}};
  for (const auto& [bytes, cause] : causes) {
    const auto error = parsed(bytes).error_or("");
    CHECK_MESSAGE(error.contains(cause), error);
  }

  const testing::TempDir folder;
  const auto figure = cycle::read_spent_file(folder.write("spent", "12\n")).value();
  CHECK((figure.spent == 12 && std::abs(figure.as_of - Now::from_system().unix_time) < 3600));
  CHECK(cycle::read_spent_file(folder.path() / "none").error().contains("none: No such file"));
  CHECK_FALSE(cycle::read_spent_file(folder.path()));
  CHECK_FALSE(cycle::read_spent_file(folder.write("large", "1" + std::string(70000, ' '))));
}
