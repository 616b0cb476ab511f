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

/// Of those files, the ones in the named roots and those that they name. All, if none is in such a root.
ROUX_API std::vector<FileInfo> files_of_named_roots(std::span<const FileInfo> files);
/// The file at `path` and those that use it, directly or not. With `named_roots_only`, just the users in those roots
/// and the files in between.
ROUX_API std::vector<FileInfo> users_of(std::span<const FileInfo> files, const std::string& path,
                                        bool named_roots_only);

}  // namespace roux
