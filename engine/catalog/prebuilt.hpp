#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "source/node.hpp"

// What the build has learnt of the shipped catalogue: where each file is, and what toml++ makes of it. The files are
// still read, and still decide. One that has moved is searched for, and one whose bytes differ is parsed.
namespace roux {

struct PrebuiltFile {
  std::string_view name;
  std::string_view path;  ///< In the catalogue.
  std::uint64_t digest = 0;
  std::string_view packed;
};

/// Sorted by name. compiler/catalog.cpp generates it.
std::span<const PrebuiltFile> prebuilt_files();

/// Empty if the shipped catalogue had no file of this name.
std::string_view prebuilt_path(std::string_view name);

/// What `parse_toml` gives, without the work if the build has parsed these bytes.
Node parse_recipe_file(const Source& source, Arena& values, Arena& nodes);

}  // namespace roux
