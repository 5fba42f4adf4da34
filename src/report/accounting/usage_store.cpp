#include "report/accounting/usage_store.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace glidepath::accounting {
namespace {

namespace fs = std::filesystem;

Json stored_waits(const Waits& waits) {
  return {{"known_seconds", waits.known_seconds},       {"partial_seconds", waits.partial_seconds},
          {"idle_job_seconds", waits.idle_job_seconds}, {"started", waits.started},
          {"waited_seconds", waits.waited_seconds},     {"by_length", waits.by_length}};
}

Waits waits_from(const Json& json) {
  // So that no sum over all hours can overflow.
  const auto figure = [&](const char* name, Count most = 10'000'000'000'000) {
    return std::clamp<Count>(json.at(name), 0, most);
  };
  Waits waits{.known_seconds = figure("known_seconds", seconds_per_hour),
              .partial_seconds = figure("partial_seconds", seconds_per_hour),
              .idle_job_seconds = figure("idle_job_seconds"),
              .started = figure("started"),
              .waited_seconds = figure("waited_seconds")};
  for (const auto& row : json.at("by_length"))
    waits.by_length[row.at(0)] = std::clamp<Count>(row.at(1), 0, 1'000'000'000);
  return waits;
}

Result<Usage> load(report::StoredJson& file) {
  Usage usage;
  const auto read = [&](const Json& json) {
    usage.known_seconds = std::clamp<Count>(json.at("known_seconds"), 0, seconds_per_hour);
    for (const auto& row : json.at("core_seconds"))
      usage.core_seconds[{row.at(0), row.at(1)}] += CoreUse{row.at(2), row.at(3), row.at(4)};
    if (!json.contains("waits")) return;  // Before 0.4.0.
    for (const auto& each : json.at("waits").items()) usage.waits[each.key()] = waits_from(each.value());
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
  auto waits = Json::object();
  for (const auto& [group, each] : open_usage_.waits) waits[group] = stored_waits(each);
  return open_file_
      .save({{"known_seconds", open_usage_.known_seconds},
             {"core_seconds", std::move(rows)},
             {"waits", std::move(waits)}})
      .transform([](std::size_t) {});
}

Result<std::vector<std::string>> UsageStore::read(
    UnixTime from, UnixTime until, const std::function<void(UnixTime, const Usage&)>& use) const {
  return sizes().transform([&](const auto& files) {
    std::vector<std::string> unreadable;
    for (const auto hour : files | std::views::keys) {
      if (hour < from || hour > until) continue;
      report::StoredJson file(file_of(hour), format);
      if (const auto usage = load(file)) {
        use(hour, *usage);
      } else {
        unreadable.push_back(usage.error());
      }
    }
    return unreadable;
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
