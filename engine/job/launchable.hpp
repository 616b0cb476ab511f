#pragma once

#include <span>
#include <string>

#include "resolve/resolved.hpp"

namespace roux {

/// As the public `check_launchable`; the variables in `forwarded` count as secrets too.
void check_launchable(const Resolved& resolved, std::span<const std::string> forwarded);

}  // namespace roux
