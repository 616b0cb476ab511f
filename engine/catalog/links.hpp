#pragma once

#include <functional>
#include <span>
#include <vector>

#include "catalog/root.hpp"

// From one file's mention of another to that file.
namespace roux {

/// The file that a link in `from` names. Throws roux::Error if there is none, or it is of the wrong kind.
const Document& follow_link(const Roots& roots, const Document& from, const Link& link);
/// Null where `follow_link` throws.
const Document* try_link(const Roots& roots, const Document& from, const Link& link);
/// Throws roux::Error unless `from` may link to `to` in this way.
void check_kind(const Document& from, const Link& link, const Document& to);

/// The mistakes in each of these files and in its own links, and the cycles among them. Unlike a plan for each, this
/// is linear in a chain.
std::vector<std::vector<Diagnostic>> check_files(const Roots& roots, std::span<const Document* const> files);

/// `document_of` gives a vertex's file.
Diagnostic describe_cycle(const std::vector<std::uint32_t>& cycle,
                          const std::function<const Document*(std::uint32_t)>& document_of);

/// "base", "alias_of", "layers", "final" or "--layer".
std::string_view name_of(Relation relation);
std::string_view name_of(FileKind kind);

}  // namespace roux
