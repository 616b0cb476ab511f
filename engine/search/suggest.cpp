// Finds the nearest values that pass a rule, by resolving the recipe with each.

#include <algorithm>
#include <cmath>

#include "catalog/request.hpp"
#include "core/json.hpp"
#include "schema/types.hpp"
#include "search/suggest.hpp"
#include "search/trial.hpp"

namespace roux {
namespace {

constexpr std::size_t most_keys = 3;
constexpr std::size_t most_values = 2;
/// Each trial resolves all the recipe's writes again; this bounds their total for one rule.
constexpr std::size_t most_work = 400'000;

void add_integers_near(std::int64_t value, std::vector<Value>& found) {
  constexpr std::int64_t reach = 8;
  constexpr std::int64_t largest = std::int64_t{1} << 40U;
  if (value > largest || value < -largest) return;
  for (std::int64_t near = std::max<std::int64_t>(value - reach, 0); near <= value + reach; ++near)
    found.push_back(Value::integer(near));
  for (std::int64_t power = 1; power <= 8 * std::max(value, reach); power *= 2) found.push_back(Value::integer(power));
}

std::vector<Value> candidates_by_type(View view, const Target& target, Value now, Arena& arena) {
  const Schema& schema = view.schema();
  std::vector<Value> found;
  if (now.kind() == Kind::integer) add_integers_near(now.as_int(), found);
  if (type_of(schema, target).has(Type::boolean)) found.push_back(Value::boolean(!truthy(now)));
  for (std::size_t left_out = 0; now.is_list() && now.as_list().size() <= 16 && left_out < now.as_list().size();
       ++left_out) {
    std::vector<Value> items(now.as_list().begin(), now.as_list().end());
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(left_out));
    found.push_back(make_list(arena, items));
  }
  if (const Section* section = schema.section_of(target.slot);
      section != nullptr && section->slot != target.slot && target.path.empty()) {
    if (const Class* of = view.class_of(*section)) found.push_back(section->default_of(*of, target.slot));
    found.insert(found.end(), schema.keys[target.slot].choices.begin(), schema.keys[target.slot].choices.end());
  }
  found.push_back(Value::null());
  return found;
}

/// Whether to offer a GPU count as --gpus. A request that gives it as a param, as one for a YAML file does, keeps to
/// that.
bool counts_by_gpus_option(const Resolved& resolved) {
  const std::vector<Write>& asked = resolved.inputs.request->writes;
  if (std::ranges::find(asked, Action::scale, &Write::action) != asked.end()) return true;
  return !resolved.plan().recipe->is_yaml() && std::ranges::none_of(asked, [&](const Write& write) {
    return write.target.slot == resolved.schema.gpu_count;
  });
}

class Search {
 public:
  Search(const Effective& effective, const Verdict& verdict, const Rule& rule)
      : schema_(effective.schema),
        effective_(effective),
        resolved_(effective.resolved),
        verdict_(verdict),
        index_(static_cast<std::size_t>(&rule - schema_.rules.data())) {}

  struct Found {
    Target target;
    std::vector<Value> values;
    bool clean = false;  ///< Whether they break nothing else.
    /// Nearer than one of the values, and enough for this rule, but not for all others.
    Value nearer = {};
  };

  Found search(const Fix& fix) {
    Found found{target_of(schema_, fix.name, arena_), {}};
    const Value now = or_null(as_written(resolved_).get(found.target));
    if (resolved_.is_secret(resolved_.slot_of(found.target))) return found;
    for (const Value value : candidates(fix, found.target, now)) {
      // For a number, the nearest on each side.
      const auto same_side = [&](Value other) {
        return value.is_number() && other.is_number() && now.is_number() &&
               (compare(value, now) < 0) == (compare(other, now) < 0);
      };
      const bool has_room = found.values.size() < most_values && std::ranges::none_of(found.values, same_side);
      if (found.clean && !has_room) continue;
      const Result trial = attempt(found.target, value);
      if (trial == Result::clean && !found.clean) {
        found = {found.target, {value}, true, found.values.empty() ? Value() : found.values[0]};
      } else if (found.clean && trial == Result::passes && found.nearer.is_absent()) {
        found.nearer = value;
      } else if (has_room && trial == (found.clean ? Result::clean : Result::passes)) {
        found.values.push_back(value);
      }
    }
    return found;
  }

  /// Whether `--layer NAME` would mend the rule, and break no other.
  bool is_mended_by(std::string_view name) {
    const Document* layer = resolved_.plan().roots->find(name, 0, {});
    if (layer == nullptr || layer->kind != FileKind::layer || !layer->links.empty() || layer->when ||
        !layer->errors.empty())
      return false;
    // A trial comes after the request's own writes, and a layer before them.
    const auto is_asked = [&](const Write& write) {
      return std::ranges::any_of(resolved_.inputs.request->writes,
                                 [&](const Write& asked) { return asked.target.slot == write.target.slot; });
    };
    return std::ranges::none_of(layer->writes, is_asked) && attempt(layer->writes, no_slot) == Result::clean;
  }

 private:
  enum class Result : std::uint8_t { fails, passes, clean };

  std::vector<Value> candidates(const Fix& fix, const Target& target, Value now) {
    std::vector<Value> given =
        fix.candidates ? listed(fix.candidates) : candidates_by_type(as_written(resolved_), target, now, arena_);
    std::vector<Value> kept;
    for (const Value value : given) {
      if (value.is_absent() || value == now || std::ranges::find(kept, value) != kept.end() ||
          misfit(schema_, target, value))
        continue;
      if (target.slot != schema_.gpu_count || value.as_int() > 0) kept.push_back(value);
    }
    const auto distance = [&](Value value) {
      return value.is_number() && now.is_number() ? std::abs(value.as_float() - now.as_float()) : HUGE_VAL;
    };
    std::ranges::stable_sort(kept, {}, distance);
    return kept;
  }

  std::vector<Value> listed(Formula formula) {
    try {
      const auto items =
          items_of(SchemaEvaluator(effective_.view(), &effective_, workspace_).evaluate(formula), workspace_);
      return {items.begin(), items.begin() + std::min<std::ptrdiff_t>(std::ssize(items), 1000)};
    } catch (const Unknown&) {
      return {};
    } catch (const FormulaError&) {
      return {};
    }
  }

  Result attempt(const Target& target, Value value) {
    std::vector<Write> writes = {write_of(resolved_, target, value)};
    if (target.slot == schema_.gpu_count && counts_by_gpus_option(resolved_))
      writes.emplace_back(write_of(resolved_, {.slot = schema_.scaled}, value)).action = Action::scale;
    return attempt(std::move(writes), target.slot);
  }

  Result attempt(std::vector<Write> writes, Slot slot) {
    work_ += work_of_trial(resolved_);
    const auto tried = work_ > most_work ? nullptr : try_change(effective_, std::move(writes));
    return tried ? outcome(tried->effective, slot) : Result::fails;
  }

  Result outcome(const Effective& tried, Slot slot) const {
    using Outcome = Verdict::Outcome;
    Arena arena;
    if (const Formula aim = schema_.rules[index_].aim; aim && !truthy(try_formula(tried.view(), aim, arena)))
      return Result::fails;
    const Verdict verdict = judge(tried);
    bool ignored = false;
    for_each_overwrite(tried,
                       [&](const StartupChange& change) { ignored = ignored || change.assignment->slot == slot; });
    if (verdict.outcomes[index_] != Outcome::passed || ignored ||
        tried.resolved.refusals.size() > resolved_.refusals.size())
      return Result::fails;
    for (std::size_t i = 0; i < verdict.outcomes.size(); ++i) {
      if (verdict.outcomes[i] >= Outcome::broken && verdict.outcomes[i] != Outcome::echo &&
          verdict_.outcomes[i] != Outcome::broken)
        return Result::passes;
    }
    return Result::clean;
  }

  const Schema& schema_;
  const Effective& effective_;
  const Resolved& resolved_;
  const Verdict& verdict_;
  std::size_t index_;
  Arena arena_;
  Workspace workspace_{arena_};
  std::size_t work_ = 0;
};

/// Whether the rule's fixes include a size or a layout that the search chooses.
bool is_about_layout(const Schema& schema, const Rule& rule) {
  return std::ranges::any_of(rule.fixes, [&](const Fix& fix) {
    if (fix.name.root->op != Op::slot) return false;
    const Key& key = schema.keys[fix.name.root->id];
    const auto chooses_it = [&](const SearchStep& step) { return step.choice.name.text == key.name; };
    return key.is(Key::layout) || (key.is(Key::headline) && std::ranges::any_of(schema.search.steps, chooses_it));
  });
}

void add_suggestions(const Effective& effective, const Verdict& verdict, const Rule& rule, Diagnostic& error) {
  const Schema& schema = effective.schema;
  Search search(effective, verdict, rule);
  std::vector<Search::Found> all;
  for (const Fix& fix : rule.fixes) {
    if (static_cast<std::size_t>(std::ranges::count(all, true, &Search::Found::clean)) == most_keys) break;
    if (Search::Found found = search.search(fix); !found.values.empty()) all.push_back(std::move(found));
  }
  const auto layer =
      std::ranges::find_if(rule.layers, [&](std::string_view name) { return search.is_mended_by(name); });
  if (layer != rule.layers.end()) {
    error.suggestions.push_back({"layers", Value::text(*layer).json(), formatted("--layer={}", *layer)});
    error.help.push_back(formatted("the layer {} would work", *layer));
  }
  if (layer != rule.layers.end() || std::ranges::any_of(all, &Search::Found::clean))
    std::erase_if(all, [](const Search::Found& found) { return !found.clean; });
  all.resize(std::min(all.size(), most_keys));
  const bool scales = counts_by_gpus_option(effective.resolved);
  for (const auto& [target, values, clean, nearer] : all) {
    const std::string name = name_of(schema, target);
    std::vector<std::string> shown;
    for (const Value value : values) {
      shown.push_back(show(value));
      error.suggestions.push_back(
          {name, value.json(),
           scales && target.slot == schema.gpu_count ? "--gpus=" + value.json() : as_argument(schema, target, value)});
    }
    error.help.push_back(formatted("{} = {} would {}", name, list_in_words(shown, "or"),
                                   clean ? "work" : "pass this rule, but not all others"));
    if (nearer.is_number()) error.help.back() += formatted("; {} passes this rule, but breaks another", show(nearer));
  }
  Arena arena;
  if (!rule.on_resume && is_about_layout(schema, rule) && truthy(term_value(effective.view(), "fit_may_help", arena)))
    error.help.emplace_back("`roux fit` searches for the layouts that work on these GPUs");
}

}  // namespace

Report check_and_suggest(const Effective& effective, const CheckOptions& options) {
  return check(effective, options.lints, options.suggestions ? add_suggestions : nullptr);
}

}  // namespace roux
