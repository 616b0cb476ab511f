#include "job/payload.hpp"

#include <algorithm>

#include "bridge/yaml.hpp"
#include "core/json.hpp"
#include "diff/compare.hpp"
#include "job/launcher_source.hpp"
#include "job/terms.hpp"
#include "job/variables.hpp"
#include "snapshot/snapshot.hpp"
#include "source/files.hpp"

namespace roux {
namespace {

/// Linux allows 128 KiB in one variable.
constexpr std::size_t piece_bytes = 64 * limits::kibibyte;

/// Adds the text as NAME_0, NAME_1 and so on, each of them valid UTF-8.
void add_pieces(Variables& payload, std::string_view name, std::string_view text) {
  for (std::size_t index = 0; !text.empty(); ++index) {
    std::size_t size = std::min(piece_bytes, text.size());
    while (size < text.size() && continues_code_point(text[size])) ++size;
    payload.emplace_back(formatted("{}{}_{}", payload_prefix, name, index), text.substr(0, size));
    text.remove_prefix(size);
  }
}

/// The nearest shipped recipe that the config descends from, which Bridge has under the same name.
std::shared_ptr<const Resolved> bridge_ancestor(const Resolved& resolved) {
  const Plan& plan = resolved.plan();
  // A base applies before the file that names it, so the nearest is the last.
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    if (step->document->kind != FileKind::recipe) continue;
    // By content, since a shipped file can also be reached by its path or through another root.
    for (const Document* shipped : plan.roots->list.back()->find(step->document->name)) {
      if (shipped->source.text == step->document->source.text)
        return Snapshot(plan.roots).resolve(Plan{.recipe = shipped}, {});
    }
  }
  fail(recipe_origin(resolved),
       formatted("Bridge's YAML cannot hold this model, so its runner has to start from one of Bridge's own recipes, "
                 "and `{}` descends from none",
                 plan.recipe->name),
       "make a shipped recipe its `base`; for a YAML file, `roux import FILE --base RECIPE` does that");
}

std::vector<std::string> runner_command(const Resolved& config, const Site::State& site, JobTerms& terms,
                                        bool dry_run) {
  const auto ancestor = bridge_ancestor(config);
  std::vector<std::string> command = {join_path(site.bridge_dir, terms.text("runner_script"))};
  for (const Value argument : terms.value("runner_arguments").as_list()) command.emplace_back(argument.as_text());
  if (dry_run) command.push_back(terms.text("runner_dry_run_option"));
  command.push_back(terms.text("runner_recipe_option"));
  command.push_back(formatted("{}{}", ancestor->plan().recipe->name, config.schema.function_suffix));
  for (std::string& argument : hydra_overrides(compare_configs({as_written(*ancestor)}, {as_written(config)}, {})))
    command.push_back(std::move(argument));
  return command;
}

}  // namespace

Variables make_payload(const Effective& config, const Site::State& site, const PayloadOptions& options) {
  JobTerms terms(config);
  Variables payload;
  Json plan;
  plan.begin_object()
      .field("gpus", Value::integer(options.gpus))
      .flag("dry_run", options.dry_run)
      .flag("ranks_from_slurm", options.ranks_from_slurm);
  const bool needs_runner = terms.value("needs_runner").as_bool();
  if (needs_runner) {
    plan.texts("runner", runner_command(config.resolved, site, terms, options.dry_run));
  } else {
    plan.field("container", config.schema.target);
    for (const std::string_view function : {"train_function", "dry_run_function"})
      plan.field(function, terms.value(function));
    plan.field("step_function", terms.value("step_function"))
        .field("step_mode", terms.value("step_mode"))
        .texts("droppable_keys", site.droppable_keys);
  }
  add_pieces(payload, "PLAN", plan.end().finish());
  payload.emplace_back(formatted("{}LAUNCHER", payload_prefix), launcher_source);
  if (!needs_runner) add_pieces(payload, "CONFIG", emit_bridge(as_written(config.resolved)));
  return payload;
}

}  // namespace roux
