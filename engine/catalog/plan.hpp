#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "catalog/root.hpp"

namespace roux {

/// The place of one file's own writes in a plan.
struct Step {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  const Document* document = nullptr;
  const Link* link = nullptr;   ///< The mention that brought it in; null for the recipe asked for.
  std::uint32_t parent = none;  ///< The step of the file that holds the link; none for the request.
  std::uint32_t begin = 0;      ///< The steps of the whole file: its base, layers, own writes and final layers.
  std::uint32_t end = 0;
};

/// The files of a recipe in the order in which they apply.
struct Plan {
  std::shared_ptr<const Roots> roots;
  /// Keeps alive the documents that are in none of `roots`.
  std::vector<std::shared_ptr<const void>> owned;
  const Document* recipe = nullptr;
  std::vector<Step> steps;
  std::uint32_t request_begin = 0;  ///< The steps from here on are the request's layers.
  std::size_t write_count = 0;
  /// Mistakes in single writes. The rest can still be resolved, to find further mistakes.
  std::vector<Diagnostic> errors;
};

struct RequestedLayer {
  const Link* link;
  const Document* document;
};

/// Fills in the steps of `plan.recipe` and then of the layers. Throws roux::Error if there is no order to give.
void make_plan(Plan& plan, std::span<const RequestedLayer> layers);

/// The file that a link in `from` names. Throws roux::Error if there is none, or it is of the wrong kind.
const Document& follow_link(const Roots& roots, const Document& from, const Link& link);
/// Throws roux::Error unless `from` may link to `to` in this way.
void check_kind(const Document& from, const Link& link, const Document& to);

/// The mistakes in each of these files and in its own links, and the cycles among them. Unlike a plan for each, this
/// is linear in a chain.
std::vector<std::vector<Diagnostic>> check_files(const Roots& roots, std::span<const Document* const> files);

/// The files that led to a step, nearest first.
std::vector<Note> chain_to(const Plan& plan, std::uint32_t step);
/// "base", "alias_of", "layers", "final" or "--layer".
std::string_view name_of(Relation relation);
std::string_view name_of(FileKind kind);

}  // namespace roux
