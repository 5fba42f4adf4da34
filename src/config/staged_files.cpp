#include "config/staged_files.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/stage_names.hpp"
#include "config/staged_attrs.hpp"

namespace glidepath::config {
namespace {

namespace names = config::stage_names;
using Kind = StagedFile::Kind;

bool read_flag(const Field& field, bool fallback = false) {
  field.read(fallback);
  return fallback;
}

/// `untar` is true, false, or a mapping that names the folder.
bool read_untar(const Field& field, StagedFile& file) {
  if (!field.is_section() && !read_flag(field)) return false;
  file.untar_dir = file.name.substr(0, file.name.find('.'));
  if (field.is_section()) field.section()["dir"].read(file.untar_dir);
  return true;
}

void read_kind(const Field& item, Section& section, StagedFile& file) {
  std::vector<std::string_view> chosen;
  const auto offer = [&](std::string_view words, Kind kind, bool wanted) {
    if (!wanted) return;
    chosen.push_back(words);
    file.kind = kind;
  };
  offer("const: false", Kind::editable, !read_flag(section["const"], true));
  offer("wrapper", Kind::wrapper, read_flag(section["wrapper"]));
  offer("untar", Kind::tarball, read_untar(section["untar"], file));
  offer("condor_config", Kind::condor_config, read_flag(section["condor_config"]));
  offer("executable", Kind::script, read_flag(section["executable"]));
  if (chosen.size() > 1) item.error(fmt::format("{} exclude each other", fmt::join(chosen, " and ")));
}

void read_phase(Section& section, Level level, StagedFile& file) {
  section["after_entry"].read(file.after_entry);
  section["after_group"].read(file.after_group);
  if (file.after_group && level != Level::frontend)
    section["after_group"].error("applies only to top-level files");
}

void read_script_keys(Section& section, StagedFile& file) {
  for (const auto* key : {"period", "prefix", "in_container"}) {
    if (section[key] && file.kind != Kind::script) section[key].error("applies only with executable: true");
  }
  section["period"].read(file.period);
  read_attr_name(section["prefix"], file.prefix);
  if (read_flag(section["in_container"])) {
    file.kind = Kind::container_script;
    if (!file.after_entry)
      section["in_container"].error("needs after_entry: the container is not set up before");
  }
}

StagedFile read_keys(const Field& item, Level level) {
  StagedFile file;
  if (item.is_scalar()) {
    item.read(file.path);
    file.name = file.path.filename();
    return file;
  }
  auto section = item.section();
  section["path"].required().read(file.path);
  file.name = file.path.filename();
  section["name"].read(file.name);
  read_kind(item, section, file);
  read_phase(section, level, file);
  read_script_keys(section, file);
  read_attr_name(section["only_if"], file.only_if);
  read_attr_name(section["path_attr"], file.path_attr);
  return file;
}

/// A level's files and unpacked tarballs share one folder on the pilot.
Result<> claim_name(const std::string& name, std::vector<std::string>& taken) {
  if (!names::is_servable(name) || name.size() > names::longest) {
    return fail("'{}' may use only letters, digits and any of ._-+, with no . or - first, and {} at most",
                name, names::longest);
  }
  if (names::is_reserved(name)) return fail("'{}' is a name that the stage itself uses", name);
  // A pilot ignores case when it looks up a tarball's folder.
  if (std::ranges::contains(taken, lower(name))) return fail("'{}' is already in use at this level", name);
  taken.push_back(lower(name));
  return {};
}

void check_names(const Field& item, const StagedFile& file, std::vector<std::string>& taken,
                 std::vector<std::string>& beside) {
  if (const auto claimed = claim_name(file.name, taken); !claimed) {
    item.error(fmt::format("{}; set another with name", claimed.error()));
  } else if (file.kind == Kind::editable &&
             (names::is_signed(file.name) || file.name.starts_with(names::group_prefix))) {
    item.error(fmt::format("'{}' looks like a name that the stage makes; set another with name", file.name));
  } else if (file.kind == Kind::tarball) {
    const bool is_beside = file.untar_dir.starts_with("../");
    const auto folder = claim_name(file.untar_dir.substr(is_beside ? 3 : 0), is_beside ? beside : taken);
    if (folder && is_beside)
      item.warn("is unpacked into the pilot's own folder, where the Factory's files lie too");
    if (!folder) item.error(fmt::format("{}; set another with untar: {{dir: NAME}}", folder.error()));
  }
}

/// Enough of a file to tell what it is, without reading a large tarball at every reload.
Result<std::string> read_beginning(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0)
    return fail("cannot read {}: {}", path.string(), last_error());
  if (!S_ISREG(status.st_mode)) return fail("cannot read {}: not a regular file", path.string());
  if (std::cmp_greater(status.st_size, StagedFile::largest))
    return fail("{} is larger than 1 GiB", path.string());
  std::string beginning(std::size_t{64} << 10U, '\0');
  const auto count = ::read(file.get(), beginning.data(), beginning.size());
  if (count < 0) return fail("cannot read {}: {}", path.string(), last_error());
  beginning.resize(static_cast<std::size_t>(count));
  return beginning;
}

/// Whether a line is a JSON web token, or opens a private key.
bool is_secret(std::string_view line) {
  line = trim(line);
  return (line.starts_with("eyJ") && is_name(line, "._-") && split(line, ".").size() == 3) ||
         (line.starts_with("-----BEGIN ") && line.ends_with("PRIVATE KEY-----"));
}

Result<> check_content(const StagedFile& file) {
  const auto beginning = read_beginning(file.path);
  if (!beginning) return std::unexpected(beginning.error());
  if (std::ranges::any_of(split(*beginning, "\n"), is_secret)) {
    return fail("{} holds a token or a private key, and anyone can read the stage", file.path.string());
  }
  if (file.kind == Kind::tarball && !beginning->starts_with("\x1f\x8b")) {
    return fail("{} is not compressed with gzip, the only kind that a pilot unpacks", file.path.string());
  }
  return {};
}

}  // namespace

std::vector<StagedFile> read_staged_files(const Field& field, Level level) {
  std::vector<StagedFile> files;
  std::vector<std::string> taken;
  std::vector<std::string> beside;  // In the folder above.
  for (const auto& item : field.items()) {
    const auto& file = files.emplace_back(read_keys(item, level));
    if (file.path.empty()) continue;
    check_names(item, file, taken, beside);
    if (!item.checks_files()) continue;
    if (const auto usable = check_content(file); !usable) {
      level == Level::disabled_group ? item.warn(usable.error()) : item.error(usable.error());
    }
  }
  return files;
}

}  // namespace glidepath::config
