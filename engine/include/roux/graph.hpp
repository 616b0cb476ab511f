#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "roux/catalog.hpp"

// Inheritance graphs. An arrow leads from a file to the one that names it.
namespace roux {

enum class GraphFormat : std::uint8_t { mermaid, dot };

/// The files of one recipe, numbered in the order in which they apply.
ROUX_API std::string draw_graph(const Lineage& lineage, GraphFormat format);
/// The files of a catalogue, as `Catalog::files` gives them.
ROUX_API std::string draw_graph(std::span<const FileInfo> files, GraphFormat format);

}  // namespace roux
