#pragma once

#include <string>

#include "roux/value.hpp"

namespace roux {

/// A table as block YAML that YAML 1.1 and 1.2 readers agree on.
/// In a table that stands under one of the names in `integer_keys`, keys of digits are written as integers.
std::string to_yaml(Value table, Value integer_keys = Value::list({}));

}  // namespace roux
