#include "roux/diff.hpp"

#include <algorithm>
#include <array>

#include "api/state.hpp"
#include "diff/render.hpp"
#include "estimate/estimate.hpp"
#include "snapshot/snapshot.hpp"

namespace roux {
namespace {

Side side_of(const Config& config) { return {config.state().view(), config.state().effective.get()}; }

Config as_compared(const Config& config, const DiffOptions& options) {
  return options.effective && !has_started(*config.state().resolved) ? config.effective() : config;
}

std::array<Config, 2> resolve_both(const Catalog& catalog, std::array<DiffSide, 2> sides, const DiffOptions& options) {
  const auto snapshot = catalog.snapshot();
  const auto resolve = [&](const DiffSide& side) {
    return snapshot->resolve(side.recipe, side.request, Snapshot::Mode::tolerant);
  };
  Diagnostics errors;
  std::array<std::shared_ptr<const Resolved>, 2> resolved;
  for (std::size_t i = 0; i < 2; ++i) {
    try {
      resolved.at(i) = resolve(sides.at(i));
    } catch (const Error& error) {
      errors.add(error.diagnostics());
    }
  }
  errors.throw_if_any();
  // Start-up needs a GPU count, which a YAML file lacks; it is then taken to be the other side's.
  for (std::size_t i = 0; options.effective && i < 2; ++i) {
    const Schema& schema = resolved.at(i)->schema;
    const Value count = resolved.at(1 - i)->values[resolved.at(1 - i)->schema.gpu_count];
    if (resolved.at(i)->values[schema.gpu_count].is_set() || !count.is_set() || has_started(*resolved.at(i))) continue;
    sides.at(i).request.params.push_back({std::string(schema.keys[schema.gpu_count].name), {}, count});
    resolved.at(i) = resolve(sides.at(i));
  }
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

DiffFormat diff_format_named(std::string_view name) {
  if (name == "text") return DiffFormat::text;
  if (name == "json") return DiffFormat::json;
  if (name == "markdown") return DiffFormat::markdown;
  if (name == "overrides") return DiffFormat::overrides;
  throw Error(formatted("unknown format `{}`; the formats are text, json, markdown and overrides", shorten(name)));
}

Diff::Diff(const Config& before, const Config& after, const DiffOptions& options)
    : state_(std::make_shared<State>(std::array{before, after}, options)) {}

Diff::Diff(const Catalog& catalog, const DiffSide& before, const DiffSide& after, const DiffOptions& options)
    : state_(std::make_shared<State>(resolve_both(catalog, {before, after}, options), options)) {}

const std::vector<Change>& Diff::changes() const { return state_->comparison.changes; }
const std::vector<Change>& Diff::params() const { return state_->comparison.params; }
bool Diff::differs() const { return !changes().empty() || std::ranges::any_of(params(), &Change::headline); }
Outlook Diff::outlook_before() const { return outlook_of(state_->before.state().started()); }
Outlook Diff::outlook_after() const { return outlook_of(state_->after.state().started()); }
std::vector<std::string> Diff::overrides() const { return hydra_overrides(state_->comparison); }

std::string Diff::render(DiffFormat format) const {
  if (format != DiffFormat::overrides) {
    const Outlooks outlooks{outlook_before(), outlook_after()};
    if (format == DiffFormat::json) return diff_as_json(state_->comparison, outlooks);
    if (format == DiffFormat::markdown) return diff_as_markdown(state_->comparison, outlooks);
    return diff_as_text(state_->comparison, outlooks, format == DiffFormat::colored_text);
  }
  std::vector<std::string> words = overrides();
  std::ranges::transform(words, words.begin(), shell_word);
  return words.empty() ? "" : join(words, " ") + '\n';
}

}  // namespace roux
