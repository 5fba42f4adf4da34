#pragma once

#include <map>
#include <string>

#include "base/secret.hpp"
#include "base/time.hpp"

namespace glidepath::credentials {

/// Minted tokens, kept from one publish to the next. A new token would make each request a changed one.
///
/// A key holds the signing key's fingerprint and the claims, so that a change of either misses.
class TokenCache {
 public:
  [[nodiscard]] const Secret* find(const std::string& key) const {
    const auto found = items_.find(key);
    return found == items_.end() ? nullptr : &found->second.token;
  }

  const Secret& keep(const std::string& key, Secret token, UnixTime issued, UnixTime replace_at) {
    return items_.insert_or_assign(key, Item{std::move(token), issued, replace_at}).first->second.token;
  }

  /// Forgets the tokens that should not be sent again at `now`.
  void expire(UnixTime now) {
    std::erase_if(
        items_, [&](const auto& each) { return now < each.second.issued || now >= each.second.replace_at; });
  }

 private:
  struct Item {
    Secret token;
    UnixTime issued;
    UnixTime replace_at;
  };
  std::map<std::string, Item> items_;
};

}  // namespace glidepath::credentials
