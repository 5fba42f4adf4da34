#include "report/stored_json.hpp"

#include <stdexcept>

namespace glidepath::report {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = std::size_t{64} << 20U;
constexpr std::uintmax_t left_for_state = std::uintmax_t{32} << 20U;

}  // namespace

bool StoredJson::is_absent() const {
  std::error_code error;
  return fs::symlink_status(file_, error).type() == fs::file_type::not_found;
}

Result<> StoredJson::read(const std::function<void(const Json&)>& use) const try {
  const auto text = read_file(file_, largest_file);
  if (!text) return std::unexpected(text.error());
  const auto json = parse_shallow(*text);
  if (const Count found = json.at("format"); found != format_)
    return fail("{} has format {}, and this version reads format {}", file_.string(), found, format_);
  use(json);
  return {};
} catch (const std::exception& error) {
  return fail("{} is damaged: {}", file_.string(), std::string_view(error.what()).substr(0, 200));
}

Result<> StoredJson::load(const std::function<void(const Json&)>& use) {
  return loaded_ = is_absent() ? Result<>() : read(use);
}

Result<std::size_t> StoredJson::save(Json content) {
  if (!loaded_ && !is_absent())
    return fail("{}; it is left untouched, and is written again once you move it away", loaded_.error());
  loaded_ = {};
  content["format"] = format_;
  const auto text = dump(content) + '\n';
  if (text.size() > largest_file) return fail("{} would be larger than 64 MiB", file_.string());
  std::error_code error;
  fs::create_directory(file_.parent_path(), error);
  if (const auto space = fs::space(file_.parent_path(), error);
      !error && space.available < left_for_state + text.size()) {
    return fail("the disk that holds {} is nearly full", file_.string());
  }
  return replace_file(file_, text, 0600).transform([&] { return text.size(); });
}

}  // namespace glidepath::report
