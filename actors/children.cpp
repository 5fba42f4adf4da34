#include "actors/children.hpp"

#include <algorithm>
#include <ranges>

#include "actors/spawn.hpp"

namespace glidepath::actors {
namespace {

using Kind = SourceId::Kind;

// An actor that is stuck keeps one of the runtime's threads. Enough must stay free for a revocation.
constexpr std::ptrdiff_t most_stuck_of_one_source = 2;
constexpr std::size_t most_stuck = 10;

/// Ahead of the messages that wait for it, so that a child which comes round acts on none of them.
void end(const ChildActor& child) {
  if (child == nullptr) return;
  caf::anon_send<caf::message_priority::high>(caf::actor_cast<caf::actor>(child),
                                              caf::exit_msg{nullptr, caf::exit_reason::kill});
}

}  // namespace

Children::~Children() {
  for (const auto& each : actors_) end(handle_of<ChildActor>(each.first));
}

std::vector<SourceId> Children::sources() const {
  const auto sources = actors_ | std::views::keys;
  return {sources.begin(), sources.end()};
}

bool Children::is_running(const SourceId& source) const { return handle_of<ChildActor>(source) != nullptr; }

void Children::start(const SourceId& source) {
  if (is_running(source)) return;
  auto& child = actors_[source];
  if (std::ranges::count(stuck_ | std::views::values, source) >= most_stuck_of_one_source ||
      (stuck_.size() >= most_stuck && source.kind != Kind::publishing)) {
    return;
  }
  auto& system = supervisor_->system();
  switch (source.kind) {
    case Kind::pool: child.emplace<PoolActor>(spawn_pool(system, environment_)); break;
    case Kind::schedd: child.emplace<SourceActor>(spawn_schedd(system, environment_, source.name)); break;
    case Kind::factory: child.emplace<SourceActor>(spawn_factory(system, environment_, source.name)); break;
    case Kind::publishing:
      child.emplace<PublisherActor>(spawn_publisher(system, environment_, source.name));
      break;
    case Kind::heartbeat: child.emplace<HeartActor>(spawn_heart(system, environment_, source.name)); break;
    case Kind::group: child.emplace<GroupActor>(spawn_group(system, environment_, source.name)); break;
    case Kind::state: return;
  }
  supervisor_->monitor(handle_of<ChildActor>(source));
}

void Children::stop(const SourceId& source) {
  end(handle_of<ChildActor>(source));
  actors_.erase(source);
  fail_questions_to(source, crash("its actor was stopped"));
}

void Children::on_exit(const caf::down_msg& down) {
  if (stuck_.erase(down.source) > 0) return;
  for (const auto& source : actors_ | std::views::keys) {
    if (handle_of<ChildActor>(source).address() != down.source) continue;
    return lose(SourceId(source), crash("its actor ended: " + supervisor_->system().render(down.reason)));
  }
}

void Children::probe(const SourceId& source, Duration patience) {
  const auto child = handle_of<ChildActor>(source);
  if (child == nullptr) return;
  supervisor_->request(child, patience, Ping{})
      .then([](const Reply<void>&) {},
            [this, source, address = child.address()](const caf::error& error) {
              const auto current = handle_of<ChildActor>(source);
              if (error != caf::sec::request_timeout || current.address() != address) return;
              end(current);
              stuck_.emplace(address, source);
              ++traffic_.replaced;
              lose(source, {Failure::Kind::timeout, "its actor is stuck",
                            "it is replaced by itself; please report this with the log"});
            });
}

void Children::lose(const SourceId& source, const Failure& failure) {
  actors_[source] = nullptr;
  fail_questions_to(source, failure);
  on_loss_(source, failure);
  advance_soon();
}

// A question to a child that is down fails at once, from within an advance, so this must not recurse.
void Children::advance_soon() {
  if (!std::exchange(advance_queued_, true)) caf::anon_send(SupervisorActor(supervisor_), Advance{});
}

cycle::RequestCounts Children::traffic() const {
  auto traffic = traffic_;
  traffic.open = std::ssize(questions_);
  return traffic;
}

Failure Children::crash(std::string detail) {
  return {Failure::Kind::crashed, std::move(detail),
          "it is restarted by itself; please report this with the log"};
}

Count Children::open_question(const SourceId& source, std::function<void(Failure)> fail) {
  questions_.emplace(++last_question_, Question{source, std::move(fail)});
  return last_question_;
}

std::optional<Children::Question> Children::close_question(Count id) {
  auto node = questions_.extract(id);
  if (!node) return std::nullopt;
  advance_soon();
  return std::move(node.mapped());
}

void Children::fail_question(Count id, Failure failure) {
  if (const auto question = close_question(id)) question->fail(std::move(failure));
}

void Children::fail_questions_to(const SourceId& source, const Failure& failure) {
  std::vector<Count> open;
  for (const auto& [id, question] : questions_) {
    if (question.source == source) open.push_back(id);
  }
  for (const auto id : open) fail_question(id, failure);
}

void Children::on_error(Count id, const caf::error& error) {
  const auto question = questions_.find(id);
  if (question == questions_.end()) return;
  if (error != caf::sec::request_timeout)
    return fail_question(id, crash("its actor ended: " + supervisor_->system().render(error)));
  ++traffic_.overdue;
  probe(question->second.source);
  fail_question(id, {Failure::Kind::timeout, "its actor did not answer in time",
                     "see whether this host is overloaded"});
}

}  // namespace glidepath::actors
