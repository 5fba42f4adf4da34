#include "model/pool.hpp"

namespace glidepath {

std::string_view host_of(std::string_view node) {
  node.remove_prefix(node.rfind('@') + 1);  // Nothing, when npos wraps to 0.
  return node.substr(0, node.find(':'));
}

}  // namespace glidepath
