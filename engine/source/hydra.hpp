#pragma once

#include "core/origin.hpp"
#include "roux/value.hpp"

#include <optional>
#include <string>
#include <string_view>

#include "core/arena.hpp"

// Values in the grammar of Hydra's overrides, which Bridge's runner takes on its command line.
namespace roux {

/// Nothing if the text is not one value. Throws roux::Error, at `origin`, for one that cannot be used.
std::optional<Value> parse_hydra_value(std::string_view text, Origin origin, Arena& arena);

bool is_hydra_keyword(std::string_view text);
std::string hydra_quoted(std::string_view text);
/// Whether the value holds text that OmegaConf takes for a reference or a missing value.
bool omegaconf_would_alter(Value value);

}  // namespace roux
