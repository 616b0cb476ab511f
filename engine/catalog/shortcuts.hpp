#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "catalog/plan.hpp"

namespace roux {

/// Whether a layer's base still stands depends on the steps that a shortcut drops, so such a plan takes none.
inline bool has_layer_with_base(const Plan& plan) {
  return std::ranges::any_of(
      plan.steps, [](const Step& step) { return step.document->kind == FileKind::layer && step.link->is_parent(); });
}

/// Short plans for some files of a long chain of recipes, from which their descendants start. Without them, resolving
/// every recipe of a chain would take time quadratic in its length. Any thread may ask.
class Shortcuts {
 public:
  /// Adds the mistakes that show only when a plan is resolved.
  using Check = void (*)(const std::shared_ptr<Plan>& plan, Diagnostics& errors);

  Shortcuts(std::shared_ptr<const Roots> roots, Check check) : roots_(std::move(roots)), check_(check) {}

  /// For `make_plan`: that of a near ancestor of the recipe. Null if the chain is short, or cannot be shortened.
  const Plan* find(const Document& recipe);

 private:
  std::unique_ptr<const Plan> make(const Document& file, const Plan* earlier) const;

  std::shared_ptr<const Roots> roots_;
  Check check_;
  std::mutex mutex_;
  /// Null for a file whose plan stays long, as then do those of its descendants.
  std::map<const Document*, std::unique_ptr<const Plan>> plans_;
};

}  // namespace roux
