#include "roux/diff.hpp"

#include <algorithm>
#include <array>

#include "api/state.hpp"
#include "diff/render.hpp"
#include "estimate/estimate.hpp"

namespace roux {
namespace {

Side side_of(const Config& config) { return {config.state().view(), config.state().effective.get()}; }

Config as_compared(const Config& config, const DiffOptions& options) {
  return options.effective && !has_started(*config.state().resolved) ? config.effective() : config;
}

std::array<Config, 2> resolve_both(const Catalog& catalog, const DiffSide& before, const DiffSide& after,
                                   const DiffOptions& options) {
  const auto resolved = resolve_sides(*catalog.snapshot(), {before, after}, options);
  return {config_of(resolved[0]), config_of(resolved[1])};
}

}  // namespace

struct Diff::State {
  State(const std::array<Config, 2>& configs, const DiffOptions& options)
      : before(as_compared(configs[0], options)),
        after(as_compared(configs[1], options)),
        comparison(compare_configs(side_of(before), side_of(after), options)) {}

  Config before;
  Config after;
  Comparison comparison;
};

Diff::Diff(const Config& before, const Config& after, const DiffOptions& options)
    : state_(std::make_shared<State>(std::array{before, after}, options)) {}

Diff::Diff(const Catalog& catalog, const DiffSide& before, const DiffSide& after, const DiffOptions& options)
    : state_(std::make_shared<State>(resolve_both(catalog, before, after, options), options)) {}

const std::vector<Change>& Diff::changes() const { return state_->comparison.changes; }
const std::vector<Change>& Diff::params() const { return state_->comparison.params; }
bool Diff::differs() const { return !changes().empty() || std::ranges::any_of(params(), &Change::headline); }
Outlook Diff::outlook_before() const { return outlook_of(state_->before.state().started()); }
Outlook Diff::outlook_after() const { return outlook_of(state_->after.state().started()); }
std::vector<std::string> Diff::overrides() const { return hydra_overrides(state_->comparison); }

std::vector<Diagnostic> Diff::warnings() const {
  const auto of = [](const Config& side) {
    return Report{.diagnostics = layer_warnings(side.state().resolved->plan())};
  };
  return distinct_diagnostics(std::array{of(state_->before), of(state_->after)}, false);
}

std::string Diff::render(DiffFormat format) const {
  if (format == DiffFormat::overrides) return diff_as_arguments(state_->comparison);
  const Outlooks outlooks{outlook_before(), outlook_after()};
  if (format == DiffFormat::json) return diff_as_json(state_->comparison, outlooks);
  if (format == DiffFormat::markdown) return diff_as_markdown(state_->comparison, outlooks);
  return diff_as_text(state_->comparison, outlooks, format == DiffFormat::colored_text);
}

}  // namespace roux
