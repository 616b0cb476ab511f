#include "check/precedent.hpp"

#include <cstring>

#include "check/check.hpp"

namespace roux {
namespace {

/// A bit for each slot, and a last one for all variables.
using Slots = boost::dynamic_bitset<>;

class SlotFinder {
 public:
  explicit SlotFinder(const Schema& schema) : schema_(schema), of_terms_(schema.terms.size()), of_shape_(none()) {
    for (const Formula formula : {schema.shape.stages, schema.shape.ranks}) add(formula, of_shape_);
    for (const LayerKind& kind : schema.shape.kinds) add(kind.when, of_shape_);
  }

  const Slots& of_term(std::size_t index) {
    if (of_terms_[index].empty()) {
      Slots found = none();
      add(schema_.terms[index].formula, found);
      of_terms_[index] = std::move(found);
    }
    return of_terms_[index];
  }

  Slots of_rule(const Rule& rule) {
    Slots found = none();
    add(rule.when, found);
    add(rule.require, found);
    return found;
  }

 private:
  Slots none() const { return Slots(schema_.keys.size() + 1); }

  void add(Formula formula, Slots& into) {
    if (formula) add(*formula.root, into);
  }

  void add(const Expr& expr, Slots& into) {
    if (expr.op == Op::term) into |= of_term(expr.id);
    if (expr.op == Op::gather) into |= of_shape_;
    if (expr.op == Op::slot || expr.op == Op::written || expr.op == Op::given) into.set(expr.id);
    if (expr.op == Op::variable) into.set(schema_.keys.size());
    for (const Expr& argument : expr.arguments()) add(argument, into);
  }

  const Schema& schema_;
  std::vector<Slots> of_terms_;
  Slots of_shape_;
};

/// Most values are the very ones that a document holds.
bool is_unchanged(const Value& one, const Value& other) {
  // NOLINTNEXTLINE(*-memory-comparison,cert-exp42-c,cert-flp37-c): unequal bytes lead to the full comparison
  return std::memcmp(&one, &other, sizeof(Value)) == 0 || identical(one, other);
}

bool is_whole(const Effective& effective) { return effective.unknown.empty() && effective.failures.empty(); }

}  // namespace

Readers::Readers(const Schema& schema)
    : by_slot_(schema.keys.size() + 1, Formulas(schema.terms.size() + schema.rules.size())) {
  SlotFinder finder(schema);
  const auto note = [&](const Slots& inputs, std::size_t reader) {
    for (std::size_t slot = inputs.find_first(); slot != Slots::npos; slot = inputs.find_next(slot))
      by_slot_[slot].set(reader);
  };
  for (std::size_t i = 0; i < schema.terms.size(); ++i) note(finder.of_term(i), i);
  for (std::size_t i = 0; i < schema.rules.size(); ++i) note(finder.of_rule(schema.rules[i]), schema.terms.size() + i);
}

Precedent::Precedent(std::shared_ptr<const Resolved> recipe, std::shared_ptr<const Readers> readers)
    : recipe_(std::move(recipe)),
      readers_(std::move(readers)),
      started_(*recipe_),
      passes_(readers_->of_variables().size()) {
  const Schema& schema = recipe_->schema;
  Workspace workspace(arena_);
  SchemaEvaluator evaluator(started_.view(), &started_, workspace);
  for (std::size_t i = 0; i < schema.rules.size(); ++i) {
    const Rule& rule = schema.rules[i];
    try {
      if (rule.on_resume) continue;
      const bool passes = passes_rule(rule, evaluator);
      passes_[schema.terms.size() + i] = passes;
      for (const MessagePart& part : passes ? std::span<const MessagePart>() : rule.message) {
        if (part.formula) evaluator.evaluate(part.formula);
      }
    } catch (const Unknown&) {
      continue;
    } catch (const FormulaError&) {
      continue;
    }
  }
  terms_ = evaluator.known_terms();
}

Formulas Precedent::affected_by(const Effective& other) const {
  const Resolved& resolved = other.resolved;
  const Schema& schema = resolved.schema;
  Formulas affected(passes_.size());
  for (Slot slot = 0; slot < schema.keys.size(); ++slot) {
    if (!is_unchanged(started_.values[slot], other.values[slot]) ||
        !is_unchanged(recipe_->values[slot], resolved.values[slot]))
      affected |= readers_->of_slot(slot);
  }
  if (!identical(recipe_->environment, resolved.environment)) affected |= readers_->of_variables();
  // `given` tells who wrote a value, even an equal one.
  for (const Entry& entry : std::span(resolved.entries).subspan(recipe_->entries.size())) {
    if (entry.slot >= schema.keys.size()) continue;
    const Slot end = is_section(schema, {.slot = entry.slot}) ? schema.section_of(entry.slot)->end : entry.slot + 1;
    for (Slot slot = entry.slot; slot < end; ++slot) affected |= readers_->of_slot(slot);
  }
  return affected;
}

Formulas Precedent::carry_over(const Effective& other, SchemaEvaluator& evaluator) const {
  if (!is_whole(started_) || !is_whole(other) || other.resolved.applies != recipe_->applies) return {};
  const Formulas affected = affected_by(other);
  for (const auto& [index, value] : terms_) {
    if (!affected[index]) evaluator.take_term(index, value);
  }
  return passes_ - affected;
}

}  // namespace roux
