#pragma once

#include "migrate/import/frontend.hpp"

namespace glidepath::importer {

/// A `credential` element, with its defaults and whatever it inherits from another of the same name.
struct Credential {
  std::string name;  // Its file or generator, which upstream knows it by.
  int line = 0;
  std::map<std::string, std::string> settings{};
  std::vector<Element*> sources{};

  [[nodiscard]] std::string operator[](const std::string& key) const;
  [[nodiscard]] Setting setting(const std::string& key) const { return {key, (*this)[key], line}; }
  [[nodiscard]] bool has_type(std::string_view word) const;

  /// The Python module that makes it, without folder or suffix, or "" if it is a file.
  [[nodiscard]] std::string generator() const;

  /// A generator's settings. A value that is no plain constant is an error.
  [[nodiscard]] Result<std::map<std::string, Value>> context() const;
};

/// The level's own credentials, each name once.
std::vector<Credential> credentials_of(Frontend& frontend, Level& level);

/// The `mint` mapping that does what the credential's generator did, or why there is none.
Result<yaml::Node> mint_for(Frontend& frontend, const Credential& credential);

}  // namespace glidepath::importer
