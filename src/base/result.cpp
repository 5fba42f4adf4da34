#include "base/result.hpp"

template class std::expected<void, std::string>;
