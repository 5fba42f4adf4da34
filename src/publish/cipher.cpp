#include "publish/cipher.hpp"

#include "base/crypto.hpp"

namespace glidepath::publish {

Cipher Cipher::random() { return {Secret(crypto::random_bytes(32)), Secret(crypto::random_bytes(16))}; }

Secret Cipher::key_code() const {
  return Secret(
      fmt::format("cypher:aes_256_cbc,key:{},iv:{}", crypto::hex(key_.reveal()), crypto::hex(iv_.reveal())));
}

Result<Ad> Cipher::envelope(const FactoryKey& factory_key, std::string_view my_identity) const {
  return crypto::rsa_oaep_sha1(factory_key.pem, key_code().reveal())
      .transform([&](const std::string& wrapped) {
        return Ad{{"ReqPubKeyID", factory_key.id},
                  {"ReqEncKeyCode", crypto::hex(wrapped)},
                  {"ReqEncIdentity", encrypt(my_identity)}};
      });
}

std::string Cipher::encrypt(std::string_view plain) const {
  return crypto::hex(crypto::aes_256_cbc(key_.reveal(), iv_.reveal(), plain));
}

}  // namespace glidepath::publish
