#pragma once

#include <classad/classad_distribution.h>

#include <memory>
#include <string_view>

#include "classad/value.hpp"

/// The private side of this folder: libclassad, set up once and made safe for threads.
namespace glidepath::library {

/// Null if `text` does not parse. Parses one at a time, since the library's error string is global.
std::unique_ptr<classad::ExprTree> parse(std::string_view text);

Value from_library(const classad::Value& value);

/// Leaves an undefined value out.
void insert(classad::ClassAd& ad, const std::string& name, const Value& value);

/// Adds the functions that HTCondor has and the bare library lacks.
void register_condor_functions();

}  // namespace glidepath::library
