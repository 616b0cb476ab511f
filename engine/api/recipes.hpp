#pragma once

#include <string>

#include "check/effective.hpp"

namespace roux {

/// One self-contained recipe that resolves to the config, and passes the check if the config does.
std::string flat_recipe(View view, const Effective& effective);

}  // namespace roux
