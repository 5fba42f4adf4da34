#include "report/accounting/usage_store.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace glidepath::accounting {
namespace {

namespace fs = std::filesystem;

Result<Usage> load(report::StoredJson& file) {
  Usage usage;
  const auto read = [&](const Json& json) {
    usage.known_seconds = std::clamp<Count>(json.at("known_seconds"), 0, seconds_per_hour);
    for (const auto& row : json.at("core_seconds"))
      usage.core_seconds[{row.at(0), row.at(1)}] += CoreUse{row.at(2), row.at(3), row.at(4)};
  };
  return file.load(read).transform([&] { return usage; });
}

}  // namespace

Path UsageStore::file_of(UnixTime hour) const { return folder_ / fmt::format("{}.json", hour); }

Result<std::map<UnixTime, std::uintmax_t>> UsageStore::sizes() const {
  std::map<UnixTime, std::uintmax_t> found;
  const auto files = list_folder(folder_);
  if (!files) return std::unexpected(files.error());
  for (const auto& file : *files) {
    const auto hour = parse_integer(file.path().stem().string());
    std::error_code gone;
    const auto size = file.file_size(gone);
    if (hour && !gone && file.path() == file_of(*hour)) found[*hour] = size;
  }
  return found;
}

void UsageStore::open(UnixTime hour) {
  open_hour_ = hour;
  open_file_ = {file_of(hour), format};
  open_usage_ = load(open_file_).value_or(Usage{});  // `save` reports an unreadable file.
  trim();
}

void UsageStore::trim() const {
  auto files = sizes().value_or(std::map<UnixTime, std::uintmax_t>{});
  files.erase(*open_hour_);
  std::uintmax_t taken = 0;
  std::size_t hours = 1;
  for (std::error_code ignored; const auto& [hour, size] : files | std::views::reverse) {
    taken += size;
    if (taken > room || ++hours > most_hours) fs::remove(file_of(hour), ignored);
  }
}

Result<> UsageStore::add(UnixTime hour, const Usage& usage) {
  if (hour != open_hour_) open(hour);
  open_usage_ += usage;
  auto rows = Json::array();
  for (const auto& [where, use] : open_usage_.core_seconds)
    rows.push_back({where.group, where.site, use.busy, use.idle, use.retiring});
  return open_file_.save({{"known_seconds", open_usage_.known_seconds}, {"core_seconds", std::move(rows)}})
      .transform([](std::size_t) {});
}

Result<UsageStore::Sum> UsageStore::sum(UnixTime from, UnixTime until) const {
  return sizes().transform([&](const auto& files) {
    Sum sum;
    for (const auto hour : files | std::views::keys) {
      if (hour < from || hour > until) continue;
      report::StoredJson file(file_of(hour), format);
      if (const auto usage = load(file)) {
        sum.usage += *usage;
      } else {
        sum.unreadable.push_back(usage.error());
      }
    }
    return sum;
  });
}

Meter::Sites UsageStore::load_sites() {
  Meter::Sites sites;
  // `save` reports an unreadable file.
  std::ignore = sites_file_.load([&](const Json& json) { sites = json.at("sites").get<Meter::Sites>(); });
  return sites;
}

Result<> UsageStore::save_sites(const Meter::Sites& sites) {
  if (sites == saved_sites_) return {};
  return sites_file_.save({{"sites", sites}}).transform([&](std::size_t) { saved_sites_ = sites; });
}

}  // namespace glidepath::accounting
