// From a name and a request to a resolved config.
#include <fmt/core.h>

#include "api/state.hpp"
#include "catalog/locate.hpp"
#include "catalog/request.hpp"
#include "check/check.hpp"

namespace roux {
namespace {

/// Bounds the memory of the plans that a snapshot keeps.
constexpr std::size_t most_steps_kept = 500'000;

void check_plan(const std::shared_ptr<Plan>& plan, Diagnostics& errors) {
  check_aliases(plan, errors);
  if (errors.empty()) check_labels(plan, errors);
}

void make_plan_by_shortcut(Plan& plan, std::span<const RequestedLayer> layers, Shortcuts* shortcuts) {
  const Plan* shortcut = shortcuts == nullptr ? nullptr : shortcuts->find(*plan.recipe);
  make_plan(plan, layers, shortcut);
  if (shortcut == nullptr || !has_layer_with_base(plan)) return;
  plan = {plan.roots, plan.owned, plan.recipe};
  make_plan(plan, layers);
}

/// Null, with the errors added, if there is no plan to be had. Errors in the request are found all the same.
template <class Locate>
std::shared_ptr<const Plan> build_plan(Plan given, Locate locate, const std::shared_ptr<Document>& request,
                                       bool tolerant, Shortcuts* shortcuts, Diagnostics& errors) {
  const auto plan = std::make_shared<Plan>(std::move(given));
  try {
    const Roots* own_roots = plan->roots.get();
    locate(*plan);
    if (plan->recipe->kind == FileKind::layer) {
      fail({&plan->recipe->source},
           fmt::format("`{}` is a layer, which needs a recipe to apply to", plan->recipe->name),
           fmt::format("name a recipe, and add --layer {}", plan->recipe->name));
    }
    if (!tolerant && !plan->recipe->mismatches.empty()) throw Error(plan->recipe->mismatches);
    std::vector<RequestedLayer> layers;
    for (const Link& link : request->links) {
      try {
        layers.push_back({&link, &locate_layer(*plan, *request, link)});
      } catch (const Error& error) {
        errors.add(error.diagnostics());
      }
    }
    if (!layers.empty()) plan->owned.push_back(request);
    make_plan_by_shortcut(*plan, layers, plan->roots.get() == own_roots ? shortcuts : nullptr);
    errors.add(plan->errors);
    if (layers.size() != request->links.size()) return nullptr;
    check_plan(plan, errors);
    return plan;
  } catch (const Error& error) {
    errors.add(error.diagnostics());
    return nullptr;
  }
}

std::shared_ptr<const Resolved> apply(std::shared_ptr<const Plan> plan, const Request& request,
                                      std::shared_ptr<Document> document, bool tolerant, Diagnostics& errors) {
  compile_request(request, plan.get(), *document, errors);
  if (!plan) errors.throw_if_any();
  tolerant = tolerant && plan->recipe->format == Document::Format::yaml;
  return resolve({.plan = std::move(plan), .request = std::move(document), .tolerant = tolerant}, errors);
}

}  // namespace

Catalog::Snapshot::Snapshot(std::shared_ptr<const Roots> given)
    : roots(std::move(given)), shortcuts_(roots, check_plan) {}

std::shared_ptr<const Resolved> Catalog::Snapshot::resolve(std::string_view recipe, const Request& request,
                                                           Mode mode) const {
  Diagnostics errors;
  auto document = start_request(request);
  const bool keepable = request.layers.empty() && !is_toml_path(recipe) && !is_yaml_path(recipe);
  std::shared_ptr<const Plan> plan;
  if (keepable) {
    const std::shared_lock lock(mutex_);
    if (const auto kept = plans_.find(recipe); kept != plans_.end()) plan = kept->second;
  }
  if (!plan) {
    plan = build_plan(
        {.roots = roots}, [&](Plan& made) { locate_recipe(made, recipe); }, document, mode == Mode::tolerant,
        request.history ? nullptr : &shortcuts_, errors);
    if (keepable && errors.empty() && plan->inherited == 0) {
      const std::unique_lock lock(mutex_);
      if (steps_kept_ + plan->steps.size() <= most_steps_kept && plans_.emplace(recipe, plan).second)
        steps_kept_ += plan->steps.size();
    }
  }
  return apply(std::move(plan), request, std::move(document), mode == Mode::tolerant, errors);
}

std::shared_ptr<const Resolved> Catalog::Snapshot::resolve(Plan plan, const Request& request, Mode mode) const {
  Diagnostics errors;
  auto document = start_request(request);
  if (!plan.roots) plan.roots = roots;
  auto built = build_plan(
      std::move(plan), [](Plan&) {}, document, mode == Mode::tolerant, request.history ? nullptr : &shortcuts_, errors);
  return apply(std::move(built), request, std::move(document), mode == Mode::tolerant, errors);
}

}  // namespace roux
