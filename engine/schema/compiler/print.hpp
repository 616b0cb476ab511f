#pragma once

#include <string>

#include "schema/schema.hpp"

namespace roux {

/// C++ that defines `compiled_schema`.
std::string print_as_code(const Schema& loaded);

}  // namespace roux
