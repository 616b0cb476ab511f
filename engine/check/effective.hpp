#pragma once

#include <array>
#include <string>
#include <vector>

#include "formula/evaluator.hpp"
#include "resolve/resolved.hpp"

namespace roux {

/// What one start-up step did to one key.
struct StartupChange {
  const StartupStep* step = nullptr;
  const Assignment* assignment = nullptr;
  Value before;
  Value after;
};

/// Thrown by a formula that needs a param without a value, or the result of a step that failed.
struct Unknown {
  Slot param = no_slot;
};

struct StepFailure {
  const StartupStep* step = nullptr;
  Formula formula;
  std::string reason;
};

/// A config as Bridge's start-up leaves it. Immutable once built.
struct Effective {
  explicit Effective(const Resolved& of, const View* resumed = nullptr);

  const Resolved& resolved;
  const Schema& schema;
  /// The run that this one continues, as it was once started; null if there is none.
  const View* saved;
  Arena arena;
  /// Absent where the value is unknown.
  std::vector<Value> values;
  std::vector<StartupChange> changes;
  std::vector<std::pair<Slot, Unknown>> unknown;
  std::vector<StepFailure> failures;

  View view() const { return {&resolved, values}; }
  /// The last change of a slot that is more than a respelling; null if there is none.
  const StartupChange* overwrite_of(Slot slot) const;
};

/// Evaluates the schema's formulas, and users' filters, on a config.
class SchemaEvaluator : public Evaluator {
 public:
  /// `effective` tells which absent values are unknown. Without it, all of them read as null.
  SchemaEvaluator(View view, const Effective* effective, Workspace& workspace);

  /// Call after the values change.
  void forget_terms() {
    ++generation_;
    places_ = nullptr;
  }
  /// Evaluates slowly from now on, and notes each key, variable and param that is read, once.
  void trace_into(std::vector<Target>& reads);

 private:
  Value read(const Expr& name) override;
  Value read_term(std::uint32_t index);
  Value read_saved(const Expr& name);

  // gather.cpp
  struct Places;
  Places& places();
  Value gather(const Expr& expr, const Local* locals) override;
  Value read_varying_term(const Expr& name);
  Value cost(const Expr& expr);
  Value in_flight(const Expr& expr, const Local* locals);
  template <class Take>
  void for_each_place(const Expr& expr, const Local* locals, Take take);

  struct Cached {
    Value value;
    std::uint32_t generation = 0;
  };

  const Schema& schema_;
  View view_;
  const Effective* effective_;
  std::vector<Cached> terms_;
  std::uint32_t generation_ = 1;
  std::vector<Target>* reads_ = nullptr;
  Places* places_ = nullptr;
  std::array<std::uint32_t, 4> place_{};  ///< By extent: where a gather is at.
};

/// Whether the config is one that Bridge wrote after its start-up.
bool has_started(const Resolved& resolved);

/// The value of one of the schema's formulas; absent if there is none, or it cannot be worked out. It lives in the
/// arena.
Value try_formula(View view, Formula formula, Arena& arena);
Value term_value(View view, std::string_view name, Arena& arena);

}  // namespace roux
