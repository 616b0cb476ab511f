#pragma once

#include <optional>

#include "search/candidates.hpp"

// The search for layouts on one number of GPUs: best first, through the steps of `schema/search/`. A branch waits for
// its turn with a bound on its speed, so the layouts come out fastest first, and most branches are never opened.
namespace roux {

/// A layout that passes the rules, and takes no more than the GPU has.
struct FoundLayout {
  std::shared_ptr<const Trial> trial;
  /// The steps and remedies that set it apart from the recipe.
  std::vector<const SearchStep*> steps;
  double speed = 0;
  double memory = 0;  ///< As a share of the GPU.
};

struct LayoutQuery {
  std::span<const Target> kept;
  /// With 0 it only looks for one layout with the verdict `fits`.
  std::size_t top = 0;
  bool exhaustive = false;
};

struct FoundLayouts {
  /// Fastest first, and the best for each distinct choice.
  std::vector<FoundLayout> best;
  /// The fastest with the verdict `fits`, or else the roomiest.
  std::optional<FoundLayout> chosen;
  bool fits = false;

  // If there is none: the nearest misses, each null if there was none of its kind.
  std::shared_ptr<const Trial> leanest;
  std::shared_ptr<const Trial> refused;
  const Rule* refusing_rule = nullptr;  ///< Null if `refused` has an override that start-up ignores.
  /// No step can mend that rule.
  bool is_hopeless = false;
};

/// What several searches share: the memory of their answers, and one limit on their work.
struct SearchEffort {
  Arena arena;
  std::size_t tried = 0;
  std::size_t work = 0;
};

/// What refuses a config beside the rules: values that the Bridge in use lacks, and overrides that start-up ignores.
std::vector<Diagnostic> other_faults(const Effective& effective);

/// Throws roux::Error, as for a model that has no estimate.
FoundLayouts find_layouts(const Trial& recipe, const LayoutQuery& query, SearchEffort& effort);

}  // namespace roux
