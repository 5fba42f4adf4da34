#include "base/process/allowance.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"

namespace glidepath::process {
namespace {

constexpr std::size_t our_threads = 48;
constexpr std::size_t descriptors_per_child = 4;  // Two pipes, a handle on the process, and a token.
constexpr std::size_t most_schedd_reads = 24;     // More would only take memory and starve each other of CPU.

std::size_t soft_limit(int resource) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  return limit.rlim_cur;
}

/// The lowest pids.max from our control group up to the root. systemd's TasksMax sets it.
std::size_t tasks_of_control_group() {
  auto lowest = std::numeric_limits<std::size_t>::max();
  const auto groups = read_file("/proc/self/cgroup", 65536).value_or("");
  for (const auto line : split(groups, "\n")) {
    if (!line.starts_with("0::") && !line.contains(":pids:")) continue;
    const Path root = line.starts_with("0::") ? "/sys/fs/cgroup" : "/sys/fs/cgroup/pids";
    for (auto group = Path(line.substr(line.find('/'))).relative_path();; group = group.parent_path()) {
      const auto most = parse_integer(trim(read_file(root / group / "pids.max", 64).value_or("")));
      if (most > 0) lowest = std::min(lowest, static_cast<std::size_t>(*most));
      if (group.empty()) break;
    }
  }
  return lowest;
}

}  // namespace

Allowance Allowance::within(std::size_t descriptors, std::size_t tasks) {
  const auto children =
      std::min(descriptors / 3 / descriptors_per_child, (tasks - std::min(tasks, our_threads)) / 2);
  return {.stage_connections = std::clamp<std::size_t>(descriptors / 8, 1, 8192),
          .monitor_connections = std::clamp<std::size_t>(descriptors / 16, 1, 256),
          .control_connections = std::clamp<std::size_t>(descriptors / 32, 1, 32),
          .schedd_reads = std::clamp<std::size_t>(children, 2, most_schedd_reads)};
}

Allowance Allowance::of_this_process() {
  return within(soft_limit(RLIMIT_NOFILE), std::min(soft_limit(RLIMIT_NPROC), tasks_of_control_group()));
}

}  // namespace glidepath::process
