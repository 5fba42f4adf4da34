#pragma once

#include "migrate/import/yaml.hpp"

namespace glidepath::importer::yaml {

/// Writes each list of schedds, Factories, credentials or files, and each `mint`, only once. The first gets
/// an anchor, and its repeats become aliases with their comments above them.
void alias_repeats(Node& document);

}  // namespace glidepath::importer::yaml
