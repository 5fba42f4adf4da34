#pragma once

#include <map>
#include <string>
#include <string_view>

#include "credentials/validity.hpp"
#include "util/files.hpp"

namespace glidepath::credentials {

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

  /// Adds each file of IDTOKENS that HTCondor would read there. A folder with none fails its source.
  void add_token_dir(const Path& folder);

  [[nodiscard]] UnixTime time() const { return now_; }
  [[nodiscard]] const std::map<Id, Result<Validity>>& all() const { return all_; }

 private:
  UnixTime now_ = 0;
  std::map<Id, Result<Validity>> all_;
};

}  // namespace glidepath::credentials
