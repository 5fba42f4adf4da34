// libFuzzer's entry point, for the target that FUZZ_TARGET names.

#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = ::secure_getenv("FUZZ_TARGET");
  static const auto target = glidepath::fuzz::targets().at(name != nullptr ? name : "");
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
