#include "model/failure.hpp"

template class std::expected<void, glidepath::Failure>;
