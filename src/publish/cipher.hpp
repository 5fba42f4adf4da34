#pragma once

#include <string>
#include <string_view>

#include "base/secret.hpp"
#include "model/factory.hpp"

namespace glidepath::publish {

/// A one-time AES key, which only one Factory can unwrap.
class Cipher {
 public:
  Cipher(Secret key, Secret iv) : key_(std::move(key)), iv_(std::move(iv)) {}
  static Cipher random();

  /// What the Factory must decrypt to learn the key. The spelling is the one that 3.10 requires.
  [[nodiscard]] Secret key_code() const;

  /// The attributes that carry the key and prove our identity to the Factory.
  [[nodiscard]] Result<Ad> envelope(const FactoryKey& factory_key, std::string_view my_identity) const;

  [[nodiscard]] std::string encrypt(std::string_view plain) const;

 private:
  Secret key_;
  Secret iv_;
};

}  // namespace glidepath::publish
