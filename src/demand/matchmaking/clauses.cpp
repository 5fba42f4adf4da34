#include "demand/matchmaking/clauses.hpp"

#include <algorithm>

namespace glidepath::demand {
namespace {

/// Beyond this, what is left of a Requirements counts as one clause.
constexpr std::size_t most_clauses = 200;

/// The attribute that the whole expression is the name of.
const RawAttribute* attribute_named_by(const RawAttribute& expression, const RawAd& ad) {
  auto name = expression.expression();
  if (equal_ignoring_case(name.substr(0, 3), "MY.")) name.remove_prefix(3);
  return expression.references().size() == 1 ? ad.find(name) : nullptr;
}

}  // namespace

std::vector<const RawAttribute*> clauses_of(const RawAd& ad) {
  const auto* const whole = ad.find("Requirements") != nullptr ? ad.find("Requirements") : ad.find("START");
  if (whole == nullptr) return {};
  std::vector<const RawAttribute*> clauses;
  std::size_t met = 1;
  for (std::vector left{whole}; !left.empty();) {
    const auto* const next = left.back();
    left.pop_back();
    const auto* const named = attribute_named_by(*next, ad);
    const auto parts = named != nullptr ? std::span(named, 1) : next->clauses();
    if (parts.empty() || met + parts.size() > most_clauses) {
      clauses.push_back(next);
      continue;
    }
    met += parts.size();
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) left.push_back(&*part);
  }
  return clauses;
}

bool compares_size(const RawAttribute& clause) {
  static const std::set<std::string_view, LessIgnoringCase> usual{
      "TARGET.Cpus >= RequestCpus",
      "TARGET.Memory >= RequestMemory",
      "TARGET.Disk >= RequestDisk",
      R"(versionGE(split(TARGET.CondorVersion)[1],"25.12.0") || (TARGET.Disk >= RequestDisk))",
      "MY.Cpus > 0",
      "MY.Memory > 0",
      "MY.Disk > 0",
      "TARGET.RequestCpus <= MY.Cpus",
      "TARGET.RequestMemory <= MY.Memory",
      "TARGET.RequestDisk <= MY.Disk",
      "TARGET.RequestGPUs is undefined || MY.GPUs >= TARGET.RequestGPUs",
  };
  return usual.contains(clause.expression());
}

void Reach::add_slot(const RawAd& slot) {
  for (const auto& attribute : slot.attributes()) {
    if (!in_slots_.insert(attribute.identity()).second) continue;
    const auto id = id_of(attribute.name());
    names_[id].in_slots.push_back(&attribute);
  }
}

const Reach::Names& Reach::of(const RawAttribute& expression) {
  const auto [known, is_new] = reaches_.try_emplace(expression.identity());
  auto& reached = known->second;
  if (!is_new) return reached;
  reached = read_directly(std::array{&expression});
  boost::unordered_flat_set<NameId> seen(reached.begin(), reached.end());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const auto id = reached[i];
    if (!std::exchange(names_[id].has_reads, true)) {
      auto reads = read_directly(std::vector(names_[id].in_slots));  // Copied, since `names_` may grow.
      names_[id].reads = std::move(reads);
    }
    std::ranges::copy_if(names_[id].reads, std::back_inserter(reached),
                         [&](NameId next) { return seen.insert(next).second; });
  }
  std::ranges::sort(reached);
  return reached;
}

std::vector<const void*> Reach::through_job(const RawAd& job, Names& names) {
  std::vector<const void*> reached;
  std::vector<std::pair<NameId, const RawAttribute*>> others;
  for (const auto& attribute : job.attributes()) others.emplace_back(id_of(attribute), &attribute);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    std::erase_if(others, [&](const auto& each) {
      if (!std::ranges::binary_search(names, each.first)) return false;
      reached.push_back(each.second->identity());
      if (each.second->references().empty()) return true;
      Names wider;
      std::ranges::set_union(names, of(*each.second), std::back_inserter(wider));
      has_grown |= wider.size() > names.size();
      names = std::move(wider);
      return true;
    });
  }
  return reached;
}

Reach::NameId Reach::id_of(std::string_view name) {
  const auto [known, is_new] = ids_.try_emplace(name, names_.size());
  if (is_new) names_.push_back({name});
  return known->second;
}

Reach::NameId Reach::id_of(const RawAttribute& attribute) {
  const auto [known, is_new] = ids_of_attributes_.try_emplace(attribute.identity());
  if (is_new) known->second = id_of(attribute.name());
  return known->second;
}

Reach::Names Reach::read_directly(std::span<const RawAttribute* const> attributes) {
  Names read;
  for (const auto* attribute : attributes) {
    for (const auto& reference : attribute->references()) read.push_back(id_of(reference.name));
  }
  std::ranges::sort(read);
  read.erase(std::ranges::unique(read).begin(), read.end());
  return read;
}

}  // namespace glidepath::demand
