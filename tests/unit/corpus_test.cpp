#include <doctest/doctest.h>

#include "base/files.hpp"
#include "fuzz/targets.hpp"

using namespace glidepath;

TEST_CASE("the fuzzers' seeds and findings break no parser") {
  for (const auto& [name, target] : fuzz::targets()) {
    int inputs = 0;
    for (const auto& file : std::filesystem::directory_iterator(Path("tests/fuzz/corpus") / name)) {
      CAPTURE(file.path().string());
      CHECK_NOTHROW(target(read_file(file.path(), 1U << 20U).value()));
      ++inputs;
    }
    CHECK(inputs > 0);
  }
}
