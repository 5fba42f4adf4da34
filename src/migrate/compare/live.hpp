#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "condor/session.hpp"
#include "config/load.hpp"
#include "migrate/compare/request.hpp"

namespace glidepath::compare {

struct LiveRequest {
  Request request;
  std::optional<UnixTime> heard;  // When the collector got the oldest of its ads.
  bool readable = true;
};

struct LiveGroup {
  std::map<std::string, LiveRequest> requests;  // By the entry's full name.
  Ad limits;                                    // The GlideinConfig values, without that prefix.
  std::optional<UnixTime> heard;                // When the collector got the newest of its ads.
  bool is_3_11 = false;
};

/// What one Factory collector holds from the Python Frontend of our name.
struct Live {
  std::map<std::string, LiveGroup> groups;
  std::set<std::string> warnings;

  /// Takes a glideclient or glideclientglobal ad, unless it is Glidepath's own or a stranger's.
  /// Of two that disagree on a limit or a count of jobs, the later one stands.
  void add(const Ad& ad, const config::Factory& factory);
};

/// By Factory collector.
using LiveAnswers = std::map<std::string, SourceResult<Live>>;

Task<SourceResult<Live>> read_live(condor::Session session, config::ConfigPtr config,
                                   config::Factory factory);

}  // namespace glidepath::compare
