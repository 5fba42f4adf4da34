#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum.hpp"
#include "base/files.hpp"
#include "base/time.hpp"

/// The keys that say with what a Factory submits our pilots. docs/reference/credentials.md describes them.
namespace glidepath::config {

class Field;
class Section;

struct CredentialFile {
  Path path;
  std::string as_written;  // The Factory knows a file by the hash of this text.
};

struct CredentialCommand {
  std::vector<std::string> arguments;
  Seconds timeout{60};
};

/// How to sign a SciToken for each entry.
struct Mint {
  Path signing_key;
  std::optional<Path> passphrase_file;
  std::string key_id;
  std::string issuer;
  std::string scope = "compute.read compute.modify compute.create compute.cancel";
  Seconds lifetime = std::chrono::hours{1};
};

/// Literal values that go with a credential, by the Factory's names for them, such as ProjectId.
using CredentialParameters = std::map<std::string, std::string>;

/// The Factory's name for a parameter, given any of its spellings.
std::optional<std::string> parameter_name(std::string_view spelling);

struct Credential {
  NESTED_NAMED_ENUM(Type, scitoken, grid_proxy, key_pair, username_password, auth_file)

  /// A Factory submits with a `request` credential, and hands a `payload` to the pilot for its jobs.
  NESTED_NAMED_ENUM(Purpose, request, payload)

  Type type = Type::scitoken;
  Purpose purpose = Purpose::request;
  std::string label = "payload";  // Starts the name of a payload's file on the pilot.
  std::string name;               // The Factory tracks pilots by its hash. By default, the file as written.
  std::string trust_domain = "grid";
  std::string security_class = "frontend";
  CredentialParameters parameters;
  bool readable_by_jobs = false;  // Lets a submit token go where a Factory would hand it to the pilot.

  std::optional<CredentialFile> file;  // Of a pair, the public key or the user name.
  std::optional<CredentialFile> private_file;
  std::optional<CredentialFile> pilot_proxy;
  std::optional<Mint> mint;
  std::optional<CredentialCommand> command;  // Renews the files, or if there are none, prints a token.
  std::optional<Seconds> renew_before;
  std::optional<Seconds> warn_before;

  [[nodiscard]] bool is_payload() const { return purpose == Purpose::payload; }
  [[nodiscard]] bool is_submit_token() const { return type == Type::scitoken && !is_payload(); }
  [[nodiscard]] bool comes_from_command() const { return command && !file; }

  /// Whether a Factory refuses this type without a pilot proxy.
  [[nodiscard]] bool needs_pilot_proxy() const {
    return !is_payload() && type != Type::scitoken && type != Type::grid_proxy;
  }

  /// Every file that holds a part of it.
  [[nodiscard]] std::vector<Path> paths() const;
};

/// The word for the type, here and in an entry's authentication method.

/// What holds for all of a group's credentials.
struct CredentialPolicy {
  NESTED_NAMED_ENUM(Sharing, split, first, each)

  Sharing sharing = Sharing::split;
  CredentialParameters parameters;  // A credential's own take precedence.
};

/// Puts these credentials before those already in `credentials`, as a group's go before the top level's.
void read_credentials(const Field& field, std::vector<Credential>& credentials);

/// Overrides what `policy` holds with what this level states.
void read_credential_policy(Section& level, CredentialPolicy& policy);

}  // namespace glidepath::config
