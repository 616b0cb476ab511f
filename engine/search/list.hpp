#pragma once

#include "roux/list.hpp"
#include "snapshot/snapshot.hpp"

namespace roux {

RecipeList list_recipes(const Snapshot& snapshot, const ListOptions& options);

}  // namespace roux
