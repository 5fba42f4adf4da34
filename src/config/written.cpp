#include "config/written.hpp"

#include "config/reader.hpp"

namespace glidepath::config {
namespace {

Json tree_of(const Field& field) {
  if (std::string text; field.is_scalar() && field.read(text)) return text;
  auto tree = field.is_section() ? Json::object() : Json();
  if (field.is_section()) {
    for (const auto& [key, value] : field.named_items()) tree[key] = tree_of(value);
  } else if (!field.is_scalar()) {
    for (const auto& item : field.items()) tree.push_back(tree_of(item));
  }
  return tree;
}

}  // namespace

Json as_written(const Config& config) {
  Document document(config.file, config.text, /*checks_files=*/false);
  return tree_of(document.root());
}

}  // namespace glidepath::config
