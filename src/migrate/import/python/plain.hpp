#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "migrate/import/python/translate.hpp"

namespace glidepath::python {

/// A `match_expr` as a person would write it in ClassAds, where `translate` keeps every corner of Python.
struct PlainForm {
  std::string text;
  std::set<std::string> differences;  // The cases in which it may not agree with the Python.
};

/// Rewrites the common idioms, and translates the rest exactly. Nothing if that is no shorter.
std::optional<PlainForm> plain_form(std::string_view match_expr, Accept accept,
                                    const AttrDict& attr_dict = {});

}  // namespace glidepath::python
