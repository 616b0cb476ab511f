#pragma once

#include <optional>
#include <string_view>

#include "core/arena.hpp"
#include "source/node.hpp"

namespace roux {

/// The file's one document, typed as PyYAML types it. Nothing that it names is imported or run. Throws roux::Error.
/// A set becomes a list. `integer_keys` lists the names of the tables that need no mark for having integer keys.
Node parse_yaml(const Source& source, Arena& arena, Value integer_keys = Value::list({}));

/// What an unquoted scalar means in YAML 1.1, as PyYAML reads it. Text comes back as it is, and so does a date.
/// Absent for an integer that does not fit 64 bits.
Value type_yaml_scalar(std::string_view text);

}  // namespace roux
