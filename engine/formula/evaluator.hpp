#pragma once

#include "formula/formula.hpp"
#include "formula/operators.hpp"
#include "formula/workspace.hpp"

namespace roux {

/// Evaluates formulas; a subclass says what their names mean. Failures are thrown as FormulaError.
class Evaluator {
 public:
  explicit Evaluator(Workspace& workspace) : workspace_(workspace) {}
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  virtual ~Evaluator() = default;

  Value evaluate(Formula formula) { return value(*formula.root, nullptr); }
  bool test(Formula formula) { return truth(*formula.root, nullptr); }

 protected:
  struct Local {
    Value value;
    const Local* outer = nullptr;
  };
  /// Never gives an absent value.
  virtual Value read(const Expr& name) = 0;
  /// For a gather or a cost, which only a schema's formulas have.
  virtual Value gather(const Expr& /*expr*/, const Local* /*locals*/) { return Value::null(); }
  /// Lets slots that are not absent be read without a call to `read`.
  void read_directly_from(const Value* slots) { slots_ = slots; }
  Workspace& workspace() { return workspace_; }

  Value value(const Expr& expr, const Local* locals) {
    if (expr.op == Op::constant) return expr.value;
    if (expr.op == Op::slot && slots_ != nullptr && !slots_[expr.id].is_absent()) return slots_[expr.id];
    return compute(expr, locals);
  }

 private:
  bool truth(const Expr& expr, const Local* locals) { return truthy(value(expr, locals)); }

  Value compute(const Expr& expr, const Local* locals);
  Value compute_collection(const Expr& expr, const Local* locals);
  Value comprehension(const Expr& expr, const Local* locals);
  bool chain(const Expr& expr, const Local* locals);

  Workspace& workspace_;
  const Value* slots_ = nullptr;
};

}  // namespace roux
