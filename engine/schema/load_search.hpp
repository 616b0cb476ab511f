#pragma once

#include "schema/binder.hpp"

namespace roux {

/// What the steps of the search name under `let`, or choose without it being a key.
std::vector<const Node*> names_kept_by_search(Loading& loading);
/// The steps of the search, the remedies, and what belongs to the experiment.
void load_search(Loading& loading, SchemaFormulas& formulas);

}  // namespace roux
