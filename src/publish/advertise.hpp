#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "condor/session.hpp"
#include "model/writer.hpp"
#include "publish/lease.hpp"
#include "publish/sent_ads.hpp"

/// Changes to our ads at a collector. A collector acknowledges nothing, and drops ads while
/// condor_advertise reports success, so each change succeeds only once it has been read back.
namespace glidepath::publish {

/// The ads that we keep at one collector: our requests, or our monitoring ads.
struct OurAds {
  std::string collector;
  std::string constraint;  // Any stranger's ad that meets it must be harmless to read.
  std::vector<std::string> types;
  std::string update_command;
  std::string invalidate_command;
  std::optional<std::string> identity;  // Under which the collector must store them, if we know it.
  std::optional<Writer> writer{};       // For each ad that is sent.

  /// We withdraw only an ad whose writer's mark begins with one of these.
  std::vector<std::string> replaceable{""};
};

struct Advertised {
  std::optional<RemoteClock> clock;  // The collector's.
  std::set<Writer> other_writers;
};

/// Gives every ad that the collector should hold. It need not write out those that `SentAds` holds.
using AdEncoder = std::function<Task<std::vector<AdText>>(const SentAds&)>;

/// Makes the encoder's ads the only ones of ours there. Sends those that have changed, are due for a
/// refresh, or have been lost. After a failure, `sent` is empty.
Task<SourceResult<Advertised>> advertise(condor::Session session, OurAds ours, SentAds& sent,
                                         RefreshSchedule schedule, AdEncoder encode);

/// Replaces these ads, and leaves our others as they are.
Task<SourceResult<>> overwrite(condor::Session session, OurAds ours, std::vector<AdText> ads);

Task<SourceResult<>> withdraw(condor::Session session, OurAds ours);

using TypeAndName = std::pair<std::string, std::string>;

/// What invalidates these ads.
std::string queries_for(const std::set<TypeAndName>& ads);

Failure wrong_identity(const std::string& expected, const std::string& seen);

}  // namespace glidepath::publish
