#include "base/partial_files.hpp"

namespace glidepath {

void remove_partial_files(const Path& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    std::error_code ignored;
    if (each->path().filename().string().starts_with(".partial-")) std::filesystem::remove(*each, ignored);
  }
}

}  // namespace glidepath
