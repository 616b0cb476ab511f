#pragma once

#include <string>

#include "resolve/resolved.hpp"

// The YAML that Bridge writes and loads.
namespace roux {

/// Compiles the document's source. Mistakes end up in its `errors`.
void compile_bridge_yaml(Document& document);

/// Throws roux::Error for text that Bridge would not read back as it is.
std::string emit_bridge(View view);
/// A section as that YAML has it.
Value bridge_section(View view, const Section& section, Arena& arena);
/// Whether the value holds text that OmegaConf takes for a reference or a missing value.
bool omegaconf_would_alter(Value value);

}  // namespace roux
