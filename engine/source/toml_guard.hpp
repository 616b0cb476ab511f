#pragma once

#include "core/origin.hpp"

namespace roux {

/// Refuses, before toml++ sees it, text that would overflow its stack or take it quadratic time,
/// and names the characters that word processors put in place of spaces and quotes.
void guard_toml(const Source& source);

}  // namespace roux
