#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/classad/expression.hpp"
#include "base/enum.hpp"
#include "base/files.hpp"
#include "base/http/listen.hpp"
#include "base/time.hpp"
#include "config/credentials.hpp"
#include "config/ha.hpp"
#include "config/limits.hpp"
#include "config/pilot_settings.hpp"
#include "config/site_health.hpp"
#include "config/sizing.hpp"
#include "config/tiers.hpp"
#include "config/tool_settings.hpp"

/// A validated configuration. docs/reference/configuration.md describes every key.
namespace glidepath::config {

// Held by pointer, so that a change to config/staging.hpp rebuilds only what stages files. A configuration
// that was read from a record has neither.
struct Stage;
struct Staging;

struct Pool {
  std::vector<std::string> collectors;
  Expression exclude_schedds = Expression::constant(false);
  Expression optional_schedds = Expression::constant(false);
  Path token_dir;
  std::optional<Ssl> ssl;
  std::string trust_domain;  // Empty for the host's TRUST_DOMAIN.
  std::optional<Path> pilot_signing_key;
  std::optional<Path> site_signing_keys;        // A folder, with a key for each site that has its own.
  std::optional<Seconds> pilot_token_lifetime;  // By default, as long as a pilot of the entry can last.
};

struct Schedds {
  bool all = false;
  std::set<std::string> names;

  // Both ignore letter case, as HTCondor does. The first spelling of a name is the one kept.
  [[nodiscard]] bool include(const std::string& name) const;
  void add(const std::string& name);

  bool operator==(const Schedds&) const = default;
};

/// The GlideinWMS release of a Factory that does not tell its version, and so the format of its requests.
enum class RequestFormat : std::uint8_t { automatic, v3_10, v3_11 };

struct Factory {
  std::string collector;
  std::string identity;
  std::string my_identity;
  Path token_dir;
  bool lease = true;
  RequestFormat request_format = RequestFormat::automatic;

  bool operator==(const Factory&) const = default;
};

NAMED_ENUM(WhenBlind, hold, withdraw)

struct Safety {
  Seconds query_timeout{45};
  Seconds settle = std::chrono::minutes{10};
  Seconds lease = std::chrono::minutes{5};
  Seconds collector_warmup = std::chrono::minutes{15};
  Seconds forget_schedd_after = std::chrono::hours{1};
  double removal_budget_percent = 10;
  WhenBlind when_blind = WhenBlind::hold;
};

/// An enabled group, with the top level's lists and expressions merged into its own.
struct Group {
  std::string name;
  std::string client_name;  // <frontend>.<group>
  std::string security_name;
  Schedds schedds;
  std::set<std::string> factories;  // By collector.
  std::vector<Credential> credentials;
  CredentialPolicy credential_policy;
  Expression jobs = Expression::constant(true);
  Expression entries = Expression::constant(true);
  Expression match = Expression::constant(true);
  Sizing sizing;
  GroupLimits limits;
  RemovalPolicy removal;
  PilotSettings pilot;
  std::shared_ptr<const Staging> staging;  // The group's own: a pilot fetches the two levels separately.
};

/// Whether a Factory counts their pilots together, for its limits and for a removal.
bool share_a_class(const Group& a, const Group& b);

/// The GlideinWMS release whose credential ids we send in the 3.10 format. In the 3.11 format the Factory
/// derives them itself.
enum class CredentialIds : std::uint8_t { v3_10, v3_11 };

/// `ProjectName`, or else `AcctGroup`.
const Expression& usual_project();

struct Config {
  Path file;  // Absolute. A record has neither this nor the text, which may hold a secret.
  std::string text;
  std::uint64_t text_hash = 0;  // To tell whether a running service has this file.
  std::string host;             // On which it was loaded.
  std::string name;
  Seconds interval{60};
  Path state_dir = "/var/lib/glidepath";
  Pool pool;
  ToolSettings tool_settings;
  std::vector<Factory> factories;  // Those that an enabled group uses, each once.
  std::shared_ptr<const Stage> stage;
  Safety safety;
  SiteHealth health;
  std::optional<Ha> ha;
  CredentialIds credential_ids = CredentialIds::v3_10;
  bool monitoring_ads = true;
  std::optional<http::Listen> monitor_listen;
  Count records_megabytes = 200;         // The room for recorded cycles. With 0, none is recorded.
  Expression project = usual_project();  // Of a job, for the accounts. No decision reads it.
  FrontendLimits limits;
  std::shared_ptr<const Staging> staging;
  std::vector<Group> groups;
  std::vector<Tier> tiers;  // In the order in which they are used.

  [[nodiscard]] const Factory& factory(const std::string& collector) const;

  /// Every schedd that some group reads.
  [[nodiscard]] Schedds schedds() const;

  /// The job attributes that some group's expressions need, and Owner.
  [[nodiscard]] AttributeNames job_attributes() const;

  /// Null if there is none.
  [[nodiscard]] const Tier* tier_named(const std::string& tier) const;

  /// The wait that makes a job overdue: the shortest of the tiers' own. Nothing without tiers.
  [[nodiscard]] std::optional<Seconds> overdue_after() const;

  /// Half of the shortest `after`, and then each one, in rising order. Twice health.patience stands for 0. A
  /// queue counts the jobs that have waited so long.
  [[nodiscard]] std::vector<Seconds> tier_waits() const;
};
using ConfigPtr = std::shared_ptr<const Config>;

/// Whether the two read the same sources through the same expressions.
bool same_queries(const Config& a, const Config& b);

/// The keys that differ between the two, and that a reload cannot change.
std::vector<std::string> keys_needing_restart(const Config& a, const Config& b);

}  // namespace glidepath::config
