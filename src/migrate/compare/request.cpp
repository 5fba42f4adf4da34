#include "migrate/compare/request.hpp"

#include "model/row.hpp"

namespace glidepath::compare {

void Request::count(const Ad& statistics, std::string_view prefix) {
  for (const auto& figure : figures) {
    const auto value = quantity(statistics[std::string(prefix) + figure.attribute]);
    if (!value) continue;
    auto& total = counted[figure.attribute];
    total = (figure.per_credential ? total : 0) + static_cast<Count>(*value);
  }
}

}  // namespace glidepath::compare
