#include "search/layouts.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <queue>
#include <set>

#include "check/check.hpp"
#include "search/influence.hpp"

namespace roux {
namespace {

/// A candidate with some of its choices made.
struct Branch {
  Candidate candidate;
  Branch* parent = nullptr;
  std::size_t first_step = 0;  ///< The step whose choice made it.
  std::size_t next_step = 0;
  double most_speed = HUGE_VAL;
  double least_memory = 0;
  std::vector<Value> distinction = {};
  /// Choices for `next_step` that are slower than those that have been taken.
  std::span<const Value> slower_choices = {};
  /// All steps are taken, and its figures are no bounds.
  bool is_layout = false;
  /// It breaks a rule that no later step can mend.
  bool is_dead = false;
  std::size_t number = 0;
};

struct IsBehind {
  /// Where any layout that fits will do, the leanest branch is the likeliest to have one.
  bool wants_any = false;

  bool operator()(const Branch* one, const Branch* other) const {
    if (wants_any && one->next_step != other->next_step) return one->next_step < other->next_step;
    if (wants_any && one->least_memory != other->least_memory) return one->least_memory > other->least_memory;
    return one->most_speed != other->most_speed ? one->most_speed < other->most_speed : one->number > other->number;
  }
};

/// The figures of a trial.
class Figures {
 public:
  explicit Figures(const Effective& effective) : evaluator_(effective.view(), &effective, workspace_) {}

  std::optional<double> operator()(Formula formula) {
    try {
      const Value value = formula ? evaluator_.evaluate(formula) : Value();
      return value.is_number() && std::isfinite(value.as_float()) ? std::optional(value.as_float()) : std::nullopt;
    } catch (const FormulaError&) {
      return std::nullopt;
    }
  }

 private:
  Arena arena_;
  Workspace workspace_{arena_};
  SchemaEvaluator evaluator_;
};

Formula term_named(const Schema& schema, std::string_view name) {
  const Term* term = schema.find_config_term(name);
  if (term == nullptr) throw FormulaError{formatted("the schema lacks the term `{}`", name)};
  return term->formula;
}

/// Adds the first broken rule that rests on no other. Such a rule names a size that no formula can work with.
std::vector<Diagnostic> with_root_cause(std::vector<Diagnostic> errors, const Effective& recipe) {
  const Verdict verdict = judge(recipe);
  for (std::size_t i = 0; i < verdict.outcomes.size(); ++i) {
    const Rule& rule = recipe.schema.rules[i];
    if (verdict.outcomes[i] != Verdict::Outcome::broken || !rule.after.empty() || rule.needs_value) continue;
    errors.push_back(describe_broken(recipe, rule));
    break;
  }
  return errors;
}

class Search {
 public:
  Search(const Trial& recipe, const LayoutQuery& query, SearchEffort& effort)
      : recipe_(recipe),
        schema_(recipe.resolved->schema),
        steps_(schema_.search.steps),
        query_(query),
        effort_(effort),
        candidates_(recipe, query.kept, effort.arena),
        memory_(term_named(schema_, "memory_share")),
        speed_(term_named(schema_, "tokens_per_s_per_gpu")),
        fitting_memory_(term_named(schema_, "fitting_share").root->value.as_float()),
        most_memory_(query.top == 0 ? fitting_memory_ : 1) {}

  FoundLayouts run() {
    walk();
    candidates_.look_at(candidates_.blank());
    const auto is_open = [&](const SearchStep& step) { return step.last_resort && candidates_.applies(step); };
    if (!found_.fits && !found_.is_hopeless && std::ranges::any_of(steps_, is_open)) {
      last_resort_ = true;
      walk();
    }
    std::ranges::stable_sort(best_, std::greater(), &Branch::most_speed);
    std::set<Value, ValueLess> seen;
    for (const Branch* layout : best_) {
      if (found_.best.size() < query_.top && seen.insert(Value::list(layout->distinction)).second)
        found_.best.push_back(answer(*layout));
    }
    if (chosen_ != nullptr) found_.chosen = answer(*chosen_);
    if (chosen_ == nullptr && leanest_ != nullptr && !found_.refused && query_.top > 0) {
      if (const Branch* layout = lean_layout_of(*leanest_)) found_.leanest = attempt(layout->candidate);
    }
    return std::move(found_);
  }

 private:
  void walk() {
    listed_.clear();
    queue_ = decltype(queue_)(IsBehind{query_.top == 0});
    Branch& root = branches_.emplace_back(Branch{candidates_.blank()});
    candidates_.look_at(root.candidate);
    advance(root);
    if (!last_resort_) require_estimate(root.candidate);
    queue_.push(&root);
    while (!queue_.empty() && (query_.exhaustive || listed_.size() < query_.top || !found_.fits)) {
      Branch& next = *queue_.top();
      queue_.pop();
      if (next.is_layout) {
        accept(next);
      } else if (query_.exhaustive || is_worth_opening(next)) {
        open(next);
      }
    }
  }

  void require_estimate(const Candidate& plain) {
    const auto trial = attempt(plain);
    const Effective& effective = trial ? trial->effective : recipe_.effective;
    Arena arena;
    Workspace workspace(arena);
    SchemaEvaluator evaluator(effective.view(), &effective, workspace);
    if (const Value obstacle = evaluator.evaluate(term_named(schema_, "fit_obstacle")); obstacle.is_text())
      fail(recipe_origin(*recipe_.resolved), formatted("there is no layout to search for: {}", obstacle.as_text()));
    constexpr std::size_t work_of_layer = 4;
    const auto stages = evaluator.evaluate(schema_.shape.stages).as_list();
    for (const Value stage : stages) work_of_trial_ += work_of_layer * stage.as_text().size();
    // Stages that the user keeps come back on every pipeline rank that the search adds.
    constexpr std::size_t typical_ranks = 16;
    work_of_trial_ += work_of_layer * typical_ranks * (stages.size() - 1);
  }

  bool is_worth_opening(const Branch& branch) const {
    for (const Branch* each = &branch; each != nullptr; each = each->parent) {
      if (each->is_dead) return false;
    }
    const bool may_be_listed = listed_.size() < query_.top && !listed_.contains(Value::list(branch.distinction));
    const bool may_be_chosen = !found_.fits && (chosen_ == nullptr || branch.least_memory < chosen_->least_memory);
    return may_be_listed || may_be_chosen;
  }

  void accept(const Branch& layout) {
    if (query_.exhaustive || (listed_.size() < query_.top && listed_.insert(Value::list(layout.distinction)).second))
      best_.push_back(&layout);
    const bool fits = layout.least_memory <= fitting_memory_;
    const bool is_better = chosen_ == nullptr || (found_.fits ? fits && layout.most_speed > chosen_->most_speed
                                                              : layout.least_memory < chosen_->least_memory);
    if (is_better) chosen_ = &layout;
    found_.fits = found_.fits || fits;
  }

  void open(Branch& branch) {
    candidates_.look_at(branch.candidate);
    const SearchStep& step = steps_[branch.next_step];
    const bool is_lazy = step.ever_slower && !query_.exhaustive;
    std::span<const Value> choices = branch.slower_choices.empty() ? candidates_.choices(step) : branch.slower_choices;
    while (!choices.empty()) {
      Branch* child = grow(branch, choices[0]);
      choices = choices.subspan(1);
      if (child == nullptr || !offer(*child) || !is_lazy) continue;
      if (choices.empty() || (child->is_layout && child->least_memory <= fitting_memory_)) break;
      branch.slower_choices = choices;
      branch.most_speed = child->most_speed;
      queue_.push(&branch);
      return;
    }
    // Its children need it only for `is_dead`.
    branch.candidate = {};
  }

  /// Queues it, unless it is too large.
  bool offer(Branch& branch) {
    if (branch.least_memory <= most_memory_ || (query_.exhaustive && !branch.is_layout)) {
      queue_.push(&branch);
      return true;
    }
    if (leanest_ == nullptr || branch.least_memory < leanest_->least_memory) {
      leanest_ = &branch;
    } else {
      branch.candidate = {};
    }
    return false;
  }

  /// Null if the choice leads nowhere.
  Branch* grow(Branch& parent, Value choice) {
    const SearchStep& step = steps_[parent.next_step];
    Branch child{parent.candidate,    &parent,           parent.next_step, parent.next_step + 1, parent.most_speed,
                 parent.least_memory, parent.distinction};
    child.number = branches_.size();
    if (step.distinct) child.distinction.push_back(choice);
    charge(1);
    candidates_.look_at(child.candidate);
    candidates_.take(step, choice, child.candidate);
    const SearchStep* bounding = advance(child, &step);
    if (child.next_step == steps_.size()) return settle(child) ? &branches_.emplace_back(std::move(child)) : nullptr;
    if (bounding != nullptr && !query_.exhaustive) bound(child, *bounding);
    return &branches_.emplace_back(std::move(child));
  }

  /// Takes the steps up to the next choice. Gives the last of them, `taken` included, that has bounds.
  const SearchStep* advance(Branch& branch, const SearchStep* taken = nullptr) {
    const auto has_bounds = [](const SearchStep* step) {
      return step != nullptr && (step->least_memory || step->most_speed);
    };
    const SearchStep* bounding = has_bounds(taken) ? taken : nullptr;
    for (; branch.next_step < steps_.size(); ++branch.next_step) {
      const SearchStep& step = steps_[branch.next_step];
      if ((step.last_resort && !last_resort_) || !candidates_.applies(step)) continue;
      if (step.choice.name) break;
      candidates_.take(step, {}, branch.candidate);
      if (has_bounds(&step)) bounding = &step;
    }
    return bounding;
  }

  /// Where a bound cannot be worked out, the parent's stands.
  void bound(Branch& branch, const SearchStep& step) {
    const auto trial = attempt(branch.candidate);
    if (!trial) return;
    Figures figures(trial->effective);
    branch.least_memory = std::max(branch.least_memory, figures(step.least_memory).value_or(0));
    if (branch.least_memory <= most_memory_ && query_.top > 0)
      branch.most_speed = std::min(branch.most_speed, figures(step.most_speed).value_or(HUGE_VAL));
  }

  /// Makes a layout of it, with the remedies that the rules call for. One that is too large is not judged.
  bool settle(Branch& layout) {
    layout.is_layout = true;
    for (std::size_t round = 0; round <= schema_.search.remedies.size(); ++round) {
      std::shared_ptr<const Trial> trial = attempt(layout.candidate);
      if (!trial) return false;
      Figures figures(trial->effective);
      const auto memory = figures(memory_);
      layout.least_memory = memory.value_or(HUGE_VAL);
      if (memory && *memory > most_memory_) return true;
      const std::vector<const Rule*> broken = broken_rules(trial->effective);
      if (!broken.empty() && take_remedies(broken, layout.candidate)) continue;
      if (!broken.empty() || has_other_faults(trial->effective)) {
        refuse(layout, std::move(trial), broken);
        return false;
      }
      layout.most_speed = figures(speed_).value_or(0);
      return memory && layout.most_speed > 0;
    }
    return false;
  }

  /// A value that only the user can give is no fault of a layout.
  std::vector<const Rule*> broken_rules(const Effective& effective) const {
    const Verdict verdict = judge(effective);
    std::vector<const Rule*> broken;
    for (std::size_t i = 0; verdict.broken_count > 0 && i < schema_.rules.size(); ++i) {
      if (verdict.outcomes[i] == Verdict::Outcome::broken && !schema_.rules[i].needs_value)
        broken.push_back(&schema_.rules[i]);
    }
    if (broken.empty() && !verdict.failures.empty()) broken.push_back(verdict.failures[0].first);
    return broken;
  }

  static bool has_other_faults(const Effective& effective) { return !other_faults(effective).empty(); }

  /// For each rule, the first remedy that changes something.
  bool take_remedies(const std::vector<const Rule*>& broken, Candidate& candidate) {
    candidates_.look_at(candidate);
    std::set<const SearchStep*> taken;
    const auto is_mended = [&](const Rule* rule) {
      return std::ranges::any_of(schema_.search.remedies, [&](const SearchStep& remedy) {
        if (!Candidates::mends(remedy, *rule)) return false;
        return taken.contains(&remedy) ||
               (candidates_.applies(remedy) && candidates_.take(remedy, {}, candidate) && taken.insert(&remedy).second);
      });
    };
    return std::ranges::count_if(broken, is_mended) > 0;
  }

  /// Also gives up the branches that are sure to break the same rule.
  void refuse(Branch& layout, std::shared_ptr<const Trial> trial, const std::vector<const Rule*>& broken) {
    if (!influence_) influence_.emplace(*recipe_.resolved, candidates_.last_writers());
    std::size_t earliest = steps_.size();
    const Rule* decisive = broken.empty() ? nullptr : broken[0];
    for (const Rule* rule : broken) {
      const std::size_t last = influence_->on_outcome(trial->effective, *rule);
      if (last < earliest) std::tie(earliest, decisive) = std::pair(last, rule);
    }
    Branch* doomed = &layout;
    while (doomed->parent != nullptr && doomed->first_step >= earliest) doomed = doomed->parent;
    doomed->is_dead = true;
    if (found_.refused && (earliest > 0 || found_.is_hopeless)) return;
    found_.refused = std::move(trial);
    found_.refusing_rule = decisive;
    found_.is_hopeless = earliest == 0;
  }

  /// The nearest branches below this one that have a bound on memory, leanest first.
  std::vector<Branch*> bounded_below(Branch& top) {
    top.least_memory = 0;
    std::vector<Branch*> bounded;
    for (std::vector<Branch*> open = {&top}; !open.empty();) {
      Branch& branch = *open.back();
      open.pop_back();
      candidates_.look_at(branch.candidate);
      for (const Value choice : candidates_.choices(steps_[branch.next_step])) {
        if (Branch* child = grow(branch, choice))
          (child->least_memory > 0 || child->is_layout ? bounded : open).push_back(child);
      }
    }
    std::ranges::stable_sort(bounded, {}, &Branch::least_memory);
    return bounded;
  }

  /// Greedily, so it may not be the very leanest.
  const Branch* lean_layout_of(Branch& branch) {
    if (branch.is_layout) return &branch;
    for (Branch* next : bounded_below(branch)) {
      if (const Branch* layout = lean_layout_of(*next)) return layout;
    }
    return nullptr;
  }

  FoundLayout answer(const Branch& layout) {
    return {candidates_.attempt(layout.candidate), candidates_.departures(layout.candidate), layout.most_speed,
            layout.least_memory};
  }

  std::unique_ptr<const Trial> attempt(const Candidate& candidate) {
    ++effort_.tried;
    charge(work_of_trial_);
    return candidates_.attempt(candidate);
  }

  void charge(std::size_t work) {
    constexpr std::size_t work_of_branch = 200;
    effort_.work += work + work_of_branch;
    if (effort_.work <= limits::search_work) return;
    fail(recipe_origin(*recipe_.resolved),
         formatted("the search has reached its limit of work, after {} candidates", effort_.tried),
         "narrow it with --keep or --set");
  }

  const Trial& recipe_;
  const Schema& schema_;
  std::span<const SearchStep> steps_;
  const LayoutQuery& query_;
  SearchEffort& effort_;
  Candidates candidates_;
  std::optional<Influence> influence_;
  Formula memory_;
  Formula speed_;
  double fitting_memory_;
  double most_memory_;
  std::size_t work_of_trial_ = work_of_trial(*recipe_.resolved);
  bool last_resort_ = false;

  std::deque<Branch> branches_;
  std::priority_queue<Branch*, std::vector<Branch*>, IsBehind> queue_;
  std::set<Value, ValueLess> listed_;
  std::vector<const Branch*> best_;
  const Branch* chosen_ = nullptr;
  Branch* leanest_ = nullptr;
  FoundLayouts found_;
};

}  // namespace

std::vector<Diagnostic> other_faults(const Effective& effective) {
  std::vector<Diagnostic> faults = effective.resolved.refusals;
  report_ignored_overrides(effective, faults);
  std::erase_if(faults, [&](const Diagnostic& each) {
    return each.severity != Severity::error || effective.resolved.waivers().contains(each.rule);
  });
  return faults;
}

FoundLayouts find_layouts(const Trial& recipe, const LayoutQuery& query, SearchEffort& effort) {
  try {
    return or_fail(recipe.effective, "the search", [&] { return Search(recipe, query, effort).run(); });
  } catch (const Error& error) {
    throw Error(with_root_cause(error.diagnostics(), recipe.effective));
  }
}

}  // namespace roux
