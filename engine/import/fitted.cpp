// A layout that a search has found, as a recipe.

#include "estimate/render.hpp"
#include "import/gaps.hpp"
#include "import/import.hpp"
#include "import/writer.hpp"

namespace roux {
namespace {

/// A layer that a recipe cannot name, as an override file, is written out key by key with the rest.
void add_request(const Resolved& want, RecipeText& recipe) {
  const Plan& plan = want.plan();
  for (const Step& step : std::span(plan.steps).subspan(plan.request_begin)) {
    if (step.parent == Step::none && plan.roots->find(step.document->name, 0, {}) == step.document)
      recipe.layers.emplace_back(step.document->name);
  }
  for (const Mention& waived : want.inputs.request->allowed) recipe.allow.emplace(waived.name);
  as_written(want).for_each_param([&](std::string_view name, Slot slot) {
    const Document* file = want.file_of(*want.winner(slot));
    if (file == nullptr || plan.roots->find(file->name, 0, {}) != file) recipe.params.emplace(name, want.values[slot]);
  });
}

std::string comment_on(const Layout& layout) {
  const Estimate& estimate = layout.estimate;
  std::string comment =
      formatted("Found by `roux fit`. By estimate it takes {} of {}, and reaches {} tokens/s for each GPU.",
                gibibytes(static_cast<double>(estimate.peak_bytes.value_or(0))),
                gibibytes(static_cast<double>(estimate.gpu_bytes.value_or(0))),
                with_commas(estimate.tokens_per_s_per_gpu.value_or(0)));
  for (const std::string& change : layout.changes) comment += '\n' + printable(change);
  return comment;
}

}  // namespace

std::string fitted_recipe(const Resolved& want, const Layout& layout, const std::string& setting) {
  const Snapshot catalog(want.plan().roots);
  const Document& given = *want.plan().recipe;
  // No recipe can build on a YAML file.
  RecipeText recipe = given.is_yaml() ? flatten(as_written(want)) : RecipeText{.base = std::string(given.name)};
  if (!given.is_yaml()) add_request(want, recipe);
  close_gaps(catalog, as_written(want), recipe, resolve_draft(catalog, recipe));
  recipe.comment = comment_on(layout);
  recipe.description = formatted("{} on {}", given.name, setting);
  return recipe.toml();
}

}  // namespace roux
