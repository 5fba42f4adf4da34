#include "actors/children.hpp"

#include "actors/spawn.hpp"

namespace glidepath::actors {

using safety::SourceId;
using Kind = SourceId::Kind;

Children::~Children() {
  for (const auto& [source, actor] : actors_) caf::anon_send_exit(actor, caf::exit_reason::user_shutdown);
}

std::vector<SourceId> Children::sources() const {
  std::vector<SourceId> sources;
  sources.reserve(actors_.size());
  for (const auto& each : actors_) sources.push_back(each.first);
  return sources;
}

bool Children::is_running(const SourceId& source) const {
  const auto found = actors_.find(source);
  return found != actors_.end() && found->second != nullptr;
}

void Children::start(const SourceId& source) {
  if (is_running(source)) return;
  auto& system = supervisor_->system();
  const auto adopt = [&](const auto& child) {
    supervisor_->monitor(child);
    actors_[source] = caf::actor_cast<caf::actor>(child);
  };
  switch (source.kind) {
    case Kind::pool: return adopt(spawn_pool(system, world_));
    case Kind::schedd: return adopt(spawn_schedd(system, world_, source.name));
    case Kind::factory: return adopt(spawn_factory(system, world_, source.name));
    case Kind::group: return adopt(spawn_group(system, world_, source.name));
    case Kind::publishing:
    case Kind::state: return;
  }
}

void Children::dismiss(const SourceId& source) {
  if (is_running(source)) supervisor_->send_exit(actors_.at(source), caf::exit_reason::user_shutdown);
  release(source);
}

void Children::release(const SourceId& source) { actors_.erase(source); }

std::optional<SourceId> Children::bury(const caf::actor_addr& actor) {
  for (auto& [source, child] : actors_) {
    if (child == nullptr || child.address() != actor) continue;
    child = nullptr;
    return source;
  }
  return std::nullopt;
}

std::unexpected<Failure> Children::crash(std::string detail) {
  return failed(Failure::Kind::crashed, std::move(detail),
                "it is restarted by itself; please report this with the log");
}

Failure Children::failure_of(const caf::error& error) {
  if (error != caf::sec::request_timeout) {
    ++traffic_.answered;
    return crash("its actor ended: " + supervisor_->system().render(error)).error();
  }
  ++traffic_.overdue;
  return {Failure::Kind::timeout, "its actor did not answer in time", "see whether this host is overloaded"};
}

}  // namespace glidepath::actors
