#pragma once

#include <doctest/doctest.h>

#include <map>
#include <string>
#include <vector>

#include "../../support/temp_dir.hpp"
#include "config/load.hpp"
#include "publish/requests.hpp"
#include "safety/gate.hpp"

namespace glidepath::testing {

/// A private key, made when a test first asks for it.
class TestKey {
 public:
  static const TestKey& rsa();
  static const TestKey& ec();
  static const TestKey& ed25519();

  [[nodiscard]] std::string public_pem() const;
  [[nodiscard]] std::string private_pem(const std::string& passphrase = "") const;
  [[nodiscard]] std::string decrypt_oaep_sha1(const std::string& cipher) const;
  [[nodiscard]] bool has_signed(const std::string& token) const;

  /// A certificate of /CN=`name` for this key.
  [[nodiscard]] std::string certificate(const std::string& name, UnixTime from, UnixTime to,
                                        bool is_ca = false) const;

 private:
  explicit TestKey(evp_pkey_st* key);
  std::shared_ptr<evp_pkey_st> key_;
};

std::string from_hex(std::string_view hex);

/// A token with these members in its claims, and a signature that nobody checks.
std::string token_with(const std::string& claims);

/// The JSON of a token's header (0) or claims (1).
std::string token_part(const std::string& token, std::size_t index);

/// For `CHECK(text == Says{"words"})`, which prints both sides when it fails.
struct Says {
  std::string words;
  friend bool operator==(const std::string& text, const Says& says) { return text.contains(says.words); }
  friend std::ostream& operator<<(std::ostream& out, const Says& says) {
    return out << "..." << says.words << "...";
  }
};

/// An ad as the Factory reads it.
struct Received {
  Ad ad;
  std::map<std::string, std::string> secrets;
  std::string pilot_token;  // In the 3.10 format.

  [[nodiscard]] std::string size() const;  // idle/max
};

struct Publication {
  std::vector<Received> globals;
  std::vector<Received> requests;
  std::string skipped;   // One a line.
  std::string warnings;  // Likewise.
  std::string problems;  // Likewise.

  [[nodiscard]] std::string sizes() const;  // Of all requests, with spaces between.
};

/// An operator's folder, one Factory, and a plan that asks the same of each of its entries.
class CredentialsFixture {
 public:
  [[nodiscard]] config::Loaded load(const std::string& top, const std::string& group = "") const;

  /// `credentials` is the inside of a YAML list.
  void configure(const std::string& credentials, const std::string& group = "");

  /// Adds an entry. `attributes` override those of an HTCondor-CE in the trust domain `grid`.
  void offer(const std::string& name, const std::string& method, const Ad& attributes = {});

  Publication publish();

  [[nodiscard]] std::string token(UnixTime left, const std::string& subject = "pilot") const;
  std::string put_token(const std::string& file, UnixTime left = 3600) const;
  std::string put_proxy(const std::string& file, UnixTime left = 86400, UnixTime age = 0) const;

  TempDir home;
  std::string top_keys;      // YAML lines that `configure` adds.
  std::string pool_keys;     // Keys to add to `pool`, each after a comma.
  std::string factory_keys;  // Likewise.
  UnixTime now = 1'800'000'000;
  config::ConfigPtr config;
  std::vector<EntryPtr> entries;
  RequestSize size{.idle = 10, .max = 35};
  Proposal removal;
  std::optional<EntryCounts> counts;
  std::optional<PilotCounts> pilots;
  std::vector<WaitingJobs> waiting;
  bool remembers_ids = false;  // Then each publish is a cycle, with a gate. That needs `counts`.
  KnownIds ids;
  safety::Gate gate = safety::Gate::settled();
  CommandResults commands;
  credentials::TokenCache minted;
};

}  // namespace glidepath::testing
