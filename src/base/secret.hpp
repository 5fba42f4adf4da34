#pragma once

#include <string>
#include <utility>

namespace glidepath {

/// A token or key. It cannot be formatted, so every use of its text is a visible `reveal()`.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& reveal() const { return text_; }

 private:
  std::string text_;
};

}  // namespace glidepath
