#include "condor/parse_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>

namespace glidepath::condor {
namespace {

// clang-format off
enum SlotColumn : std::uint8_t {
  my_type, name, state, activity, slot_type, partitionable, total_slots, cpus, memory, total_cpus,
  gpus, to_retire, failed, last_script, factory_cluster, factory_process,
  monitor_vm, client, entry_name, glidein_name, factory_name, credential, factory_schedd,
  first_of_schedd,
};
constexpr std::array slot_columns{
  "MyType", "Name", "State", "Activity", "SlotType", "PartitionableSlot", "TotalSlots", "Cpus", "Memory",
  "TotalSlotCpus", "GPUs", "GLIDEIN_ToRetire", "GLIDEIN_Failed", "GLIDEIN_LAST_SCRIPT",
  "GLIDEIN_ClusterId", "GLIDEIN_ProcId",
  "IS_MONITOR_VM", "GLIDECLIENT_Name", "GLIDEIN_Entry_Name", "GLIDEIN_Name", "GLIDEIN_Factory",
  "GLIDEIN_CredentialIdentifier", "GLIDEIN_Schedd",
};
// clang-format on
static_assert(slot_columns.size() == first_of_schedd);

/// For a slot that gives no Memory: just over the default min_memory, so that it counts as idle.
constexpr double enough_memory = 2501;

Slot::Use use_of(std::string_view state, std::string_view activity) {
  if (state == "Unclaimed" && activity == "Idle") return Slot::Use::unclaimed;
  if (state == "Claimed" && (activity == "Busy" || activity == "Retiring")) return Slot::Use::busy;
  if (state == "Drained" && activity == "Retiring") return Slot::Use::failed;
  if (state == "Claimed" || state == "Preempting" || activity == "Busy") return Slot::Use::claimed;
  return Slot::Use::other;
}

/// Reads cells, and remembers whether any was not what it should be.
struct SlotCells {
  const Row& row;
  bool odd = false;

  std::string optional_text(SlotColumn column) {
    const auto value = row[column];
    if (value.is_undefined()) return {};
    if (value.string() && is_plain_text(*value.string())) return std::string(*value.string());
    odd = true;
    return {};
  }

  std::string text(SlotColumn column) {
    auto value = optional_text(column);
    odd |= value.empty();
    return value;
  }

  double number(SlotColumn column, double absent) {
    const auto value = row[column];
    // An overcommitted partitionable slot may report less than nothing left.
    const auto magnitude = value.number().transform([](double x) { return std::abs(x); });
    odd |= !value.is_absent() && !(magnitude && *magnitude <= 1e9);
    return odd ? absent : value.number().value_or(absent);
  }
};

std::optional<double> amount(const Value& value) {
  return value.number().transform([](double number) { return std::clamp(number, 0.0, 1e15); });
}

bool nearly_reaches(const Value& count, const Value& limit) {
  return count.number() && limit.number() && *count.number() >= std::trunc(*limit.number() * 0.95 + 0.5);
}

bool is_curbed(const Ad& ad) {
  return nearly_reaches(ad["TotalRunningJobs"], ad["MaxJobsRunning"]) ||
         (ad["TransferQueueMaxUploading"].number() > 0.0 &&
          nearly_reaches(ad["TransferQueueNumUploading"], ad["TransferQueueMaxUploading"])) ||
         ad["CurbMatchmaking"].says_true();
}

}  // namespace

PoolBuilder::PoolBuilder(const config::Pool& settings)
    : exclude_schedds_(settings.exclude_schedds),
      optional_schedds_(settings.optional_schedds),
      columns_(slot_columns.begin(), slot_columns.end()) {
  AttributeNames of_schedd{"MyAddress",       "CondorVersion",
                           "CondorPlatform",  "TotalRunningJobs",
                           "MaxJobsRunning",  "TransferQueueNumUploading",
                           "CurbMatchmaking", "TransferQueueMaxUploading",
                           "TotalIdleJobs"};
  of_schedd.merge(AttributeNames(exclude_schedds_.references().own));
  of_schedd.merge(AttributeNames(optional_schedds_.references().own));
  columns_.insert(columns_.end(), of_schedd.begin(), of_schedd.end());
}

PoolBuilder::PoolBuilder(const config::Config& config) : PoolBuilder(config.pool) {
  // The accounts need these under any policy.
  for (const auto* attribute : {"LastHeardFrom", "TotalSlotGPUs"})
    policy_columns_[attribute] = column_for(attribute);
  for (const auto& group : config.groups) {
    for (const auto& attribute : group.sizing.attributes().slot)
      policy_columns_[attribute] = column_for(attribute);
    if (group.sizing.traits().judges_slots)
      for_slot_match_.merge(AttributeNames(group.sizing.slot_match.references().slot));
  }
}

std::size_t PoolBuilder::column_for(const std::string& attribute) {
  const auto found = std::ranges::find_if(
      columns_, [&](const std::string& column) { return equal_ignoring_case(column, attribute); });
  const auto column = static_cast<std::size_t>(found - columns_.begin());
  if (column == columns_.size()) columns_.push_back(attribute);
  return column;
}

AttributeNames PoolBuilder::of_a_dynamic_slot() {
  AttributeNames names(slot_columns.begin() + monitor_vm, slot_columns.end());
  for (const auto column : {my_type, name, state, activity, cpus}) names.insert(slot_columns.at(column));
  return names;
}

void PoolBuilder::add(const Row& ad) {
  const auto type = ad.text(my_type);
  const auto heard_at = time_in(for_a_policy(ad, "LastHeardFrom")).value_or(0);
  if (equal_ignoring_case(type, "Machine") || equal_ignoring_case(type, "Slot")) {
    if (heard_at > 0) slot_stamps_.push_back(heard_at);
    return add_slot(ad);
  }
  pool_->last_heard_at = std::max(pool_->last_heard_at, heard_at);
  if (equal_ignoring_case(type, "Scheduler")) add_schedd(ad);
}

const PoolBuilder::Provenance& PoolBuilder::provenance_of(const Row& ad) {
  key_.clear();
  for (const auto cell : ad.cells().subspan(monitor_vm, first_of_schedd - monitor_vm))
    key_.append(cell).push_back('\0');
  const auto [found, is_new] = provenances_.try_emplace(key_);
  auto& [origin, may_be_pilot, odd, interned] = found->second;
  if (!is_new) return found->second;

  SlotCells cells{ad};
  origin.client = cells.optional_text(client);
  const std::array parts{cells.optional_text(entry_name), cells.optional_text(glidein_name),
                         cells.optional_text(factory_name)};
  if (std::ranges::none_of(parts, &std::string::empty)) {
    origin.entry = fmt::format("{}@{}@{}", parts[0], parts[1], parts[2]);
  }
  const bool whole = !origin.client.empty() && !origin.entry.empty();
  if (origin.entry.empty()) origin.entry = parts[0];  // So that it casts doubt on no other entry.
  may_be_pilot =
      !(ad[client].is_undefined() && ad[entry_name].is_undefined()) && ad[monitor_vm] != Value(true);
  odd = cells.odd;
  if (may_be_pilot && !odd && whole) {
    interned = &*pool_->origins
                     .emplace(origin.client, origin.entry, ad.text(credential),
                              std::string(host_of(ad.text(factory_schedd))))
                     .first;
  }
  return found->second;
}

Value PoolBuilder::for_a_policy(const Row& ad, std::string_view attribute) const {
  const auto column = policy_columns_.find(attribute);
  return column == policy_columns_.end() ? Value() : ad[column->second];
}

/// None of this decides whether a slot is in use, so an odd value is only unknown.
std::shared_ptr<const SlotDetail> PoolBuilder::detail_of(const Row& ad, const Slot& slot) const {
  constexpr std::size_t longest_text = 1000;
  const auto value = [&](std::string_view attribute) { return for_a_policy(ad, attribute); };
  SlotDetail detail{.gpus = amount(ad[gpus]).value_or(0),
                    .disk = amount(value("Disk")),
                    .total_memory = amount(value("TotalSlotMemory")),
                    .total_gpus = amount(value("TotalSlotGPUs")),
                    .total_disk = amount(value("TotalSlotDisk")),
                    .started_at = time_in(value("DaemonStartTime")),
                    .retires_at = time_in(ad[to_retire]),
                    .dies_at = time_in(value("GLIDEIN_ToDie")),
                    .heard_at = time_in(value("LastHeardFrom")),
                    .updates = value("UpdatesTotal").integer().value_or(0)};
  if (!ad[factory_cluster].is_absent()) {
    const auto cells = ad.cells();
    detail.factory_job = stable_hash(
        fmt::format("{} {}.{}", cells[factory_schedd], cells[factory_cluster], cells[factory_process]));
  }
  if (ad[failed].says_true()) detail.failed_script = printable(ad.text(last_script).substr(0, longest_text));
  if (slot.use == Slot::Use::unclaimed && slot.cpus > 0) {
    for (const auto& attribute : for_slot_match_) {
      if (auto found = value(attribute); !found.is_absent() && is_readable(found))
        detail.attributes.set(attribute, std::move(found));
    }
  }
  return std::make_shared<SlotDetail>(std::move(detail));
}

void PoolBuilder::add_slot(const Row& ad) {
  const auto& provenance = provenance_of(ad);
  SlotCells cells{ad, provenance.odd || std::ranges::contains(ad.cells(), unreadable_cell)};
  auto slot_name = cells.text(name);
  Slot slot{.use = use_of(cells.text(state), cells.text(activity)),
            .partitionable = ad[partitionable] == Value(true),
            .dynamic = ad.text(slot_type) == "Dynamic",
            .total_slots = static_cast<Count>(cells.number(total_slots, 1)),
            .cpus = cells.number(cpus, 0),
            .total_cpus = cells.number(total_cpus, 0),
            .memory = cells.number(memory, enough_memory)};

  slot.origin = provenance.interned;
  if (provenance.may_be_pilot && (cells.odd || slot.origin == nullptr))
    pool_->skipped.try_emplace(provenance.origin, ad.cells()[name]);
  // Even a skipped ad takes room in the pool, so it counts towards the global limit.
  if (cells.odd) slot = {};
  if (slot.origin != nullptr && !slot.dynamic) slot.detail = detail_of(ad, slot);
  pool_->slots.emplace_back(std::move(slot_name), std::move(slot));
}

std::shared_ptr<Pool> PoolBuilder::finish() && {
  // A collector can hold one name from two addresses. The last ad stands.
  auto& slots = pool_->slots;
  boost::unordered_flat_set<std::string_view> seen(slots.size());
  std::vector<bool> replaced(slots.size());
  for (auto i = slots.size(); i-- > 0;) replaced[i] = !seen.insert(slots[i].first).second;
  std::erase_if(slots, [&](const auto& each) { return replaced[&each - slots.data()]; });
  // A pilot can date its own ad, and one in the future would make all others seem dead. Schedds report every
  // five minutes, so they bound the collector's time.
  const auto limit = pool_->last_heard_at + 6 * 60;
  if (pool_->last_heard_at > 0) std::erase_if(slot_stamps_, [&](UnixTime stamp) { return stamp > limit; });
  for (const auto stamp : slot_stamps_) pool_->last_heard_at = std::max(pool_->last_heard_at, stamp);
  return std::move(pool_);
}

void PoolBuilder::add_schedd(const Row& row) {
  Ad ad;
  for (std::size_t column = 0; column < columns_.size(); ++column) ad.set(columns_[column], row[column]);
  const auto schedd = ad.text("Name");
  if (schedd.empty() || !is_plain_text(schedd)) {
    // With no address it is a failing source. Left out, its jobs would count as none.
    const auto stand_in = printable(schedd.empty() ? row.cells()[name] : schedd);
    pool_->warnings.push_back(
        {Warning::Kind::unreadable_schedd_name, "cannot read the name of schedd {}", stand_in});
    ad.set("Name", stand_in);
    pool_->schedds[stand_in].excluded = exclude_schedds_.test(ad) == Verdict::yes;
    return;
  }
  pool_->schedds[schedd] = {
      .address = {ad.text("MyAddress"), ad.text("CondorVersion"), ad.text("CondorPlatform")},
      .curbed = is_curbed(ad),
      .excluded = exclude_schedds_.test(ad) == Verdict::yes,
      .optional = optional_schedds_.test(ad) == Verdict::yes,
      .idle_jobs = static_cast<Count>(quantity(ad["TotalIdleJobs"]).value_or(0)),
      .running_jobs = static_cast<Count>(quantity(ad["TotalRunningJobs"]).value_or(0))};
}

}  // namespace glidepath::condor
