#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/typed_actor.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "service/ledger.hpp"

/// Every message, and who takes it. The supervisor asks and its children answer, each request with
/// exactly one Outcome or error.
namespace glidepath::actors {

/// Marks a type as a message. Ours never leave the process, so CAF need not serialise them.
struct Message {};

template <class T>
struct Outcome : Message {
  Answer<T> answer;
};

/// Runs a function inside the actor: a timer has fired, or a child process has ended.
struct Resume : Message {
  std::shared_ptr<std::function<void()>> function;
};

/// Reads the source whole, within safety.query_timeout. Cancels an earlier read.
struct Read : Message {
  config::ConfigPtr config;
  ScheddAddress address;  // For a schedd.
};

/// Publishes the monitoring ads to the pool; with no decisions, withdraws them.
struct Announce : Message {
  config::ConfigPtr config;
  wire::DecisionsPtr decisions;
  service::ObservationPtr observation;
  Duration cycle_time;
  Duration timeout;
};

/// Plans one cycle of one group.
struct Plan : Message {
  service::ObservationPtr observation;
  demand::GroupMemory memory;
};

/// Makes these the only requests of ours at the Factory collector; with no decisions, leaves none.
/// Answers with no receipt if a later publish took its place before it began.
struct Publish : Message {
  config::ConfigPtr config;
  wire::DecisionsPtr decisions;
  OffersPtr offers;
  service::Mode mode;
  credentials::CommandResults commands{};
};

/// Takes back every removal at the Factory collector, those of a publish that is on its way included.
struct Revoke : Message {
  config::ConfigPtr config;
};

/// Withdraws all requests within `time_to_withdraw`. The actor then ends.
struct Withdraw : Message {
  config::ConfigPtr config;
};
constexpr std::chrono::milliseconds time_to_withdraw{3500};

/// Switches to a configuration that has been validated and staged.
struct Reload : Message {
  service::Setup setup;
};

/// Withdraws our ads, and ends every actor.
struct Stop : Message {};

/// Asks how the service stands.
struct Status : Message {
  std::function<void(service::Report)> reply;
};

/// Carries an operator's command.
struct Instruct : Message {
  service::Instruction instruction;
  std::function<void(Result<std::string>)> reply;
};

}  // namespace glidepath::actors

template <std::derived_from<glidepath::actors::Message> T>
struct caf::allowed_unsafe_message_type<T> : std::true_type {};

namespace glidepath::actors {

template <class Request, class T>
using Answers = typename caf::replies_to<Request>::template with<Outcome<T>>;

using PoolActor =
    caf::typed_actor<Answers<Read, safety::Snapshot>, Answers<Announce, void>, caf::reacts_to<Resume>>;

using ScheddActor = caf::typed_actor<Answers<Read, safety::Snapshot>, caf::reacts_to<Resume>>;

using FactoryActor =
    caf::typed_actor<Answers<Read, safety::Snapshot>, Answers<Publish, std::optional<service::Receipt>>,
                     Answers<Revoke, void>, Answers<Withdraw, void>, caf::reacts_to<Resume>>;

using GroupActor = caf::typed_actor<Answers<Plan, demand::GroupPlanPtr>>;

using SupervisorActor = caf::typed_actor<caf::reacts_to<Reload>, caf::reacts_to<Stop>, caf::reacts_to<Status>,
                                         caf::reacts_to<Instruct>, caf::reacts_to<Resume>>;

}  // namespace glidepath::actors
