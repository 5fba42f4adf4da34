#pragma once

#include "actors/supervision.hpp"

namespace glidepath::actors {

/// Has the budgets' spent files read once in each cycle. They may lie on a mount that hangs, so the disk's
/// thread, which stores the state, does not touch them.
class SpentFiles {
 public:
  explicit SpentFiles(Supervision& supervision) : supervision_(supervision) {}

  /// Does nothing while the last read is under way.
  void read();

  [[nodiscard]] bool awaited() const { return reading_; }
  void on_read(const SpentFilesRead& read);

 private:
  Supervision& supervision_;
  bool reading_ = false;
};

}  // namespace glidepath::actors
