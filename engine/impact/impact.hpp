#pragma once

#include "roux/impact.hpp"
#include "snapshot/snapshot.hpp"

namespace roux {

std::shared_ptr<const Impact::State> impact_of(const Snapshot& then, const Snapshot& now);

}  // namespace roux
