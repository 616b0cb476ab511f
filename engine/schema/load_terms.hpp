#pragma once

#include "schema/binder.hpp"

namespace roux {

/// Constants, terms, the kinds of layer and their costs.
void load_terms(Loading& loading, SchemaFormulas& formulas);

}  // namespace roux
