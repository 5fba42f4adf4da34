#pragma once

#include <map>
#include <set>

#include "base/text.hpp"
#include "migrate/import/import.hpp"
#include "migrate/import/python/translate.hpp"
#include "migrate/import/xml.hpp"
#include "migrate/import/yaml.hpp"

namespace glidepath::importer {

/// Says each thing once, with all the lines that it is about.
class Notes {
 public:
  template <class... Args>
  void note(int line, fmt::format_string<Args...> format, Args&&... args) {
    add(Note::Weight::note, line, fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  void warn(int line, fmt::format_string<Args...> format, Args&&... args) {
    add(Note::Weight::warning, line, fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  void unresolved(int line, fmt::format_string<Args...> format, Args&&... args) {
    add(Note::Weight::unresolved, line, fmt::format(format, std::forward<Args>(args)...));
  }

  void add(Note::Weight weight, int line, std::string_view text) {
    lines_[{weight, printable(text)}].insert(line);
  }
  [[nodiscard]] std::vector<Note> sorted() const;

 private:
  std::map<std::pair<Note::Weight, std::string>, std::set<int>> lines_;
};

/// The top level or a group: where it is read from, and what has been written of it so far.
struct Level {
  Element& xml;
  std::string name{};  // Empty for the top level.
  bool enabled = true;
  std::vector<Element*> attrs{};
  python::AttrDict attr_dict{};  // A group's includes the top level's. Not expanded.
  yaml::Node keys{};

  [[nodiscard]] bool is_group() const { return !name.empty(); }
  [[nodiscard]] Element* attr(std::string_view wanted) const;
};

struct Frontend {
  Level top;
  std::vector<Level> groups{};
  std::string own_name{};
  std::string name{};  // For a slave, its master's.
  std::vector<std::string> instances{};
  std::string home{};
  Release release = Release::v3_10;
  bool expands = false;
  bool plain = false;
  config::Policy policy;
  std::set<std::string> unused_keys{};  // Written, although the policy does not read them.
  Notes notes{};

  /// The top level, then the groups.
  std::vector<Level*> levels();

  /// A folder or URL, with the suffix that `frontend_versioning` gives it.
  std::string versioned(std::string base);

  /// The children of this name, by their `name`. Of two with one name, the later counts.
  std::vector<Element*> named(Element& parent, std::string_view child);

  /// A whole number that our loader takes. Anything else is left unresolved.
  std::optional<std::int64_t> count(const Setting& setting);

  /// The setting as a path, which is left unresolved if it is missing.
  yaml::Node path(const Setting& setting);
};

/// Adds `items`, which were made of the children of `container`, with the comments around them.
void add_section(yaml::Node& parent, std::string key, yaml::Node items, Element& container);

// Each of these adds the keys of one subject, to every level that has any.
void import_pool(Frontend& frontend, yaml::Node pilot_token);
void import_stage(Frontend& frontend);
void import_sources(Frontend& frontend);
void import_expressions(Frontend& frontend);
void import_limits(Frontend& frontend);  // And the policy, which decides what they mean.
void import_credentials(Frontend& frontend);
void import_attrs(Frontend& frontend);
void import_files(Frontend& frontend);

Release infer_release(const Element& root);

/// The keys of `pool` that describe the pilots' tokens.
yaml::Node pilot_token_keys(Frontend& frontend);

/// Reports whatever nobody has read.
void report_leftovers(const Element& root, Notes& notes);

// high_availability.cpp

/// Nothing unless the file is a slave's.
std::optional<Slave> read_slave(Frontend& frontend);

void import_ha(Frontend& frontend, const std::optional<Slave>& as_slave, const Options& options);

/// Warns of the keys in which the slave's file differs from the master's, whose `yaml` both are to run.
void compare_with_slave(Frontend& frontend, const std::string& yaml, const Slave& slave);

/// The host in `web_base_url`. Empty if it names none.
std::string stage_host(Frontend& frontend);

// expansion.cpp

/// Fills `attrs` and `attr_dict` at every level.
void read_attrs(Frontend& frontend);

/// The value with `$$(X)` and `$(X)` replaced by the level's attrs, if the file asks for that.
std::string expanded(Frontend& frontend, const Setting& setting, const Level& level);

/// Only `$$(X)`, which upstream replaces in a Factory query whether it was asked to or not.
std::string with_literals(Frontend& frontend, const Setting& setting, const Level& level);

/// A constant as upstream's pilots read it, which is with one level of backslashes gone.
std::string as_pilot_read_it(Frontend& frontend, int line, std::string_view constant);

}  // namespace glidepath::importer
