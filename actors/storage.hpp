#pragma once

#include "actors/supervision.hpp"

namespace glidepath::actors {

/// Has the state read and written on the disk's thread, one job at a time. A job that is late is a failure.
class Storage {
 public:
  explicit Storage(Supervision& supervision) : supervision_(supervision) {}

  /// Starts to read the state, unless it has been read.
  void load();

  /// Starts a write, if one is due.
  void write();

  /// Whether the cycle should wait for the state.
  [[nodiscard]] bool awaited() const { return loading_ && !late_; }

  void on_loaded(SourceResult<cycle::State> state);

  /// Returns true if the operators' orders may have changed.
  bool on_written(const SourceResult<>& outcome);
  void on_deadline(Count job);

 private:
  template <class Job>
  void start(Job job);
  [[nodiscard]] Duration patience() const;

  Supervision& supervision_;
  Count jobs_ = 0;
  bool busy_ = false;
  bool loading_ = false;
  bool late_ = false;
};

}  // namespace glidepath::actors
