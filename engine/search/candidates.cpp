#include "search/candidates.hpp"

#include <algorithm>

#include "check/check.hpp"
#include "schema/types.hpp"

namespace roux {

Candidates::Candidates(const Trial& recipe, std::span<const Target> kept, Arena& arena)
    : recipe_(recipe),
      resolved_(*recipe.resolved),
      schema_(resolved_.schema),
      kept_(kept),
      arena_(arena),
      pins_(recipe.writes) {
  for (const auto steps : {schema_.search.steps, schema_.search.remedies}) {
    for (const SearchStep& step : steps) {
      if (step.choice.name) add_place(step.choice.name);
      for (const Move& move : step.moves) add_place(move.name);
    }
  }
  find_experiment();
}

bool Candidates::is_kept(const Target& target) const {
  return std::ranges::any_of(kept_, [&](const Target& kept) {
    return (identity_of(schema_, kept) == identity_of(schema_, target) && overlap(kept.path, target.path)) ||
           (kept.slot != no_slot && kept.slot == section_slot_of(schema_, target));
  });
}

void Candidates::add_place(Formula name) {
  const Target target = target_of(schema_, name, arena_);
  const auto known = std::ranges::find_if(targets_, [&](const Place& place) {
    return identity_of(schema_, place.target) == identity_of(schema_, target) &&
           std::ranges::equal(place.target.path, target.path);
  });
  places_.emplace(name.root, known - targets_.begin());
  if (known != targets_.end()) return;
  Place& place = targets_.emplace_back(Place{target});
  if (target.slot != no_slot && target.slot >= schema_.params_end) return;
  const View view = as_written(resolved_);
  place.own = or_null(view.get(target));
  place.is_kept = is_kept(target);
  // A write must not create a section or an object, which would bring defaults of its own.
  if (const Section* section = schema_.section_of(target.slot)) {
    const Class* of = view.class_of(*section);
    place.is_writable = of != nullptr && section->placement(*of, target.slot) != Placement::lacking;
  }
  if (!target.path.empty() && !view.values[target.slot].is_table()) place.is_writable = false;
  const Slot slot = resolved_.slot_of(target);
  place.follows = slot != no_slot && std::ranges::any_of(resolved_.history(slot), [&](const Entry* entry) {
                    return entry->write->formula || (entry->step < resolved_.request_step() &&
                                                     resolved_.plan().steps[entry->step].is_conditional());
                  });
}

void Candidates::find_experiment() {
  std::vector<bool> listed(schema_.config_end);
  for (const Formula& name : schema_.search.experiment) {
    if (name.root->op == Op::slot && name.root->id < schema_.config_end) listed[name.root->id] = true;
  }
  for (Slot slot = 0; slot < resolved_.values.size(); ++slot) {
    const Target target = resolved_.target_at(slot);
    const bool is_key = slot < schema_.config_end && schema_.keys[slot].role == Key::Role::key;
    if (!is_key && target.space != Target::Space::variable) continue;
    const Slot section = resolved_.section_slot_of(slot);
    const bool belongs =
        is_key && (schema_.keys[slot].is(Key::workload) || listed[slot] || (section != no_slot && listed[section]));
    const bool is_searched = is_key && std::ranges::any_of(targets_, [&](const Place& place) {
                               return place.target.slot == slot && !place.is_kept;
                             });
    if (!is_searched && (belongs || is_kept(target))) experiment_.push_back(slot);
  }
}

void Candidates::look_at(const Candidate& candidate) {
  scratch_ = recipe_.effective.values;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const Target& target = targets_[i].target;
    if (!candidate.values[i].value.is_absent() && target.slot != no_slot && target.path.empty())
      scratch_[target.slot] = candidate.values[i].value;
  }
  reading_ = std::make_unique<Reading>(View{&resolved_, scratch_}, recipe_.effective);
}

bool Candidates::applies(const SearchStep& step) {
  const auto is_named_kept = [&](Formula name) { return is_kept(target_of(schema_, name, reading_->arena)); };
  return (kept_.empty() || std::ranges::none_of(step.unless_kept, is_named_kept)) &&
         (!step.when || reading_->evaluator.test(step.when));
}

std::span<const Value> Candidates::choices(const SearchStep& step) {
  const Place& place = targets_[place_of(step.choice.name)];
  if (place.is_kept || !place.is_writable) return {&place.own, 1};
  const Value listed = Value::list(items_of(reading_->evaluator.evaluate(step.choice.value), reading_->workspace));
  return copy_value(listed, arena_).as_list();
}

bool Candidates::put(Formula name, Value value, const SearchStep& step, Candidate& candidate) {
  const std::size_t index = place_of(name);
  const Place& place = targets_[index];
  if (place.is_kept || !place.is_writable) return false;
  if (const auto problem =
          step.is_users && !place.own.is_absent() ? misfit(schema_, place.target, value) : std::nullopt)
    throw FormulaError{formatted("its step `{}`: {}", step.id, problem->message), problem->help};
  Candidate::Written& written = candidate.values[index];
  const bool changes = !identical(value, written.value.is_absent() ? place.own : written.value);
  if (changes || written.value.is_absent() || step.choice.name.root == name.root)
    written = {copy_value(value, arena_), &step};
  if (place.target.slot != no_slot && place.target.path.empty()) scratch_[place.target.slot] = written.value;
  return changes;
}

bool Candidates::take(const SearchStep& step, Value choice, Candidate& candidate) {
  bool changed = false;
  if (!choice.is_absent()) {
    changed = put(step.choice.name, choice, step, candidate);
    reading_->evaluator.forget_terms();
  }
  const auto results = reading_->arena.array<Value>(step.moves.size());
  std::ranges::transform(step.moves, results.begin(),
                         [&](const Move& move) { return reading_->evaluator.evaluate(move.value); });
  for (std::size_t i = 0; i < results.size(); ++i)
    changed = put(step.moves[i].name, results[i], step, candidate) || changed;
  reading_->evaluator.forget_terms();
  return changed;
}

bool Candidates::mends(const SearchStep& remedy, const Rule& rule) {
  return std::ranges::any_of(remedy.moves, [&](const Move& move) {
    return std::ranges::any_of(rule.fixes, [&](const Fix& fix) { return fix.name.text == move.name.text; });
  });
}

bool Candidates::is_a_write(std::size_t place, const Candidate& candidate) const {
  const Place& of = targets_[place];
  const auto& [value, step] = candidate.values[place];
  if (value.is_absent() || of.own.is_absent()) return false;
  return of.follows || !identical(value, of.own) || (step->choice.name && place_of(step->choice.name) == place);
}

std::unique_ptr<const Trial> Candidates::attempt(const Candidate& candidate) {
  std::vector<Write> writes;
  writes.reserve(pins_.size() + targets_.size());
  writes = pins_;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    if (is_a_write(i, candidate)) writes.push_back(write_of(resolved_, targets_[i].target, candidate.values[i].value));
  }
  auto trial = try_change(recipe_.effective, std::move(writes));
  if (!trial) return trial;
  const std::size_t pinned = pins_.size();
  for (const Slot slot : experiment_) {
    const Value own = resolved_.values[slot];
    if (identical(trial->resolved->values[slot], own)) continue;
    const Target target = resolved_.target_at(slot);
    const auto is_its_pin = [&](const Write& pin) {
      return identity_of(schema_, pin.target) == identity_of(schema_, target);
    };
    // A pin is part of the answer, which must not show a secret.
    if (own.is_absent() || resolved_.is_secret(slot) || std::ranges::any_of(pins_, is_its_pin)) return nullptr;
    pins_.push_back(write_of(resolved_, target, copy_value(own, arena_)));
  }
  return pins_.size() == pinned ? std::move(trial) : attempt(candidate);
}

std::vector<const SearchStep*> Candidates::departures(const Candidate& candidate) const {
  std::vector<const SearchStep*> steps;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const auto& [value, step] = candidate.values[i];
    if (is_a_write(i, candidate) && !identical(value, targets_[i].own) && std::ranges::find(steps, step) == steps.end())
      steps.push_back(step);
  }
  return steps;
}

std::vector<std::size_t> Candidates::last_writers() const {
  std::vector<std::size_t> last(resolved_.values.size());
  std::size_t number = 0;
  const auto note = [&](Formula name) {
    const Place& place = targets_[place_of(name)];
    const Slot slot = resolved_.slot_of(place.target);
    if (!place.is_kept && place.is_writable) last[slot == no_slot ? schema_.environment : slot] = number;
  };
  for (const SearchStep& step : schema_.search.steps) {
    ++number;
    if (step.choice.name) note(step.choice.name);
    for (const Move& move : step.moves) note(move.name);
  }
  return last;
}

}  // namespace roux
