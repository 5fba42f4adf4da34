#include "credentials/x509.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <ctime>

#include "credentials/openssl.hpp"

namespace glidepath::credentials {
namespace {

/// An unreadable time counts as long ago, so that such a certificate has expired.
UnixTime unix_time(const ASN1_TIME* time) {
  std::tm parts{};
  return ASN1_TIME_to_tm(time, &parts) == 1 ? ::timegm(&parts) : 0;
}

std::string subject_of(const X509* certificate) {
  char* line = X509_NAME_oneline(X509_get_subject_name(certificate), nullptr, 0);
  std::string subject = line != nullptr ? line : "";
  OPENSSL_free(line);
  return subject;
}

}  // namespace

std::optional<Proxy> parse_proxy(std::string_view pem) {
  const auto reader = reader_of(pem);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };  // Or it would ask the terminal.
  Proxy proxy;
  auto& validity = proxy.validity;
  while (
      const Owned<X509, X509_free> link{PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)}) {
    if (X509_check_ca(link.get()) == 0) proxy.owner = subject_of(link.get());
    const auto end = unix_time(X509_get0_notAfter(link.get()));
    validity.expires = std::min(end, validity.expires.value_or(end));
    validity.not_before =
        std::max(unix_time(X509_get0_notBefore(link.get())), validity.not_before.value_or(0));
  }
  // A chain that breaks off would yield another owner, and so another id.
  const bool is_whole = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!is_whole || proxy.owner.empty()) return std::nullopt;
  return proxy;
}

}  // namespace glidepath::credentials
