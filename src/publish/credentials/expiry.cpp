#include "publish/credentials/expiry.hpp"

#include "base/jwt.hpp"
#include "condor/token_dir.hpp"

namespace glidepath::credentials {

void add_token_dir(Expiries& expiries, const Path& folder) {
  for (const auto& file : condor::scan_token_dir(folder)) {
    for (const auto& token : file.tokens) {
      const auto validity = validity_of(token.reveal()).value_or(Validity{});
      expiries.add("idtoken", file.path,
                   validity.ends_within({}, expiries.time())
                       ? fail("it expired at {}", format_time(*validity.expires))
                       : Result<Validity>(validity));
    }
  }
}

}  // namespace glidepath::credentials
