#pragma once

#include <algorithm>

#include "base/enum.hpp"
#include "grid/world.hpp"

/// All that is drawn before a run. Times are minutes, by the true clock.
namespace glidepath::testing::spending {

using grid::Chance;
using grid::hour;
constexpr Count day = 24 * hour;

/// A trouble that lasts. `at` is an entry for the first four, and a Factory for the next four.
struct Spell {
  NESTED_NAMED_ENUM(Kind,
                    standstill,        // The site starts no pilot.
                    downtime,          // The same, and its entry says so.
                    preemption,        // It ends every pilot that runs.
                    refusal,           // It has every queued pilot held.
                    factory_down,      // The Factory neither acts nor advertises.
                    unreachable,       // Its collector does not answer us, and still serves the Factory.
                    collector_down,    // Its collector serves nobody, and forgets its ads.
                    unproven_publish,  // Each publish fails, and half of them arrive all the same.
                    pool_fails, schedd_fails,
                    young_collector,  // The pool's shows half of the pilots, and the gate is closed.
                    disk_fails,       // Each write fails, and some reach the disk, wholly or in part.
                    disk_stalls,      // A write does not end.
                    clock_step,       // The frontend's clock is `at` minutes ahead.
                    ledger_lost,      // With a kill. At its end the operator says what was spent.
                    killed, stopped)

  Kind kind;
  Count at = 0;
  Count from = 0;
  Count until = 0;
};

/// The tier that costs money. It has the last entries, and is the last tier.
struct PaidTier {
  std::size_t first_entry = 0;
  Count after = 0;
  double core_price = 1;  // For an hour.
  std::optional<Count> max_cores{};
  std::optional<double> amount{};
  bool monthly = false;
  std::optional<Count> last_day{};  // Of January, or later.
};

struct Story {
  grid::World world;
  Count minutes = 0;
  Count interval = 1;
  std::size_t groups = 1;
  Count factories = 1;
  Count poll_interval = 1;      // At which a Factory learns that pilots have started or ended.
  bool free_is_a_tier = false;  // Otherwise the free entries are in none.
  PaidTier paid{};
  std::vector<Spell> spells{};

  [[nodiscard]] bool is_paid(std::size_t entry) const { return entry >= paid.first_entry; }

  /// Of one pilot-hour.
  [[nodiscard]] double price_at(std::size_t entry) const {
    return is_paid(entry) ? paid.core_price * static_cast<double>(world.sites[entry].entry.advertised.cpus)
                          : 0;
  }
};

inline std::string collector_name(Count factory) { return fmt::format("f{}", factory); }

/// The troubles of one minute.
class Troubles {
 public:
  Troubles(const Story& story, Count now) {
    for (const auto& spell : story.spells) {
      if (spell.from <= now && now < spell.until) spells_.push_back(spell);
    }
  }

  [[nodiscard]] bool has(Spell::Kind kind, std::integral auto at) const {
    return std::ranges::any_of(spells_,
                               [&](const Spell& it) { return it.kind == kind && std::cmp_equal(it.at, at); });
  }
  [[nodiscard]] bool has(Spell::Kind kind) const { return has(kind, 0); }
  [[nodiscard]] const std::vector<Spell>& all() const { return spells_; }

  [[nodiscard]] Count clock_error() const {
    Count error = 0;
    for (const auto& spell : spells_) error += spell.kind == Spell::Kind::clock_step ? spell.at : 0;
    return error;
  }

 private:
  std::vector<Spell> spells_;
};

/// Besides the limits, which hold in each.
NAMED_ENUM(Scenario,
           troubled,  // Any budget, any demand, and every trouble.
           steady,    // More jobs than the budget pays for. Most of it must be used.
           ample,     // The free sites could run every job. The paid tier must get next to none.
           overflow)  // The free sites are full. Jobs must not wait much longer than `after`.

Story story_of(Scenario scenario, Count seed);

}  // namespace glidepath::testing::spending
