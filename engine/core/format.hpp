#pragma once

#include <fmt/core.h>

#include <string>

// fmt, with its implementation compiled once: header-only use slows every file, and its shared library every start.
namespace roux {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string formatted(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

}  // namespace roux
