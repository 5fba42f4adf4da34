#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "actors/plumbing.hpp"

namespace glidepath::actors {

/// The supervisor's children: one actor for each source, and the only way to ask one anything.
class Children {
 public:
  /// `on_loss` is told of each child that crashed or was stuck, after all questions to it have failed.
  Children(SupervisorActor::pointer supervisor, Environment& environment,
           std::function<void(const SourceId&, const Failure&)> on_loss)
      : supervisor_(supervisor), environment_(environment), on_loss_(std::move(on_loss)) {}
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children();

  /// Sorted. It includes those that wait to be restarted.
  [[nodiscard]] std::vector<SourceId> sources() const;
  [[nodiscard]] bool is_running(const SourceId& source) const;

  /// Starts an actor for the source, unless one runs or too many that are stuck still hold threads.
  void start(const SourceId& source);

  /// Ends the source's actor, and fails the questions that it has not answered.
  void stop(const SourceId& source);

  void on_exit(const caf::down_msg& down);

  /// Replaces the child if it does not answer a Ping in time.
  void probe(const SourceId& source, Duration patience = Seconds{10});

  /// Calls `on_answer` exactly once, whatever becomes of the child, and then has the supervisor advance.
  template <class Handle, class T, class Request>
  void ask(const SourceId& source, Request request, Duration timeout,
           std::function<void(SourceResult<T>)> on_answer) {
    const auto id = open_question(
        source, [on_answer](Failure failure) { on_answer(std::unexpected(std::move(failure))); });
    const auto child = handle_of<Handle>(source);
    if (child == nullptr) return fail_question(id, crash("its actor is waiting to be restarted"));
    supervisor_->request(child, timeout + slack, std::move(request))
        .then(
            [this, id, on_answer](Reply<T>& reply) {
              if (close_question(id)) on_answer(std::move(reply.answer));
            },
            [this, id](const caf::error& error) { on_error(id, error); });
  }

  /// Sends the supervisor one Advance, however often it is called until then.
  void advance_soon();
  void advanced() { advance_queued_ = false; }

  [[nodiscard]] cycle::RequestCounts traffic() const;
  [[nodiscard]] bool all_answered() const { return questions_.empty(); }

 private:
  using Child = std::variant<std::nullptr_t, PoolActor, SourceActor, PublisherActor, HeartActor, GroupActor>;

  struct Question {
    SourceId source;
    std::function<void(Failure)> fail;
  };

  /// A child's own deadline should come first, since it can say more about why.
  static constexpr std::chrono::milliseconds slack{500};

  static Failure crash(std::string detail);

  /// Null unless the source has a running actor that speaks this protocol.
  template <class Handle>
  [[nodiscard]] Handle handle_of(const SourceId& source) const {
    const auto found = actors_.find(source);
    if (found == actors_.end()) return {};
    return std::visit(
        []<class Held>(const Held& child) -> Handle {
          if constexpr (speaks<Held, Handle>) return child;
          return {};
        },
        found->second);
  }

  template <class Held, class Handle>
  static constexpr bool speaks = [] {
    if constexpr (std::is_null_pointer_v<Held>) {
      return false;
    } else {
      return caf::detail::tl_subset_of<typename Handle::signatures, typename Held::signatures>::value;
    }
  }();

  Count open_question(const SourceId& source, std::function<void(Failure)> fail);
  std::optional<Question> close_question(Count id);
  void fail_question(Count id, Failure failure);
  void fail_questions_to(const SourceId& source, const Failure& failure);
  void on_error(Count id, const caf::error& error);
  void lose(const SourceId& source, const Failure& failure);

  SupervisorActor::pointer supervisor_;
  Environment& environment_;
  std::function<void(const SourceId&, const Failure&)> on_loss_;
  std::map<SourceId, Child> actors_;           // Null between a crash and the restart.
  std::map<caf::actor_addr, SourceId> stuck_;  // Replaced, and not ended yet.
  std::map<Count, Question> questions_;
  Count last_question_ = 0;
  cycle::RequestCounts traffic_;
  bool advance_queued_ = false;
};

}  // namespace glidepath::actors
