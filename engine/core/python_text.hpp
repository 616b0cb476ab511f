#pragma once

#include <string>

#include "roux/value.hpp"

namespace roux {

/// What Python's `str` gives.
std::string python_text(Value value);

}  // namespace roux
