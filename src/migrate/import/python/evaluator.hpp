#pragma once

#include <map>

#include "migrate/import/python/library.hpp"
#include "migrate/import/python/translate.hpp"

namespace glidepath::python {

/// Runs an expression with a job and an entry that are not known yet, and so ends with a term over them.
class Evaluator {
 public:
  enum class Outcome : std::uint8_t { truthy, falsy, equals_true };

  explicit Evaluator(const AttrDict& attr_dict);

  /// True exactly where Python comes to that outcome with no exception. It includes its guards.
  Term holds(const Route& before, const Node& node, Outcome outcome);

  Object evaluate(Route& route, const Node& node);

  /// The truth of the node's value.
  Term test(Route& route, const Node& node);

 private:
  class PieceTest;

  Object dispatch(Route& route, const Node& node);
  Object evaluate_name(const std::string& name) const;
  Object evaluate_logic(Route& route, const Node& node);
  Object evaluate_comparison(Route& route, const Node& node);
  Object evaluate_call(Route& route, const Node& node);
  Object evaluate_display(Route& route, const Node& node);
  Term holds_either(const Route& before, const Node& node, Outcome outcome);

  // loops.cpp
  Object evaluate_comprehension(Route& route, const Node& loop);
  Object map_items(Route& route, const Node& function, const Node& source);
  Object loop_over_pieces(Route& route, const Node& loop, Object pieces, bool wanted);

  /// Whether the truth of some item of `node` is `wanted`.
  Term some_item(Route& route, const Node& node, bool wanted);

  /// Runs `body` with the loop's variable set to `item`.
  Object with_item(const Node& loop, const Object& item, const std::function<Object()>& body);
  Term passes_filters(Route& route, std::span<const Node> filters);

  std::map<std::string, Object> names_;
  int steps_ = 0;
};

}  // namespace glidepath::python
