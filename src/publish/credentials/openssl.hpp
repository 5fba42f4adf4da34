#pragma once

#include <openssl/bio.h>

#include <memory>
#include <string_view>

namespace glidepath::credentials {

template <auto Free>
struct Freeing {
  void operator()(auto* object) const { Free(object); }
};

/// An OpenSSL object, with the function that frees it.
template <class T, auto Free>
using Owned = std::unique_ptr<T, Freeing<Free>>;

/// `text` must outlive the result.
inline Owned<BIO, BIO_free> reader_of(std::string_view text) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(text.begin(), static_cast<int>(text.size())));
}

}  // namespace glidepath::credentials
