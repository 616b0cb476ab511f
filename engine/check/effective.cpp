#include "check/effective.hpp"

#include <algorithm>

#include "schema/types.hpp"

namespace roux {
namespace {

constexpr std::size_t typical_change_count = 64;

class Startup {
 public:
  explicit Startup(Effective& effective)
      : schema_(effective.schema),
        out_(effective),
        workspace_(effective.arena),
        evaluator_(effective.view(), &effective, workspace_) {}

  void run() {
    for (const StartupStep& step : schema_.startup) {
      results_.clear();
      const Result runs = step.when ? attempt(step, step.when) : Result{Value::boolean(true), {}};
      if (!runs.value.is_absent() && !truthy(runs.value)) continue;
      for (const Assignment& assignment : step.assignments)
        results_.push_back(runs.value.is_absent() ? runs : attempt(step, assignment.formula, assignment.slot));
      for (std::size_t i = 0; i < results_.size(); ++i) assign(step, step.assignments[i], results_[i]);
    }
  }

 private:
  struct Result {
    Value value;  ///< Absent if it is unknown.
    Unknown why;
  };

  Result attempt(const StartupStep& step, Formula formula, Slot slot = no_slot) {
    try {
      const Value value = evaluator_.evaluate(formula);
      const auto problem =
          step.is_users && slot < schema_.config_end ? misfit(schema_, {.slot = slot}, value) : std::nullopt;
      if (step.is_users && value.kind() >= Kind::text && reads_a_secret(formula))
        throw FormulaError{"it reads a secret, which would then show under another name"};
      if (problem) throw FormulaError{problem->message, problem->help};
      return {value, {}};
    } catch (const Unknown& why) {
      return {{}, why};
    } catch (const FormulaError& error) {
      out_.failures.push_back({&step, formula, error.message});
      return {};
    }
  }

  bool reads_a_secret(Formula formula) {
    std::vector<Target> reads;
    SchemaEvaluator tracer(out_.view(), &out_, workspace_);
    tracer.trace_into(reads);
    tracer.evaluate(formula);
    return std::ranges::any_of(
        reads, [&](const Target& read) { return out_.resolved.is_secret(out_.resolved.slot_of(read)); });
  }

  /// Whether the config has the key, once a preset's name has been opened into keys.
  bool has_key(Slot slot) {
    const Section* section = schema_.section_of(slot);
    if (section == nullptr || !out_.values[slot].is_absent()) return true;
    if (out_.values[section->slot].is_text()) {
      out_.values[section->slot] = Value::boolean(true);
      std::ranges::copy(section->default_class->defaults, out_.values.begin() + section->first());
      evaluator_.forget_terms();
    }
    const Class* of = out_.view().class_of(*section);
    return of != nullptr && section->placement(*of, slot) != Placement::lacking;
  }

  void assign(const StartupStep& step, const Assignment& assignment, const Result& result) {
    const Slot slot = assignment.slot;
    if (!has_key(slot) || (step.report_only && result.value.is_absent())) return;
    Value& value = out_.values[slot];
    if (result.value.is_absent()) {
      out_.unknown.emplace_back(slot, result.why);
    } else if (value.kind() == result.value.kind() && value == result.value) {
      return;
    } else if (slot < schema_.config_end) {
      out_.changes.push_back({&step, &assignment, value, result.value});
    }
    if (step.report_only) return;
    if (value.is_absent() && !result.value.is_absent())
      std::erase_if(out_.unknown, [&](const auto& each) { return each.first == slot; });
    value = result.value;
    evaluator_.forget_terms();
  }

  const Schema& schema_;
  Effective& out_;
  Workspace workspace_;
  SchemaEvaluator evaluator_;
  std::vector<Result> results_;
};

}  // namespace

Effective::Effective(const Resolved& of, const View* resumed)
    : resolved(of), schema(of.schema), saved(resumed), values(of.values) {
  changes.reserve(typical_change_count);
  std::fill(values.begin() + schema.params_end, values.begin() + std::ssize(schema.keys), Value::null());
  Startup(*this).run();
}

const StartupChange* Effective::overwrite_of(Slot slot) const {
  const auto found = std::find_if(changes.rbegin(), changes.rend(), [&](const StartupChange& change) {
    return change.assignment->slot == slot && !change.step->respelling;
  });
  return found == changes.rend() ? nullptr : &*found;
}

SchemaEvaluator::SchemaEvaluator(View view, const Effective* effective, Workspace& workspace)
    : Evaluator(workspace), schema_(view.schema()), view_(view), effective_(effective), terms_(schema_.terms.size()) {
  read_directly_from(view.values.data());
}

void SchemaEvaluator::trace_into(std::vector<Target>& reads) {
  reads_ = &reads;
  read_directly_from(nullptr);
  forget_terms();
}

Value SchemaEvaluator::read_term(std::uint32_t index) {
  if (terms_[index].generation != generation_) terms_[index] = {evaluate(schema_.terms[index].formula), generation_};
  return terms_[index].value;
}

/// The saved run may have another schema, and lacks params if it is a YAML file. What it cannot tell is null.
Value SchemaEvaluator::read_saved(const Expr& name) {
  if (effective_ == nullptr || effective_->saved == nullptr)
    throw FormulaError{"`saved` is only for the rules of a file with `on_resume = true`"};
  const View saved = *effective_->saved;
  if (name.op == Op::saved_term) return or_null(term_value(saved, schema_.terms[name.id].name, workspace().arena()));
  const Slot slot = translate({.slot = name.id}, schema_, saved.schema()).slot;
  return slot == no_slot || saved.resolved->is_secret(slot) ? Value::null() : or_null(saved.values[slot]);
}

Value SchemaEvaluator::read(const Expr& name) {
  if (name.op == Op::saved || name.op == Op::saved_term) return read_saved(name);
  if (name.op == Op::term) return name.extent == Extent::config ? read_term(name.id) : read_varying_term(name);
  const Target target = target_of(name);
  if (reads_ != nullptr && std::ranges::none_of(*reads_, [&](const Target& seen) {
        return seen.slot == target.slot && seen.name == target.name;
      })) {
    reads_->push_back(target);
  }
  if (name.op == Op::given) {
    const Entry* write = view_.resolved->winner(name.id);
    if (write == nullptr || write->slot != name.id || !view_.resolved->is_users(*write)) return Value::boolean(false);
    const Document* file = view_.resolved->file_of(*write);
    return Value::boolean(name.value.is_absent() || (file != nullptr && file->kind == FileKind::layer));
  }
  if (name.op == Op::written) return or_null(view_.resolved->values[name.id]);
  const Value value = view_.get(target);
  if (!value.is_absent() || name.op != Op::slot || effective_ == nullptr) return or_null(value);
  if (schema_.keys[name.id].role == Key::Role::param && !schema_.keys[name.id].is(Key::quiet)) throw Unknown{name.id};
  for (const auto& [slot, why] : effective_->unknown) {
    if (slot == name.id) throw Unknown{why.param};
  }
  return Value::null();
}

Value try_formula(View view, Formula formula, Arena& arena) {
  Workspace workspace(arena);
  try {
    return formula ? SchemaEvaluator(view, nullptr, workspace).evaluate(formula) : Value();
  } catch (const FormulaError&) {
    return {};
  } catch (const Unknown&) {
    return {};
  }
}

Value term_value(View view, std::string_view name, Arena& arena) {
  const Term* term = view.schema().find_config_term(name);
  return term == nullptr ? Value() : try_formula(view, term->formula, arena);
}

bool has_started(const Resolved& resolved) {
  Arena arena;
  Workspace workspace(arena);
  return resolved.plan().recipe->is_yaml() && resolved.schema.started &&
         SchemaEvaluator(as_written(resolved), nullptr, workspace).test(resolved.schema.started);
}

}  // namespace roux
