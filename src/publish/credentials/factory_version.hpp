#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "model/factory.hpp"

namespace glidepath::credentials {

/// A release of GlideinWMS.
struct FactoryVersion {
  std::int64_t major = 0;
  std::int64_t minor = 0;
  std::int64_t patch = 0;

  /// What the entry's Factory says that it runs, if that can be read.
  static std::optional<FactoryVersion> of(const Entry& entry);

  [[nodiscard]] bool takes_3_11_format() const { return *this >= FactoryVersion{3, 11, 0}; }

  /// Earlier releases know only the first Python bindings, which HTCondor 25 has dropped.
  [[nodiscard]] bool reads_leases_under_htcondor_25() const {
    return *this >= (takes_3_11_format() ? FactoryVersion{3, 11, 3} : FactoryVersion{3, 10, 17});
  }

  [[nodiscard]] std::string text() const;
  auto operator<=>(const FactoryVersion&) const = default;
};

}  // namespace glidepath::credentials
