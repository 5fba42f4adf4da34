#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "base/classad/raw_ad.hpp"

namespace glidepath {

/// How the state and the records hold unevaluated ads. Most attributes are the same in thousands of them, so
/// each is written once. An ad goes by its place in the table, counted from 1, with 0 for none.
class AdTable {
 public:
  struct Stored {
    std::vector<std::string> attributes;          // Each as `Name = expression`.
    std::vector<std::vector<std::uint32_t>> ads;  // Places in `attributes`.
  };

  AdTable() = default;

  /// For reading. Throws if it is not what `stored` could have given.
  explicit AdTable(const Stored& stored);
  [[nodiscard]] RawAdPtr at(std::size_t number) const { return ads_.at(number); }

  /// For writing. The ad must outlive the table.
  std::uint32_t number_of(const RawAdPtr& ad);
  Stored stored() && { return std::move(stored_); }

 private:
  std::vector<RawAdPtr> ads_{nullptr};
  Stored stored_;
  boost::unordered_flat_map<const void*, std::uint32_t> places_;  // Of ads and of attributes.
};

}  // namespace glidepath
