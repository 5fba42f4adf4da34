#include "model/pilot_life.hpp"

#include <algorithm>

#include "model/pilot_ids.hpp"
#include "model/stated_size.hpp"

namespace glidepath {
namespace {

// Without a walltime a pilot takes jobs for the one, and lets the last of them run for the other.
constexpr Seconds default_retire_time{21600};
constexpr Seconds default_job_max_time{129600};

/// The entry and our own attrs may each set it. Which one wins is the Factory's choice, so this is the
/// longest.
std::optional<Seconds> setting(const std::string& name, const config::Group& group, const Ad& entry) {
  const auto longest = std::max({positive_number(entry[name]), positive_number(entry["GlideinParam" + name]),
                                 positive_number(group.pilot.attrs[name])});
  return longest.transform([](double seconds) { return Seconds{static_cast<Count>(seconds)}; });
}

}  // namespace

PilotLife pilot_life(const config::Group& group, const Ad& entry) {
  const auto given = [&](const std::string& name) { return setting(name, group, entry); };
  const Seconds idle_lifetime{group.limits.idle_glideins_lifetime};
  const auto walltime = given("GLIDEIN_Max_Walltime");
  const auto running = walltime ? *walltime
                                : given("GLIDEIN_Retire_Time").value_or(default_retire_time) +
                                      given("GLIDEIN_Job_Max_Time").value_or(default_job_max_time);
  return {
      .queueing = idle_lifetime > Seconds{0} ? std::min(idle_lifetime, longest_queueing) : longest_queueing,
      .running = std::min(running, longest_run),
      .stated_walltime = walltime};
}

}  // namespace glidepath
