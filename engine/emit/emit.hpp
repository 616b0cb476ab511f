#pragma once

#include <string>

#include "resolve/resolved.hpp"

// A config as JSON and for a shell.
namespace roux {

std::string emit_json(View view);
std::string emit_environment(View view);
}  // namespace roux
