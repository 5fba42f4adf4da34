#include "json.hpp"

#include <doctest/doctest.h>
