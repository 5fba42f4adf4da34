#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum.hpp"
#include "base/result.hpp"
#include "config/sizing.hpp"

/// Turns a GlideinWMS Frontend's frontend.xml into our configuration. docs/reference/import.md is the
/// reference.
namespace glidepath::importer {

enum class Release : std::uint8_t { v3_10, v3_11 };

/// A Frontend that sleeps while its master runs. Only the slave's file shows that there are two.
struct Slave {
  std::string name;
  std::string master;
  std::string host;  // Of its stage's URL. Empty if that names none.
  std::string yaml{};
};

struct Options {
  std::optional<Release> release{};             // Inferred from the file if not given.
  std::string home = "/var/lib/gwms-frontend";  // Of the Frontend's user, where its keys and tokens lie.
  bool plain = false;  // Whether `match` gets the plain form of common idioms, and not the exact one.
  config::Policy policy = config::Sizing{}.policy;
  std::vector<std::string> instances{};  // For `ha`: the master's host and the slave's, or none.
  std::optional<Slave> slave{};          // Of the master whose file is imported.
};

struct Note {
  NESTED_NAMED_ENUM(
      Weight, note, warning,
      unresolved)  // It is in the YAML too, which no command accepts until a person has removed it.

  Weight weight;
  std::vector<int> lines;  // Of the XML, in order, and never none.
  std::string text;

  /// The text, and any lines after the first.
  [[nodiscard]] std::string message() const;
};

struct Imported {
  std::string yaml;
  std::vector<Note> notes;  // In the order of their first lines.
  std::optional<Slave> as_slave{};
};

/// Reads no file and asks no host. Fails, starting with a line number, only if `xml` is no frontend.xml.
Result<Imported> import_frontend(std::string_view xml, const Options& options = {});

}  // namespace glidepath::importer
