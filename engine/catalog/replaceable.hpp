#pragma once

#include <string>

#include "catalog/root.hpp"

// Tells the files that roux wrote, and may write again, from those that a person wrote.
namespace roux {

/// The TOML with a first line that vouches for the rest.
std::string sign_as_generated(const std::string& toml);

/// See `Catalog::check_replaceable`.
void check_replaceable(const Roots& roots, const std::string& path);

}  // namespace roux
