#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/typed_actor.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "cycle/controller.hpp"
#include "demand/plan.hpp"
#include "publish/heartbeats.hpp"

/// Every message, and who takes it. The supervisor asks and its children answer, each request with
/// exactly one Reply or error.
namespace glidepath::actors {

/// Marks a type as a message. Ours never leave the process, so CAF need not serialise them.
struct Message {};

template <class T>
struct Reply : Message {
  SourceResult<T> answer;
};

/// Resumes one of the actor's coroutines, whose child process has ended.
struct Resume : Message {
  std::shared_ptr<std::function<void()>> function;
};

// ---- From the supervisor to its children

/// Answered at once by an actor that is not stuck.
struct Ping : Message {};

/// Reads the source whole. Cancels an earlier read.
struct Read : Message {
  config::ConfigPtr config;
  ScheddAddress address;         // For a schedd.
  AttributeNames read_by_start;  // Likewise: what the pilots' ads read of a job.
  Duration timeout;
};

/// Publishes the monitoring ads to the pool. With no input, withdraws them.
struct PublishMonitoring : Message {
  config::ConfigPtr config;
  DecisionsPtr decisions;
  cycle::CycleInputPtr input;
  Duration cycle_time;
  Duration timeout;
};

/// Drafts one cycle of one group.
struct DraftPlan : Message {
  cycle::CycleInputPtr input;
  GroupMemory memory;
};

/// Makes plans of all groups' drafts. Any one group can.
struct FinishPlans : Message {
  cycle::CycleInputPtr input;  // Which the drafts refer to.
  std::vector<demand::DraftPtr> drafts;
};

/// Makes these the only requests of ours at the Factory collector.
/// Answers with no result if a later publish took its place before it began.
struct Publish : Message {
  config::ConfigPtr config;
  DecisionsPtr decisions;
  FactoryAdsPtr factory_ads;
  cycle::Mode mode;
  CommandResults commands{};
  bool is_rehearsal = false;  // A follower makes its requests, and sends none.
};

/// With `ha`, says for how long the publisher may publish. A change of term ends the publishes so far.
struct Lead : Message {
  std::optional<Tenure> tenure;
};

/// Writes our heartbeat, and reads the others. Cancels an earlier beat.
struct Beat : Message {
  config::ConfigPtr config;
  publish::Beat what;
  Duration timeout;
};

/// Takes back every removal at the Factory collector, those of a publish that is on its way included.
struct Revoke : Message {
  config::ConfigPtr config;
};

/// Withdraws our requests, ahead of any other write.
struct Withdraw : Message {
  config::ConfigPtr config;
  std::vector<std::string> marks;  // How their writers' marks begin. With none, only the removals go.
  Duration timeout;
};

/// From a publisher to itself: the write that is under way has held up a withdrawal, or outlasted its term,
/// for long enough.
struct GraceOver : Message {};

// ---- From the process to the supervisor

/// Switches to a configuration that has been validated and staged.
struct Reload : Message {
  cycle::Setup setup;
};

/// Withdraws our ads unless another writer carries on, and ends every actor.
struct Stop : Message {};

/// Asks how the service stands.
struct GetStatus : Message {
  std::function<void(cycle::Status)> reply;
};

/// Carries an operator's command.
struct ApplyCommand : Message {
  cycle::OperatorCommand command;
  std::function<void(Result<std::string>)> reply;
};

/// Gives the lead to the other instance, if that could take over.
struct HandOver : Message {
  std::function<void(Result<std::string>)> reply;
};

struct ShareStage : Message {
  StageShare share;
};

// ---- From the supervisor's timers and the threads that touch files

/// Begins the next cycle, unless a reload has set another timer since.
struct Tick : Message {
  Count timer;
};

/// Does whatever the latest answers call for.
struct Advance : Message {};

/// The backoff of a source whose actor crashed or was stuck has ended.
struct Restart : Message {
  SourceId source;
};

/// Tries a revocation or a withdrawal again.
struct RetryWrite : Message {
  std::string collector;
};

struct StateLoaded : Message {
  SourceResult<cycle::State> state;
};

struct StateWritten : Message {
  SourceResult<> outcome;
};

struct SpentFilesRead : Message {
  std::map<Path, Result<SpentFigure>> figures;
};

/// The deadline of one read or write of the state.
struct StoreDeadline : Message {
  Count job;
};

}  // namespace glidepath::actors

template <std::derived_from<glidepath::actors::Message> T>
struct caf::allowed_unsafe_message_type<T> : std::true_type {};

namespace glidepath::actors {

template <class Request, class T>
using Answers = typename caf::replies_to<Request>::template with<Reply<T>>;

template <class... Messages>
using Takes = caf::typed_actor<caf::reacts_to<Messages>...>;

using ChildActor = caf::typed_actor<Answers<Ping, void>>;

/// A schedd, or the reading side of a Factory collector.
using SourceActor = ChildActor::extend<Answers<Read, safety::SourceReply>, caf::reacts_to<Resume>>;

using PoolActor = SourceActor::extend<Answers<PublishMonitoring, void>>;

/// The writing side of a Factory collector. It is an actor of its own, so that no read can hold it up.
using PublisherActor = ChildActor::extend<Answers<Publish, std::optional<PublishResult>>,
                                          Answers<Revoke, void>, Answers<Withdraw, void>, Answers<Lead, void>,
                                          caf::reacts_to<GraceOver>, caf::reacts_to<Resume>>;

/// The heartbeat at a Factory collector, which no read and no write may hold up.
using HeartActor = ChildActor::extend<Answers<Beat, OtherHeartbeats>, caf::reacts_to<Resume>>;

using GroupActor =
    ChildActor::extend<Answers<DraftPlan, demand::DraftPtr>, Answers<FinishPlans, std::vector<GroupPlanPtr>>>;

using SupervisorActor =
    Takes<Reload, Stop, GetStatus, ApplyCommand, HandOver, ShareStage, Tick, Advance, Restart, RetryWrite,
          StateLoaded, StateWritten, StoreDeadline, SpentFilesRead, Resume>;

}  // namespace glidepath::actors
