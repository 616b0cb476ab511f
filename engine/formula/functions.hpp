#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "formula/workspace.hpp"

// The functions that formulas can call. Failures are thrown as FormulaError.
namespace roux {

std::uint32_t find_function(std::string_view name, std::size_t argument_count);
Value call_function(std::uint32_t function, std::span<const Value> arguments, Workspace& workspace);

}  // namespace roux
