#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/secret.hpp"
#include "base/validity.hpp"
#include "model/pilot_ids.hpp"
#include "model/warning.hpp"

namespace glidepath {

/// For how long each credential was good at one moment, or why it was not. Holds no secret.
class Expiries {
 public:
  struct Id {
    std::string kind;
    std::string name;

    auto operator<=>(const Id&) const = default;
  };

  Expiries() = default;
  explicit Expiries(UnixTime now) : now_(now) {}

  /// Of several under one name, keeps the one that ends first.
  void add(std::string_view kind, const std::string& name, const Result<Validity>& validity);

  [[nodiscard]] UnixTime time() const { return now_; }
  [[nodiscard]] const std::map<Id, Result<Validity>>& all() const { return all_; }

 private:
  UnixTime now_ = 0;
  std::map<Id, Result<Validity>> all_;
};

/// A credential, as one Factory collector gets it.
using CredentialAt = std::pair<std::string, Expiries::Id>;

struct CommandResult {
  std::optional<Secret> token;         // The last good one, which outlasts a failure.
  std::optional<std::string> failure;  // Of the latest run.
};

/// What the credentials' commands have yielded so far, by their arguments.
using CommandResults = std::map<std::vector<std::string>, CommandResult>;

/// What a publish has to tell, besides that it was proven.
struct PublishResult {
  SkippedEntries skipped;
  Warnings warnings;
  Expiries expiries{};
  KnownIds ids{};                // Those that were known, and those that began to ask. Each has its `use`.
  std::string credential_ids{};  // With `ha`, a digest of the current ones.
  std::optional<std::set<Writer>>
      other_writers{};  // Of the requests that it met there. Nothing if it sent none.
};

}  // namespace glidepath
