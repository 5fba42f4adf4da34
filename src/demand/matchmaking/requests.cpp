#include "demand/matchmaking/requests.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/classad/evaluator.hpp"

namespace glidepath::demand {
namespace {

/// In the order of `amounts`.
const std::vector<std::string_view> request_names{"RequestCpus", "RequestMemory", "RequestGPUs",
                                                  "RequestDisk"};

/// A request that still grows at this many free cores is taken to want the whole slot.
constexpr int most_cores_tried = 64;

bool reads_the_slot(const RawAttribute& attribute) {
  static const AttributeNames room{"Cpus", "Disk", "GPUs", "Memory"};
  return std::ranges::any_of(attribute.references(), [](const RawAttribute::Reference& reference) {
    return reference.of_target || room.contains(reference.name);
  });
}

}  // namespace

WrittenJob written_job(const Queue& queue, const JobColumns& columns, const JobShape& jobs, const RawAd* ad) {
  const auto is_number = [&](JobColumns::Column column) {
    return Value::from_literal(JobColumns::cell(jobs, column)).number().has_value();
  };
  const bool is_plain = ad != nullptr && is_number(columns.cpus) && is_number(columns.memory) &&
                        is_number(columns.disk) &&
                        (is_number(columns.gpus) || ad->find("RequestGPUs") == nullptr) &&
                        std::ranges::none_of(ad->reached_from(request_names), reads_the_slot);
  return {ad, &queue.read_by_start, is_plain};
}

JobSize VaryingRequests::size_of(const WrittenJob& job, const JobSize& plain) {
  if (job.ad == nullptr || job.has_plain_size) return plain;
  const RawAd requests(job.ad->reached_from(request_names));
  const auto [known, is_new] = known_.try_emplace(requests.hash());
  auto& table = known->second;
  if (is_new && steps_left_ > 0) table = by_free_cores(requests, plain.request);
  for (std::size_t cores = 1; cores <= table.size(); ++cores) {
    if (table[cores - 1].cpus > static_cast<double>(cores)) continue;
    if (table.back().cpus >= most_cores_tried) return {table[cores - 1], true};
    return {table[cores - 1], false, &table};
  }
  return plain;
}

/// Empty if RequestCpus depends on more than the free cores.
std::vector<Resources> VaryingRequests::by_free_cores(const RawAd& requests, const Resources& plain) {
  std::vector<Resources> table;
  for (int cores = 1; cores <= most_cores_tried; ++cores) {
    const RawAd slot({RawAttribute("Cpus", std::to_string(cores))});
    Party job{&requests};
    Party machine{&slot, [](std::string_view) { return true; }};
    auto& request = table.emplace_back(plain);
    for (const auto& [name, amount] : std::views::zip(request_names, amounts)) {
      const auto* const attribute = requests.find(name);
      const auto value =
          attribute != nullptr ? evaluate(*attribute, job, machine, now_).and_then(quantity) : std::nullopt;
      steps_left_ -= std::exchange(job.steps, 0);
      if (!value && amount == &Resources::cpus) return {};
      request.*amount = std::ceil(value.value_or(request.*amount));
    }
    request.cpus = std::max(request.cpus, 1.0);
  }
  return table;
}

}  // namespace glidepath::demand
