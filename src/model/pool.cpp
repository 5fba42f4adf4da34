#include "model/pool.hpp"

namespace glidepath {

std::string_view pilot_of(std::string_view slot_name) {
  const auto last = slot_name.rfind('@');
  if (last == std::string_view::npos || last == 0) return slot_name;
  return slot_name.substr(slot_name.rfind('@', last - 1) + 1);  // All of it, when npos wraps to 0.
}

std::string_view host_of(std::string_view node) {
  node.remove_prefix(node.rfind('@') + 1);  // Nothing, when npos wraps to 0.
  return node.substr(0, node.find(':'));
}

}  // namespace glidepath
