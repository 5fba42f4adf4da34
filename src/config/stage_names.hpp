#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// What things are called in the stage and on the pilot.
namespace glidepath::config::stage_names {

inline constexpr std::string_view collector_attr = "GLIDEIN_Collector";
inline constexpr std::string_view ccb_attr = "GLIDEIN_CCB";
inline constexpr std::string_view factory_attr = "GLIDECLIENT_ReqNode";
inline constexpr std::string_view start_attr = "GLIDECLIENT_Start";
inline constexpr std::string_view group_start_attr = "GLIDECLIENT_Group_Start";

inline constexpr std::string_view constants = "constants.cfg";
inline constexpr std::string_view condor_vars = "condor_vars.lst";
inline constexpr std::string_view untar_dirs = "untar.cfg";
inline constexpr std::string_view blacklist = "nodes.blacklist";
inline constexpr std::string_view load_constants = "load_constants.sh";
inline constexpr std::string_view check_blacklist = "check_blacklist.sh";
inline constexpr std::string_view signature = "signature.sha1";
inline constexpr std::string_view index = "glidepath_index.txt";

inline constexpr std::string_view group_prefix = "group_";

/// Leaves room for a hash within the 255 bytes that file systems allow.
inline constexpr std::size_t longest = 200;

/// Whether one part of a path is safe in a URL, a file list and a shell. Hidden files are not.
bool is_servable(std::string_view name);

/// Whether the stage has a file of this name for its own use.
bool is_reserved(std::string_view name);

/// `validate.sh` becomes `validate.<hash>.sh`, with the start of the hexadecimal `sha1`.
std::string signed_name(std::string_view name, std::string_view sha1);

/// Whether the name has the form that signed_name gives, and so never changes its content.
bool is_signed(std::string_view name);

/// Whether signed_name gives `served` for `name` and some content.
bool is_version_of(std::string_view name, std::string_view served);

/// Whether `served` has the hash that signed_name would take from `sha1`.
bool bears_hash(std::string_view served, std::string_view sha1);

}  // namespace glidepath::config::stage_names
