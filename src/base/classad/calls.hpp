#pragma once

#include <classad/classad_distribution.h>

#include <optional>
#include <span>
#include <string>

#include "base/count.hpp"

/// libclassad's functions, applied to finished values at a known cost. Each gives nothing where
/// the answer cannot be had safely.
namespace glidepath::library {

Count steps_to_read(const classad::Value& value);

std::optional<classad::Value> list_of(std::span<const classad::Value> items);

/// Takes from `steps` what the call costs beyond reading its arguments.
std::optional<classad::Value> call(const std::string& function, std::span<const classad::Value> arguments,
                                   Count& steps);

}  // namespace glidepath::library
