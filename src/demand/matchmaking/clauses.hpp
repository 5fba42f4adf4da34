#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/classad/raw_ad.hpp"

/// What can be told of a Requirements without evaluating it.
namespace glidepath::demand {

/// The clauses that must all hold. A clause that only names another attribute, such as START, is followed.
std::vector<const RawAttribute*> clauses_of(const RawAd& ad);

/// Whether it is one of those with which condor_submit or a startd compares a request with a slot's room.
bool compares_size(const RawAttribute& clause);

/// Which names an expression may come to read, by way of the attributes of any of a set of slots.
class Reach {
 public:
  using NameId = std::uint32_t;
  using Names = std::vector<NameId>;  // Sorted.

  void add_slot(const RawAd& slot);

  /// Call it only after the last `add_slot`.
  const Names& of(const RawAttribute& expression);

  /// Widens `names` by what the job's attributes among them read, and returns those attributes.
  std::vector<const void*> through_job(const RawAd& job, Names& names);

  [[nodiscard]] std::string_view name(NameId id) const { return names_[id].text; }
  [[nodiscard]] bool is_in_a_slot(NameId id) const { return !names_[id].in_slots.empty(); }

 private:
  struct Name {
    std::string_view text;
    std::vector<const RawAttribute*> in_slots{};  // Each distinct one.
    Names reads{};                                // Directly, by any of those.
    bool has_reads = false;
  };

  NameId id_of(std::string_view name);
  NameId id_of(const RawAttribute& attribute);
  Names read_directly(std::span<const RawAttribute* const> attributes);

  std::map<std::string_view, NameId, LessIgnoringCase> ids_;
  boost::unordered_node_map<const void*, NameId> ids_of_attributes_;
  boost::unordered_flat_set<const void*> in_slots_;
  std::vector<Name> names_;
  boost::unordered_node_map<const void*, Names> reaches_;
};

}  // namespace glidepath::demand
