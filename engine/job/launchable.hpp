#pragma once

#include <span>
#include <string>

#include "roux/config.hpp"

namespace roux {

/// As the public `check_launchable`; the variables in `forwarded` count as secrets too.
void check_launchable(const Config& config, std::span<const std::string> forwarded);

}  // namespace roux
