#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "classad/expression.hpp"
#include "config/limits.hpp"
#include "snapshot/row.hpp"

namespace glidepath {

/// Who asked for a slot's pilot, and where. A part that the ad does not give is empty.
struct Origin {
  std::string client;
  std::string entry;
  std::string credential;
  std::string factory_host;

  auto operator<=>(const Origin&) const = default;
};

struct Slot {
  enum class Use : std::uint8_t {
    unclaimed,
    busy,
    claimed,  // Between jobs, suspended or vacating: not counted as busy, but not safe to kill.
    failed,
    other,
  };

  const Origin* origin = nullptr;  // Owned by the pool. Null unless the slot is a pilot's.
  Use use = Use::other;
  bool partitionable = false;
  bool dynamic = false;
  Count total_slots = 1;
  double cpus = 0;
  double total_cpus = 0;
  double memory = 0;
};

/// How to reach a schedd without asking the collector again.
struct ScheddAddress {
  std::string sinful;
  std::string version;
  std::string platform;

  bool operator==(const ScheddAddress&) const = default;
};

struct ScheddAd {
  ScheddAddress address;
  bool curbed = false;  // It could not start more jobs, so its idle ones ask for no pilot.
  bool excluded = false;
};

/// What a pool collector holds.
struct Pool {
  Pool() = default;
  Pool(const Pool&) = delete;  // Slots point into `origins`.
  Pool& operator=(const Pool&) = delete;

  std::set<Origin> origins;
  std::vector<std::pair<std::string, Slot>> slots;  // Each name once. Flat, since every group walks them.
  std::map<std::string, ScheddAd> schedds;

  /// The name of one unreadable slot ad for each origin that has any. An empty `client` or
  /// `entry` stands for any.
  std::map<Origin, std::string> skipped;
  std::vector<std::string> warnings;
};
using PoolPtr = std::shared_ptr<const Pool>;

class PoolBuilder {
 public:
  explicit PoolBuilder(Expression exclude_schedds);

  /// The first is MyType.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

  /// Takes slot and schedd ads, and passes over others.
  void add(const Row& ad);
  PoolPtr finish() &&;

 private:
  /// What a slot's ad says about its pilot. Thousands say the same.
  struct Provenance {
    Origin origin;  // The client and the entry, as far as they can be read.
    bool may_be_pilot = false;
    bool odd = false;
    const Origin* interned = nullptr;
  };

  const Provenance& provenance_of(const Row& ad);
  void add_slot(const Row& ad);
  void add_schedd(const Row& ad);

  Expression exclude_schedds_;
  std::vector<std::string> columns_;
  std::unordered_map<std::string, Provenance> provenances_;
  std::string key_;  // Kept for its capacity.
  std::shared_ptr<Pool> pool_ = std::make_shared<Pool>();
};

/// The host in `[name@]host[:port]`.
std::string_view host_of(std::string_view node);

}  // namespace glidepath
