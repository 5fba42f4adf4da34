#pragma once

#include <classad/classad_distribution.h>

#include <memory>
#include <string_view>

#include "base/classad/value.hpp"

/// The private side of this folder: libclassad, set up once and made safe for threads.
namespace glidepath::library {

/// Null if `text` does not parse, or is nested too deeply. Parses one at a time, since the library's error
/// string is global.
std::unique_ptr<classad::ExprTree> parse(std::string_view text);

/// Null also if it is not safe to evaluate.
std::unique_ptr<classad::ExprTree> parse_untrusted(std::string_view text);

Value from_library(const classad::Value& value);

/// Leaves an undefined value out. One that is not safe to evaluate becomes `error`.
void insert(classad::ClassAd& ad, const std::string& name, const Value& value);

/// Adds the functions that HTCondor has and the bare library lacks.
void register_condor_functions();

/// Whether the function takes about as long as its arguments are.
bool takes_linear_time(const std::string& function);

}  // namespace glidepath::library
