#pragma once

#include <string_view>

#include "base/count.hpp"
#include "base/enum.hpp"

namespace glidepath {

/// Which surplus pilots a Factory may remove. Each level includes the ones before it.
NAMED_ENUM(Removal, no,
           wait,  // Not yet handed to the site.
           idle,  // Queued at the site.
           all)   // Running, busy or not.

/// What a limit counts. GlideinWMS counts slot ads, of which one pilot may have many.
NAMED_ENUM(Unit, slots, pilots)

/// The word that a request carries.
std::string_view to_string(Removal removal);

}  // namespace glidepath

// The names and defaults are GlideinWMS's.
namespace glidepath::config {

class Section;

/// At `curb` slots a request is halved, and at `max` it stops.
struct Limit {
  Count max;
  Count curb;
};

struct FrontendLimits {
  Limit running_glideins_total{100000, 90000};
  Limit idle_vms_total{1000, 200};
  Limit running_glideins_total_global{100000, 90000};
  Limit idle_vms_total_global{1000, 200};
  double ramp_up_attenuation = 3;
  bool ignore_down_entries = false;
};

struct GroupLimits {
  Count max_running_per_entry = 10000;
  Count min_running_per_entry = 0;
  double relative_to_queue = 1.15;
  Count max_idle_per_entry = 100;
  Count reserve_idle_per_entry = 5;
  Limit idle_vms_per_entry{100, 5};
  Limit running_glideins_total{100000, 90000};
  Limit idle_vms_total{1000, 200};
  Count idle_glideins_lifetime = 0;
  Count min_memory = 2500;
  double ramp_up_attenuation = 3;
  bool ignore_down_entries = false;
};

struct RemovalPolicy {
  Removal type = Removal::no;
  bool disabled = false;
  Count margin = 0;
  bool track_requests = false;
  Count wait = 0;
};

FrontendLimits read_frontend_limits(Section& top);
GroupLimits read_group_limits(Section& group, const FrontendLimits& frontend);
RemovalPolicy read_removal(Section& group);

}  // namespace glidepath::config
