#include "demand/packing/templates.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/slot_ad.hpp"

namespace glidepath::demand::packing {
namespace {

constexpr std::size_t most_templates = 6;
constexpr std::size_t newest_looked_at = 8;
constexpr std::size_t most_tags = 2 * newest_looked_at;
constexpr UnixTime forgotten_after = 7 * 24 * 3600;

/// Each new pilot makes the earlier ones count for this much, until they are forgotten.
constexpr double weight_kept = 0.95;
constexpr double least_weight = 0.05;

constexpr double most_cores_on_a_node = 2048;

/// Where the ad gives no number, one pilot alone is believed up to this.
constexpr double cores_of_a_large_node = 256;

/// These differ a little in every pilot.
bool always_differs(std::string_view name) {
  static const AttributeNames names{"ActivationRequests",
                                    "ClaimRequests",
                                    "ClockDay",
                                    "ClockMin",
                                    "CondorLoadAvg",
                                    "ConsoleIdle",
                                    "Disk",
                                    "GLIDEIN_ClusterId",
                                    "GLIDEIN_CONDOR_TOKEN",
                                    "GLIDEIN_PARENT_PID",
                                    "GLIDEIN_ProcId",
                                    "GLIDEIN_SiteWMS_JobId",
                                    "GLIDEIN_SiteWMS_Slot",
                                    "GLIDEIN_Tmp_Dir",
                                    "GLIDEIN_ToDie",
                                    "GLIDEIN_ToRetire",
                                    "KeyboardIdle",
                                    "LoadAvg",
                                    "TotalCondorLoadAvg",
                                    "TotalDisk",
                                    "TotalLoadAvg",
                                    "TotalSlotDisk",
                                    "TotalSlots"};
  return names.contains(name);
}

Resources size_when_empty(const Slot& slot) {
  const auto& detail = *slot.detail;
  if (!slot.partitionable) return {slot.cpus, slot.memory, detail.gpus, detail.disk.value_or(0)};
  return {slot.all_cpus(), detail.total_memory.value_or(0), detail.total_gpus.value_or(detail.gpus),
          detail.total_disk.value_or(0)};
}

/// The slot's ad as it was before its first job, on a host that is not known, and starting now.
RawAdPtr as_new(const Slot& slot, UnixTime now) {
  const auto& detail = *slot.detail;
  std::vector<RawAttribute> ad;
  std::vector<std::string_view> gpus;
  for (const auto& attribute : detail.ad->attributes()) {
    ad.push_back(attribute);
    if (attribute.name().starts_with("GPUs_") && attribute.expression().starts_with('['))
      gpus.push_back(attribute.name());
  }
  const auto replace = [&](std::string_view name, std::string_view expression) {
    if (detail.ad->find(name) != nullptr) ad.emplace_back(name, expression);
  };
  constexpr std::string_view total = "TotalSlot";
  for (const auto& attribute : detail.ad->attributes()) {
    if (attribute.name().starts_with(total))
      replace(attribute.name().substr(total.size()), attribute.expression());
  }
  // AvailableGPUs names the nested ads of only those GPUs that are free.
  const bool shows_all_gpus = std::ssize(gpus) >= std::llround(size_when_empty(slot).gpus);
  if (slot.partitionable && detail.gpus < size_when_empty(slot).gpus)
    replace("AvailableGPUs",
            shows_all_gpus ? fmt::format("{{{}}}", fmt::join(gpus, ",")) : unknown_expression);

  if (slot.partitionable) replace("TotalSlots", "1");
  for (const auto* name : {"Name", "Machine", "MyAddress", "StartdIpAddr", "GLIDEIN_MASTER_NAME"})
    replace(name, unknown_expression);
  for (const auto* name :
       {"DaemonStartTime", "MyCurrentTime", "EnteredCurrentActivity", "EnteredCurrentState"})
    replace(name, "time()");
  for (const auto& [name, time] :
       {std::pair("GLIDEIN_ToDie", detail.dies_at), std::pair("GLIDEIN_ToRetire", detail.retires_at)}) {
    // In whole minutes, so that many pilots have the same.
    if (time) replace(name, fmt::format("time() + {}", (*time - detail.started_at.value_or(now)) / 60 * 60));
  }
  for (const auto& [name, value] :
       {std::pair("State", R"("Unclaimed")"), std::pair("Activity", R"("Idle")"),
        std::pair("NumDynamicSlots", "0"), std::pair("JobStarts", "0"),
        std::pair("SiteWMS_WN_Draining", "false"), std::pair("SiteWMS_WN_Preempt", "false"),
        std::pair("GLIDEIN_BLACKHOLE", "false")})
    replace(name, value);
  return std::make_shared<RawAd>(std::move(ad));
}

/// Names and benchmarks differ between any two nodes, so a size or a capability counts for more.
int distance_between(const PilotTemplate& a, const PilotTemplate& b) {
  constexpr int capability = 10;
  const auto outline = [](const PilotTemplate& each) {
    return std::tuple(each.size.cpus, each.size.memory, each.size.gpus, each.slots, each.is_static, !each.ad,
                      std::ilogb(each.size.disk + 1));
  };
  int distance = outline(a) == outline(b) ? 0 : capability;
  if (!a.ad || !b.ad) return distance;
  for (const auto& [one, other] : {std::pair(a.ad.get(), b.ad.get()), std::pair(b.ad.get(), a.ad.get())}) {
    for (const auto& attribute : one->attributes()) {
      const auto* const twin = other->find(attribute.name());
      if ((twin != nullptr && *twin == attribute) || always_differs(attribute.name())) continue;
      distance += twin == nullptr || attribute.expression() == "true" ? capability : 1;
    }
  }
  return distance;
}

/// Keeps the newer of the two most alike, if they are the same or there are too many.
void merge_the_most_alike(std::vector<PilotTemplate>& templates) {
  const bool is_full = templates.size() > most_templates;
  std::tuple closest(is_full ? std::numeric_limits<int>::max() : 1, std::size_t{0}, std::size_t{0});
  for (std::size_t newer = is_full ? 1 : templates.size() - 1; newer < templates.size(); ++newer) {
    for (std::size_t older = 0; older < newer; ++older)
      closest = std::min(closest, {distance_between(templates[older], templates[newer]), older, newer});
  }
  const auto [distance, older, newer] = closest;
  if (older == newer) return;
  templates[newer].weight += templates[older].weight;
  templates.erase(templates.begin() + static_cast<std::ptrdiff_t>(older));
}

bool can_learn_from(const Startd& startd, const SeenPilots& seen, bool needs_ads) {
  const auto& slot = *startd.largest;
  if (!slot.detail || !startd.is_alive || slot.use == Slot::Use::failed) return false;
  if (slot.all_cpus() < 1 || startd.cores() > most_cores_on_a_node) return false;
  if (slot.detail->started_at.value_or(0) < seen.settings_since) return false;
  if (!needs_ads) return true;
  // A startd that is draining or shutting down publishes `false` in place of its Requirements.
  const auto& ad = slot.detail->ad;
  const auto* const requirements = ad ? ad->find("Requirements") : nullptr;
  return ad && !is_unreadable(*ad) && (requirements == nullptr || requirements->expression() != "false");
}

}  // namespace

double credible_cores(const StatedSize& stated, const JoinedPilots& joined, const SeenPilots& seen) {
  std::array<double, 2> largest{};
  std::ranges::partial_sort_copy(joined.startds | std::views::transform(&Startd::cores), largest,
                                 std::greater{});
  auto usual = std::max(stated.cores_of_a_startd(), largest[1]);
  for (const auto& each : seen.templates) {
    const bool has_a_twin = std::ranges::any_of(seen.templates, [&](const PilotTemplate& other) {
      return &other != &each && other.size.cpus >= each.size.cpus;
    });
    if (each.weight > 1 || has_a_twin)
      usual = std::max(usual, each.size.cpus * static_cast<double>(each.slots));
  }
  const bool is_stated = !stated.cores_are_open && stated.at_most.free.cpus != unknown_amount;
  return std::clamp(2 * usual, is_stated ? 0 : cores_of_a_large_node, most_cores_on_a_node);
}

SeenPilots with_new_pilots(SeenPilots seen, const JoinedPilots& joined, Count settings, bool needs_ads,
                           UnixTime now) {
  if (seen.settings != 0 && seen.settings != settings) seen = {.settings_since = now};
  if (now - seen.newest_at > forgotten_after) seen = {.settings_since = seen.settings_since};
  seen.settings = settings;
  seen.settings_since = std::min(seen.settings_since, now);  // The clock may have been set back.

  std::vector<std::tuple<UnixTime, Count, const Startd*>> newest;
  for (const auto& startd : joined.startds) {
    if (can_learn_from(startd, seen, needs_ads))
      newest.emplace_back(startd.largest->detail->started_at.value_or(0), stable_hash(startd.name) >> 24U,
                          &startd);
  }
  const auto count = std::min(newest.size(), newest_looked_at);
  std::ranges::partial_sort(newest, newest.begin() + static_cast<std::ptrdiff_t>(count), std::greater{});
  for (const auto& [started_at, tag, startd] : newest | std::views::take(count) | std::views::reverse) {
    const bool is_new = std::erase(seen.tags, tag) == 0;
    seen.tags.push_back(tag);
    if (!is_new) continue;
    const auto& slot = *startd->largest;
    const bool has_ad = needs_ads && slot.detail->ad->find("Requirements") != nullptr;
    for (auto& each : seen.templates) each.weight *= weight_kept;
    std::erase_if(seen.templates, [](const PilotTemplate& each) { return each.weight < least_weight; });
    seen.templates.push_back(
        {has_ad ? as_new(slot, now) : nullptr, size_when_empty(slot), startd->slots, !slot.partitionable, 1});
    merge_the_most_alike(seen.templates);
    ++seen.count;
    seen.newest_at = now;
  }
  if (seen.tags.size() > most_tags) seen.tags.erase(seen.tags.begin(), seen.tags.end() - most_tags);
  return seen;
}

std::vector<PilotVariant> variants_of(const SeenPilots& seen, const StatedSize& stated,
                                      double credible_cores) {
  std::vector<PilotVariant> variants;
  double weights = 0;
  for (const auto& each : seen.templates | std::views::reverse) {
    const auto slots = std::clamp<Count>(each.slots, 1, static_cast<Count>(most_cores_on_a_node));
    if (each.size.cpus < 1 || each.weight <= 0 ||
        each.size.cpus * static_cast<double>(slots) > credible_cores)
      continue;
    Room slot{.free = each.size, .divisible = !each.is_static};
    if (slot.free.memory <= 0) slot.free.memory = stated.assumed.free.memory;
    if (slot.free.disk <= 0) slot.free.disk = unknown_amount;
    variants.push_back({slot, slots * stated.startds, each.weight, each.ad.get(), true});
    weights += each.weight;
  }
  if (variants.empty()) return {{stated.assumed, stated.slots * stated.startds}};
  for (auto& variant : variants) variant.share /= weights;
  std::ranges::stable_sort(variants, std::greater{}, &PilotVariant::share);
  const auto common = variants.front();
  auto& as_stated = variants.emplace_back(stated.assumed, stated.slots * stated.startds, 0, common.ad);
  for (const auto amount : amounts) {
    if (seen.count >= several_pilots && as_stated.slot.free.*amount == unknown_amount)
      as_stated.slot.free.*amount = common.slot.free.*amount;
  }
  return variants;
}

}  // namespace glidepath::demand::packing
