#pragma once

#include <functional>
#include <string>

#include "actors/environment.hpp"
#include "actors/protocols.hpp"

namespace glidepath::actors {

PoolActor spawn_pool(caf::actor_system& system, Environment& environment);
SourceActor spawn_schedd(caf::actor_system& system, Environment& environment, std::string name);
SourceActor spawn_factory(caf::actor_system& system, Environment& environment, std::string collector);
PublisherActor spawn_publisher(caf::actor_system& system, Environment& environment, std::string collector);
HeartActor spawn_heart(caf::actor_system& system, Environment& environment, std::string collector);
GroupActor spawn_group(caf::actor_system& system, Environment& environment, std::string name);

/// `on_end` is called exactly once: with the last report, or with why the supervisor crashed.
SupervisorActor spawn_supervisor(caf::actor_system& system, Environment& environment, cycle::Setup setup,
                                 cycle::Mode mode, std::function<void(Result<cycle::Status>)> on_end);

}  // namespace glidepath::actors
