#include "core.hpp"

#include <nlohmann/json.hpp>
