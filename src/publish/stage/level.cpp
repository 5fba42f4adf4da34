#include "publish/stage/level.hpp"

#include <map>
#include <utility>

#include "config/stage_names.hpp"
#include "publish/stage/folder.hpp"
#include "publish/stage/pilot_scripts.hpp"

namespace glidepath::stage {
namespace {

using config::Attr;
using config::Level;
using config::StagedFile;
using config::Staging;
using Kind = StagedFile::Kind;

constexpr std::string_view empty_blacklist =
    "# Pilots refuse to start on these nodes. Edit this file in place.\n"
    "# Write one full host name or IP address on each line, in single quotes.\n";

/// The pilot needs both the space and the tab.
std::string pair_line(std::string_view key, std::string_view value) {
  return fmt::format("{} \t{}\n", key, value);
}

std::string constants(const Staging& staging, Level level) {
  auto text = pair_line(
      level == Level::frontend ? config::stage_names::start_attr : config::stage_names::group_start_attr,
      staging.start);
  for (const auto& attr : staging.attrs) {
    if (!attr.parameter) text += pair_line(attr.name, attr.value);
  }
  return text;
}

/// Name, type, no default, the same name in HTCondor, optional, to the slot's ad, to the job's environment.
std::string condor_vars_line(const Attr& attr) {
  const char type = attr.type == Attr::Type::string ? 'S' : attr.type == Attr::Type::integer ? 'I' : 'C';
  return fmt::format("{} \t{} \t- \t+ \tN \t{} \t{}\n", attr.name, type, attr.glidein_publish ? 'Y' : 'N',
                     attr.job_publish ? '+' : '-');
}

std::string condor_vars(const Staging& staging, Level level) {
  std::string text;
  if (level == Level::frontend)
    text = condor_vars_line({.name{config::stage_names::factory_attr}, .glidein_publish = true});
  for (const auto& attr : staging.attrs) {
    if (attr.is_published()) text += condor_vars_line(attr);
  }
  return text;
}

std::string untar_dirs(const Staging& staging) {
  std::string text;
  for (const auto& file : staging.files) {
    if (file.kind == Kind::tarball) text += pair_line(file.name, file.untar_dir);
  }
  return text;
}

std::string_view action(Kind kind) {
  switch (kind) {
    case Kind::regular: return "regular";
    case Kind::editable: return "nocache";
    case Kind::script: return "exec";
    case Kind::container_script: return "exec:s";
    case Kind::wrapper: return "wrapper";
    case Kind::tarball: return "untar";
    case Kind::condor_config: return "config:c";
  }
  std::unreachable();
}

std::string list_name(bool after_entry, bool after_group) {
  return fmt::format("{}{}file_list", after_group ? "aftergroup_" : "", after_entry ? "" : "preentry_");
}

std::string list_line(const StagedFile& file, std::string_view served_name) {
  return fmt::format("{} \t{} \t{} \t{} \t{} \t{} \t{}\n", file.name, served_name, action(file.kind),
                     file.period.count(), file.prefix, file.only_if.empty() ? "TRUE" : file.only_if,
                     file.path_attr.empty() ? "FALSE" : file.path_attr);
}

/// Writes each file before anything that names it. After a failure it writes no more, and finish() says why.
class LevelWriter {
 public:
  LevelWriter(Path folder, Level level) : folder_(std::move(folder)), status_(make_folder(folder_)) {
    // A pilot fetches every list, even an empty one.
    for (const bool after_entry : {false, true}) {
      lists_.try_emplace(list_name(after_entry, false));
      if (level == Level::frontend) lists_.try_emplace(list_name(after_entry, true));
    }
  }

  /// One of our own files, which a pilot takes before the operator's.
  void add(std::string_view name, Kind kind, std::string_view content, std::string_view path_attr = {}) {
    add({.name{name}, .kind = kind, .after_entry = false, .path_attr{path_attr}}, content);
  }

  void add(const StagedFile& file) {
    status_ = status_.and_then([&] { return read_file(file.path, StagedFile::largest); })
                  .and_then([&](const std::string& content) {
                    add(file, content);
                    return status_;
                  });
  }

  Result<LevelSignature> finish() && {
    std::string description;
    for (const auto& [list, lines] : lists_) description += pair_line(list, sign(list + ".lst", lines));
    // The signature covers the description, which names the signature. So that name cannot come from
    // the signature's own hash, and comes from everything that decides its content.
    const auto signature_name =
        config::stage_names::signed_name(config::stage_names::signature, sha1_of(signature_ + description));
    const auto description_name =
        sign("description.cfg", pair_line("signature", signature_name) + description);
    return status_.and_then([&] { return put_signed(folder_ / signature_name, signature_); }).transform([&] {
      return LevelSignature{description_name, sha1_of(signature_)};
    });
  }

 private:
  void add(const StagedFile& file, std::string_view content) {
    const bool editable = file.kind == Kind::editable;
    if (editable && status_) status_ = put_editable(folder_ / file.name, content);
    const auto served_name = editable ? file.name : sign(file.name, content);
    lists_.at(list_name(file.after_entry, file.after_group)) += list_line(file, served_name);
  }

  /// Returns the name under which `content` is served.
  std::string sign(std::string_view name, std::string_view content) {
    const auto sha1 = sha1_of(content);
    auto served_name = config::stage_names::signed_name(name, sha1);
    if (status_) status_ = put_signed(folder_ / served_name, content);
    signature_ += fmt::format("{}  {}\n", sha1, served_name);
    return served_name;
  }

  Path folder_;
  Result<> status_;
  std::map<std::string, std::string> lists_;
  std::string signature_;
};

}  // namespace

Result<LevelSignature> write_level(const Path& folder, const Staging& staging, Level level) {
  LevelWriter writer(folder, level);
  writer.add(config::stage_names::constants, Kind::regular, constants(staging, level), "CONSTS_FILE");
  writer.add(config::stage_names::condor_vars, Kind::regular, condor_vars(staging, level),
             "CONDOR_VARS_FILE");
  writer.add(config::stage_names::untar_dirs, Kind::regular, untar_dirs(staging), "UNTAR_CFG_FILE");
  writer.add(config::stage_names::blacklist, Kind::editable, empty_blacklist, "BLACKLIST_FILE");
  writer.add(config::stage_names::load_constants, Kind::script, pilot_scripts::load_constants);
  writer.add(config::stage_names::check_blacklist, Kind::script, pilot_scripts::check_blacklist);
  for (const auto& file : staging.files) writer.add(file);
  return std::move(writer).finish();
}

}  // namespace glidepath::stage
