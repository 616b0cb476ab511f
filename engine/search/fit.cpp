// What stays, on how many GPUs to search, and what to say if no layout is found.

#include "search/fit.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "catalog/request.hpp"
#include "check/check.hpp"
#include "estimate/estimate.hpp"
#include "estimate/render.hpp"
#include "resolve/tables.hpp"

namespace roux {
namespace {

constexpr std::string_view no_layout = "no_layout";
/// Another batch is worth a word if it is this much faster.
constexpr double worthwhile_gain = 1.05;

std::string text_of(const Effective& effective, std::string_view term) {
  Arena arena;
  const Value value = term_value(effective.view(), term, arena);
  return value.is_text() ? std::string(value.as_text()) : "?";
}

class Fitter {
 public:
  Fitter(Fitted& into, const FitOptions& options)
      : out_(into), given_(*into.given), schema_(given_.schema), options_(options) {}

  void fit() {
    if (options_.top == 0) throw Error("a search gives at least one layout");
    find_kept();
    const std::optional<std::int64_t> fewest = options_.fewest_gpus ? fewest_gpus(0) : std::nullopt;
    out_.recipe = std::make_unique<Trial>(out_.started, fewest ? on_gpus(*fewest) : std::vector<Write>());
    out_.found = find_layouts(*out_.recipe, {kept_, options_.top, options_.exhaustive}, out_.effort);
    if (options_.fewest_gpus && !fewest && out_.found.chosen) {
      out_.found = {.leanest = out_.found.chosen->trial};
    }
    if (out_.found.chosen) return note_better_batch();
    explain_miss();
  }

 private:
  void find_kept() {
    Arena& arena = out_.effort.arena;
    for (const std::string& name : options_.keep) kept_.push_back(find_target(given_, arena.text(name), arena));
    for (const Entry& entry : given_.entries) {
      const bool is_typed = entry.step == given_.request_step();
      // What a requested layer derives is meant to follow the layout.
      const bool is_layered =
          entry.step >= given_.plan().request_begin && given_.took_effect(entry) && !entry.write->formula;
      // Replacing a section says nothing of the keys that are not written.
      if ((is_typed || is_layered) && !is_section(schema_, entry.write->target)) kept_.push_back(entry.write->target);
    }
  }

  std::int64_t whole_term(std::string_view name) const {
    Arena arena;
    const Value value = term_value(out_.started.view(), name, arena);
    return value.kind() == Kind::integer ? value.as_int() : 0;
  }

  /// With the batch as it is.
  std::vector<Write> on_gpus(std::int64_t gpus) const {
    std::vector<Write> writes = {write_of(given_, {.slot = schema_.gpu_count}, Value::integer(gpus))};
    const auto moved = try_change(out_.started, writes);
    for (Slot slot = 0; moved && slot < schema_.config_end; ++slot) {
      if (schema_.keys[slot].is(Key::workload) && !identical(moved->resolved->values[slot], given_.values[slot]))
        writes.push_back(write_of(given_, {.slot = slot}, or_null(given_.values[slot])));
    }
    return writes;
  }

  std::optional<FoundLayouts> search_with(std::vector<Write> writes, std::size_t top) {
    const auto recipe = try_change(out_.started, std::move(writes));
    return recipe ? std::optional(find_layouts(*recipe, {kept_, top}, out_.effort)) : std::nullopt;
  }

  /// More GPUs do not always help, since the batch and the layers must divide. So doubling only finds a ceiling.
  std::optional<std::int64_t> fewest_gpus(std::int64_t above) {
    above = std::max(above, whole_term("too_few_gpus"));
    const std::int64_t node = std::clamp<std::int64_t>(whole_term("node_gpus"), 1, limits::searched_gpus);
    std::set<std::int64_t> ceilings;
    for (std::int64_t start :
         {node, std::lcm(node, std::clamp<std::int64_t>(whole_term("model_gpus"), 1, limits::searched_gpus)),
          own_gpus() % node == 0 ? own_gpus() : node}) {
      for (; start > 0 && start <= limits::searched_gpus; start *= 2) ceilings.insert(start);
    }
    bool is_hopeless = false;
    const auto suffices = [&](std::int64_t gpus) {
      const auto found = gpus > above && !is_hopeless ? search_with(on_gpus(gpus), 0) : std::nullopt;
      is_hopeless = is_hopeless || (found && found->is_hopeless && !reads_gpus(*found));
      return found && found->fits;
    };
    const auto ceiling = std::ranges::find_if(ceilings, suffices);
    if (ceiling == ceilings.end()) return std::nullopt;
    for (std::int64_t gpus = node; gpus < *ceiling; gpus += node) {
      if (!ceilings.contains(gpus) && suffices(gpus)) return gpus;
    }
    return *ceiling;
  }

  bool reads_gpus(const FoundLayouts& found) const {
    return std::ranges::any_of(found.refusing_rule->fixes,
                               [&](const Fix& fix) { return fix.name.text == schema_.keys[schema_.gpu_count].name; });
  }

  std::int64_t own_gpus() const {
    return given_.values[schema_.gpu_count].is_set() ? given_.values[schema_.gpu_count].as_int() : 0;
  }

  /// The nearest global batch that divides among these GPUs and has a layout, with that layout's speed.
  std::optional<std::pair<Value, double>> nearest_batch() {
    if (options_.fewest_gpus) return std::nullopt;
    const Value batches = term_value(out_.started.view(), "dividing_batches", out_.effort.arena);
    for (const Value batch : items_if_list(batches)) {
      const auto found = search_with({write_of(given_, {.slot = schema_.scaled}, batch)}, 1);
      if (found && found->chosen) return std::pair(batch, found->chosen->speed);
    }
    return std::nullopt;
  }

  void suggest(Diagnostic& diagnostic, Slot slot, Value value) const {
    const Target target{.slot = slot};
    diagnostic.suggestions.push_back({name_of(schema_, target), value.json(), as_argument(schema_, target, value)});
  }

  void note_better_batch() {
    const auto batch = nearest_batch();
    if (!batch || batch->second < worthwhile_gain * out_.found.chosen->speed) return;
    Diagnostic note = diagnostic_at(
        given_, given_.winner(schema_.scaled), "batch_limits_layouts",
        formatted("the global batch divides badly among {} GPUs; one of {} would be {} faster", own_gpus(),
                  batch->first.json(), percent(batch->second / out_.found.chosen->speed - 1)));
    note.severity = Severity::note;
    note.chain.clear();
    suggest(note, schema_.scaled, batch->first);
    out_.diagnostics.push_back(std::move(note));
  }

  void explain_miss() {
    const FoundLayouts& found = out_.found;
    const std::string gpus = options_.fewest_gpus ? formatted("up to {} GPUs", with_commas(limits::searched_gpus))
                                                  : counted(static_cast<std::size_t>(own_gpus()), "GPU");
    Diagnostic error = diagnostic_at(given_, nullptr, no_layout, formatted("no layout works on {}: ", gpus));
    if (found.refused) {
      error.message += found.is_hopeless ? "the recipe breaks a rule that no layout can mend"
                                         : "those that fit in memory break a rule";
    } else if (found.leanest) {
      error.message +=
          formatted("with the leanest that was found, {}", text_of(found.leanest->effective, "overflow_text"));
      error.notes.push_back({{}, "that is " + text_of(found.leanest->effective, "estimate_setting")});
    } else {
      error.message += text_of(out_.started, "indivisible_text");
    }
    try {
      if (!found.is_hopeless || reads_gpus(found)) add_ways_out(error);
    } catch (const Error&) {
      error.help.emplace_back("the search for a number of GPUs that would do has met its limit");
    }
    out_.diagnostics.push_back(std::move(error));
    if (!found.refused) return;
    const Effective& refused = found.refused->effective;
    out_.diagnostics.push_back(found.refusing_rule != nullptr ? describe_broken(refused, *found.refusing_rule)
                                                              : other_faults(refused).at(0));
  }

  void add_ways_out(Diagnostic& error) {
    if (const auto batch = nearest_batch()) {
      error.help.push_back(formatted("a global batch of {} divides, and would work", batch->first.json()));
      suggest(error, schema_.scaled, batch->first);
    }
    if (options_.fewest_gpus) return;
    if (const auto gpus = fewest_gpus(own_gpus())) {
      error.help.push_back(formatted("{} GPUs would do, with the same global batch", *gpus));
      suggest(error, schema_.gpu_count, Value::integer(*gpus));
    } else {
      error.help.push_back(formatted("more GPUs would not help, up to {}", with_commas(limits::searched_gpus)));
    }
  }

  Fitted& out_;
  const Resolved& given_;
  const Schema& schema_;
  const FitOptions& options_;
  std::vector<Target> kept_;
};

}  // namespace

std::shared_ptr<const Fitted> fit_recipe(std::shared_ptr<const Resolved> recipe, const FitOptions& options) {
  auto fitted = std::make_shared<Fitted>(std::move(recipe));
  Fitter(*fitted, options).fit();
  return fitted;
}

std::string describe_setting(const Effective& effective) { return text_of(effective, "fit_setting"); }

Layout describe_layout(const FoundLayout& found, Config config) {
  const Effective& effective = found.trial->effective;
  Layout layout{std::move(config), estimate_of(effective)};
  for (const Write& write : found.trial->writes) {
    if (write.target.slot != effective.schema.gpu_count)
      layout.set.emplace_back(name_of(effective.schema, write.target), write.value);
  }
  std::ranges::sort(layout.set, {}, &std::pair<std::string, Value>::first);
  for (const SearchStep* step : found.steps) {
    if (!step->doc.empty() && std::ranges::find(layout.changes, step->doc) == layout.changes.end())
      layout.changes.emplace_back(step->doc);
  }
  Arena arena;
  for (const Value size : term_value(effective.view(), "fit_columns", arena).as_list())
    layout.sizes.emplace_back(size.as_list()[0].as_text(), size.as_list()[1].as_text());
  return layout;
}

}  // namespace roux
