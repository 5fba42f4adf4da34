#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "config/config.hpp"
#include "model/pool.hpp"
#include "model/row.hpp"

namespace glidepath::condor {

class PoolBuilder {
 public:
  explicit PoolBuilder(const config::Pool& settings);

  /// Also reads what the groups' policies need.
  explicit PoolBuilder(const config::Config& config);

  /// The first is MyType.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

  /// All that matters of a dynamic slot. Its pilot's partitionable slot says the rest.
  static AttributeNames of_a_dynamic_slot();

  /// Takes slot and schedd ads, and passes over others.
  void add(const Row& ad);
  std::shared_ptr<Pool> finish() &&;

 private:
  /// What a slot's ad says about its pilot. Thousands say the same.
  struct Provenance {
    Origin origin;  // The client and the entry, as far as they can be read.
    bool may_be_pilot = false;
    bool odd = false;
    const Origin* interned = nullptr;
  };

  const Provenance& provenance_of(const Row& ad);
  [[nodiscard]] Value for_a_policy(const Row& ad, std::string_view attribute) const;
  [[nodiscard]] std::shared_ptr<const SlotDetail> detail_of(const Row& ad, const Slot& slot) const;
  std::size_t column_for(const std::string& attribute);
  void add_slot(const Row& ad);
  void add_schedd(const Row& ad);

  Expression exclude_schedds_;
  Expression optional_schedds_;
  std::vector<std::string> columns_;
  std::map<std::string, std::size_t, LessIgnoringCase> policy_columns_;
  AttributeNames for_slot_match_;
  std::unordered_map<std::string, Provenance> provenances_;
  std::vector<UnixTime> slot_stamps_;
  std::string key_;  // Kept for its capacity.
  std::shared_ptr<Pool> pool_ = std::make_shared<Pool>();
};

}  // namespace glidepath::condor
