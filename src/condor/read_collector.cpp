
#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"

namespace glidepath::condor {
namespace {

std::string is_own_ad() {
  return "AuthenticatedIdentity =?= undefined && " + is_written_as("MyType", "Collector");
}

std::string with_own_ad(const std::string& constraint) {
  return fmt::format("({}) || (({}) && !({}))", is_own_ad(), constraint,
                     is_written_as("MyType", "Collector"));
}

/// `fetch` says whether the collector's own ad was in its reply. A collector lacks that ad in its first
/// second and whenever it has expired, and then it must say so in a reply that cannot be mistaken for none.
Task<SourceResult<>> prove_whole(Session session, std::string collector,
                                 std::function<Task<SourceResult<bool>>()> fetch) {
  for (int tries = 0; tries < 2; ++tries) {  // The ad may have come just after the first reply.
    const auto witnessed = co_await fetch();
    if (!witnessed || *witnessed) co_return witnessed.transform([](bool) {});
    const auto own_ads = co_await session.count(collector, is_own_ad());
    if (!own_ads || *own_ads == 0) co_return own_ads.transform([](std::size_t) {});
  }
  co_return no_own_ad();
}

}  // namespace

Task<SourceResult<>> read_rows(Session session, std::string collector, std::string constraint,
                               std::vector<std::string> columns, RowHandler on_row) {
  std::vector<std::vector<std::string>> rows;
  const auto read = co_await prove_whole(session, collector, [&] -> Task<SourceResult<bool>> {
    rows.clear();
    const auto fetched = co_await session.rows(
        collector, with_own_ad(constraint), columns,
        [&](const Row& row) { rows.emplace_back(row.cells().begin(), row.cells().end()); });
    const auto own_ads =
        std::erase_if(rows, [](const auto& cells) { return cells.front() == R"("Collector")"; });
    co_return fetched.transform([&] { return own_ads > 0; });
  });
  if (!read) co_return read;
  for (std::vector<std::string_view> cells; const auto& row : rows) {
    cells.assign(row.begin(), row.end());
    on_row(Row(cells));
  }
  co_return {};
}

Task<SourceResult<std::vector<Ad>>> read_ads(Session session, std::string collector, std::string constraint,
                                             std::size_t* unreadable) {
  std::vector<Ad> ads;
  std::size_t unparsed = 0;
  const auto read = co_await prove_whole(session, collector, [&] -> Task<SourceResult<bool>> {
    const auto output = co_await session.whole_ads(collector, with_own_ad(constraint));
    co_return output.transform([&](const std::string& text) {
      unparsed = 0;
      ads = parse_long(text, unparsed);
      return std::erase_if(ads, [](const Ad& ad) { return ad.text("MyType") == "Collector"; }) > 0;
    });
  });
  if (!read) co_return std::unexpected(read.error());
  if (unreadable == nullptr && unparsed > 0) co_return unproven("an ad in the reply does not parse");
  if (unreadable != nullptr) *unreadable = unparsed;
  co_return ads;
}

}  // namespace glidepath::condor
