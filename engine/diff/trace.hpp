#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "diff/sides.hpp"

namespace roux {

using OwnedPath = std::vector<std::string_view>;

/// Adds to the changes of one key where each side wrote them, and which inputs caused them.
/// `paths` has, for each change, the part of the key's value that it is about.
void trace_changes(const Sides& sides, const Both& key, std::span<Change> changes, std::span<const OwnedPath> paths);

}  // namespace roux
