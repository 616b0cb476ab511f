#pragma once

#include <optional>
#include <string>

#include "roux/value.hpp"

namespace roux {

/// A pipeline layout, in Megatron's text or list form, spelt out as in "Ett|ttmL"; nothing if it is malformed.
/// Throws FormulaError past the limit on its size.
std::optional<std::string> expand_layout(Value layout);

}  // namespace roux
