#pragma once

#include "resolve/resolved.hpp"

// A config's values as tables, with the keys that its output has. The tables live in the arena.
namespace roux {

enum class Masking : std::uint8_t { none, secrets };

/// A section that has no keys gives null, or its preset's name.
Value section_as_table(View view, const Section& section, Arena& arena, Masking masking = Masking::none);
/// Sections at the top.
Value as_table(View view, Arena& arena, Masking masking = Masking::none);

/// What a user's name for a key, variable or param means in this config. Throws roux::Error.
Target find_target(const Resolved& resolved, std::string_view name, Arena& arena);

}  // namespace roux
