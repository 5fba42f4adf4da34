#pragma once

#include <boost/dynamic_bitset.hpp>

namespace glidepath {

/// One bit for each entry, in the order of a group's plan.
using EntrySet = boost::dynamic_bitset<>;

template <class Visit>
void for_each_in(const EntrySet& entries, Visit visit) {
  for (auto i = entries.find_first(); i != EntrySet::npos; i = entries.find_next(i)) visit(i);
}

}  // namespace glidepath
