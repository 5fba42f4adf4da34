#include "base/crypto.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "base/text.hpp"

namespace glidepath::crypto {
namespace {

template <class T, auto Free>
using Owned = std::unique_ptr<T, decltype([](T* object) { Free(object); })>;

const unsigned char* in(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.begin());
}
unsigned char* out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
int length(std::string_view text) { return static_cast<int>(text.size()); }

void require(bool succeeded, std::string_view operation) {
  if (!succeeded) throw std::runtime_error(fmt::format("OpenSSL failed at {}", operation));
}

std::string digest(const EVP_MD* algorithm, std::string_view data) {
  std::string result(static_cast<std::size_t>(EVP_MD_get_size(algorithm)), '\0');
  require(EVP_Digest(in(data), data.size(), out(result), nullptr, algorithm, nullptr) == 1, "a digest");
  return result;
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require(RAND_bytes(out(bytes), length(bytes)) == 1, "drawing random bytes");
  return bytes;
}

std::string md5(std::string_view data) { return digest(EVP_md5(), data); }
std::string sha1(std::string_view data) { return digest(EVP_sha1(), data); }

std::string hmac_sha256(std::string_view key, std::string_view data) {
  std::string mac(32, '\0');
  require(HMAC(EVP_sha256(), in(key), length(key), in(data), data.size(), out(mac), nullptr) != nullptr,
          "HMAC");
  return mac;
}

std::string hkdf_sha256(std::string_view secret, std::string_view salt, std::string_view info) {
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr));
  std::string key(32, '\0');
  auto size = key.size();
  require(context && EVP_PKEY_derive_init(context.get()) == 1 &&
              EVP_PKEY_CTX_set_hkdf_md(context.get(), EVP_sha256()) == 1 &&
              EVP_PKEY_CTX_set1_hkdf_key(context.get(), in(secret), length(secret)) == 1 &&
              EVP_PKEY_CTX_set1_hkdf_salt(context.get(), in(salt), length(salt)) == 1 &&
              EVP_PKEY_CTX_add1_hkdf_info(context.get(), in(info), length(info)) == 1 &&
              EVP_PKEY_derive(context.get(), out(key), &size) == 1,
          "HKDF");
  return key;
}

std::string aes_256_cbc(std::string_view key, std::string_view iv, std::string_view plain) {
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> context(EVP_CIPHER_CTX_new());
  std::string cipher((plain.size() / 16 + 1) * 16, '\0');
  int written = 0;
  require(context && key.size() == 32 && iv.size() == 16 &&
              EVP_EncryptInit_ex(context.get(), EVP_aes_256_cbc(), nullptr, in(key), in(iv)) == 1 &&
              EVP_EncryptUpdate(context.get(), out(cipher), &written, in(plain), length(plain)) == 1 &&
              EVP_EncryptFinal_ex(context.get(), out(cipher) + written, &written) == 1,
          "AES");
  return cipher;
}

Result<std::string> rsa_oaep_sha1(std::string_view public_key_pem, std::string_view plain) {
  const Owned<BIO, BIO_free> source(BIO_new_mem_buf(in(public_key_pem), length(public_key_pem)));
  // The callback keeps OpenSSL from asking the terminal for a pass phrase.
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PUBKEY(source.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(key ? EVP_PKEY_CTX_new(key.get(), nullptr) : nullptr);
  std::size_t size = key ? static_cast<std::size_t>(EVP_PKEY_get_size(key.get())) : 0;
  std::string cipher(size, '\0');
  if (context && EVP_PKEY_encrypt_init(context.get()) == 1 &&
      EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_OAEP_PADDING) == 1 &&
      EVP_PKEY_CTX_set_rsa_oaep_md(context.get(), EVP_sha1()) == 1 &&
      EVP_PKEY_CTX_set_rsa_mgf1_md(context.get(), EVP_sha1()) == 1 &&
      EVP_PKEY_encrypt(context.get(), out(cipher), &size, in(plain), plain.size()) == 1) {
    return cipher;
  }
  ERR_clear_error();
  return fail("not a usable RSA public key");
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  for (auto* digit = text.data(); const char byte : bytes) {
    *digit++ = digits[static_cast<unsigned char>(byte) >> 4U];
    *digit++ = digits[static_cast<unsigned char>(byte) & 15U];
  }
  return text;
}

std::string base64url(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(static_cast<std::size_t>(EVP_EncodeBlock(out(text), in(bytes), length(bytes))));
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::optional<std::string> from_base64url(std::string_view text) {
  if (!is_name(text, "-_") || text.size() % 4 == 1) return std::nullopt;
  std::string padded(text);
  std::ranges::replace(padded, '-', '+');
  std::ranges::replace(padded, '_', '/');
  padded.resize((text.size() + 3) / 4 * 4, '=');
  std::string bytes(padded.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(out(bytes), in(padded), length(padded)) < 0) return std::nullopt;
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

}  // namespace glidepath::crypto
