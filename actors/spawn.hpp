#pragma once

#include <functional>
#include <string>

#include "actors/protocols.hpp"
#include "actors/world.hpp"

namespace glidepath::actors {

PoolActor spawn_pool(caf::actor_system& system, World& world);
ScheddActor spawn_schedd(caf::actor_system& system, World& world, std::string name);
FactoryActor spawn_factory(caf::actor_system& system, World& world, std::string collector);
GroupActor spawn_group(caf::actor_system& system, World& world, std::string name);

/// `on_end` is called exactly once: with the last report, or with why the supervisor crashed.
SupervisorActor spawn_supervisor(caf::actor_system& system, World& world, service::Setup setup,
                                 service::Mode mode, std::function<void(Result<service::Report>)> on_end);

}  // namespace glidepath::actors
