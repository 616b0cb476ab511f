#pragma once

#include <string>

#include "schema/schema.hpp"

namespace roux {

/// C++ that defines `compiled_schema`.
std::string print_as_code(const Schema& loaded);

/// A C++ literal with exactly these bytes.
std::string string_literal(std::string_view text);

}  // namespace roux
