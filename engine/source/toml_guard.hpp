#pragma once

#include "core/origin.hpp"

namespace roux {

/// Refuses, before toml++ sees it, text that would overflow its stack or take it quadratic time,
/// and names the characters that word processors put in place of spaces and quotes.
void guard_toml(const Source& source);

/// The one message for `limits::key_bytes`, in every format.
[[noreturn]] void refuse_long_key(Origin origin);

}  // namespace roux
