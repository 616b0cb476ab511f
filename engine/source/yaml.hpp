#pragma once

#include <optional>
#include <string_view>

#include "core/arena.hpp"
#include "source/node.hpp"

namespace roux {

/// The file's one document, typed as PyYAML types it. Nothing that it names is imported or run. Throws roux::Error.
/// A set becomes a list. `integer_keys` lists the names of the tables that need no mark for having integer keys.
Node parse_yaml(const Source& source, Arena& arena, Value integer_keys = Value::list({}));

/// The same, typed as OmegaConf types it: `1e-7` is a float too.
Node parse_omegaconf_yaml(const Source& source, Arena& arena, Value integer_keys);
/// JSON as Python reads it, with `Infinity` and `NaN`. An integer that does not fit 64 bits becomes a float.
Node parse_json(const Source& source, Arena& arena);

/// What an unquoted scalar means in YAML 1.1, as PyYAML reads it. Text comes back as it is, and so does a date.
/// Absent for an integer that does not fit 64 bits.
Value type_yaml_scalar(std::string_view text);

}  // namespace roux
