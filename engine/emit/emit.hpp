#pragma once

#include <string>

#include "resolve/resolved.hpp"

// A config in each of its formats.
namespace roux {

std::string emit_json(View view);
std::string emit_environment(View view);
/// Throws roux::Error for text that Bridge would not read back as it is.
std::string emit_bridge(View view);
/// A section as that YAML has it.
Value bridge_section(View view, const Section& section, Arena& arena);
/// Whether the value holds text that OmegaConf takes for a reference or a missing value.
bool omegaconf_would_alter(Value value);
/// The config as one table, sections at the top.
Value as_table(View view, Arena& arena);
Value section_as_table(View view, const Section& section, Arena& arena);

}  // namespace roux
