#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "base/enum.hpp"

namespace glidepath {

/// Something that an operator should mend, though the service goes on.
struct Warning {
  NESTED_NAMED_ENUM(Kind,
                    // In what the collectors hold.
                    unreadable_ad, unreadable_schedd_name, unreadable_slot, unreadable_pilot_counts,
                    entry_lacks_sha1, entry_cores_unreadable, unusable_factory_key, foreign_ads, no_entries,
                    // In a group's plan.
                    group_blind, entries_error, match_error, entries_lack_attribute, missing_attribute,
                    job_skipped, job_size_unreadable, jobs_too_large, jobs_shared, factory_host_differs,
                    jobs_refused, requirements_unreadable, pilots_held, pilots_not_joining, empty_tier,
                    // In credentials.
                    credential_unusable, credential_expiring, renewal_failed, no_site_keys,
                    token_without_proxy, odd_site_name, pilot_token_too_short, token_exposed,
                    payload_not_sent,
                    // In publishing.
                    not_sent, running_out_of_reach, queued_out_of_reach, purging, awaiting_purge,
                    leaking_under_current_id, lease_unreadable, removal_ignored, not_withdrawn,
                    monitoring_ads)

  /// The log, `status` and `check` sum up the warnings that share this.
  using Topic = std::pair<Kind, std::string>;

  std::string text;  // First, because warnings are sorted by it.
  Kind kind;
  std::string subject{};  // Such as a source or a group. Never a job, a slot or an entry, which are many.

  template <class... Args>
  Warning(Kind of, fmt::format_string<Args...> format, Args&&... args)
      : text(fmt::format(format, std::forward<Args>(args)...)), kind(of) {}

  /// Gives it a subject that its text already names.
  [[nodiscard]] Warning about(std::string name) && {
    subject = std::move(name);
    return std::move(*this);
  }

  /// Puts a name before its text, and before any subject that it has.
  [[nodiscard]] Warning under(const std::string& name) const {
    return Warning(kind, "{}: {}", name, text).about(name + subject);
  }

  [[nodiscard]] Topic topic() const { return {kind, subject}; }
  auto operator<=>(const Warning&) const = default;
};
using Warnings = std::vector<Warning>;

}  // namespace glidepath
