#include "report/stored_json.hpp"

#include <stdexcept>

namespace glidepath::report {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = std::size_t{64} << 20U;
constexpr std::uintmax_t left_for_state = std::uintmax_t{32} << 20U;

}  // namespace

Result<> load_json(const Path& file, Count format, const std::function<void(const Json&)>& use) try {
  if (!fs::exists(file)) return {};
  const auto text = read_file(file, largest_file);
  if (!text) return std::unexpected(text.error());
  const auto json = parse_shallow(*text);
  if (const Count found = json.at("format"); found != format)
    return fail("{} has format {}, and this version reads format {}", file.string(), found, format);
  use(json);
  return {};
} catch (const std::exception& error) {
  return fail("{} is damaged: {}", file.string(), std::string_view(error.what()).substr(0, 200));
}

Result<std::size_t> save_json(const Path& file, Count format, Json content) {
  content["format"] = format;
  const auto text = dump(content) + '\n';
  if (text.size() > largest_file) return fail("{} would be larger than 64 MiB", file.string());
  std::error_code error;
  fs::create_directory(file.parent_path(), error);
  if (const auto space = fs::space(file.parent_path(), error);
      !error && space.available < left_for_state + text.size()) {
    return fail("the disk that holds {} is nearly full", file.string());
  }
  return replace_file(file, text, 0600).transform([&] { return text.size(); });
}

}  // namespace glidepath::report
