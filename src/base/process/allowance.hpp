#pragma once

#include <cstddef>

/// How the descriptors and tasks that this process may have are shared out. Each use that strangers can drive
/// has a part of its own, and the rest is always free for writes to the Factories.
namespace glidepath::process {

struct Allowance {
  std::size_t stage_connections;  // Each also holds a file open.
  std::size_t monitor_connections;
  std::size_t control_connections;
  std::size_t schedd_reads;  // Each is one child process at a time.

  static Allowance within(std::size_t descriptors, std::size_t tasks);

  /// By the resource limits and the control group of this process, as they are now.
  static Allowance of_this_process();
};

}  // namespace glidepath::process
