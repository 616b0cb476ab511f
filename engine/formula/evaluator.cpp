#include "formula/evaluator.hpp"

#include <array>
#include <vector>

#include "core/values.hpp"
#include "formula/functions.hpp"

namespace roux {
namespace {

std::size_t count_nodes(const Expr& expr) {
  std::size_t count = 1;
  for (const Expr& argument : expr.arguments()) count += count_nodes(argument);
  return count;
}

}  // namespace

Value Evaluator::compute(const Expr& expr, const Local* locals) {
  const Expr* given = expr.first;
  switch (expr.op) {
    case Op::slot:
    case Op::written:
    case Op::given:
    case Op::saved:
    case Op::saved_term:
    case Op::variable:
    case Op::param:
    case Op::term: return read(expr);
    case Op::gather:
    case Op::cost: return gather(expr, locals);
    case Op::local:
      for (std::uint32_t out = 0; out < expr.id; ++out) locals = locals->outer;
      return locals->value;
    case Op::field: return or_null(value(given[0], locals)[expr.value.as_text()]);
    case Op::conditional: return value(given[truth(given[0], locals) ? 1 : 2], locals);
    case Op::logical_and:
    case Op::logical_or:
      for (const Expr& operand : expr.arguments().first(expr.count - 1U)) {
        const Value result = value(operand, locals);
        if (truthy(result) == (expr.op == Op::logical_or)) return result;
      }
      return value(expr.arguments().back(), locals);
    case Op::logical_not: return Value::boolean(!truth(given[0], locals));
    case Op::negate:
    case Op::plus: return with_sign(expr.op, value(given[0], locals));
    case Op::chain: return Value::boolean(chain(expr, locals));
    case Op::comprehension: return comprehension(expr, locals);
    case Op::list:
    case Op::index:
    case Op::slice:
    case Op::call: return compute_collection(expr, locals);
    default: {
      const Value left = value(given[0], locals);
      const Value right = value(given[1], locals);
      return expr.op < Op::chain ? arithmetic(expr.op, left, right, workspace_)
                                 : Value::boolean(holds(expr.op, left, right, workspace_));
    }
  }
}

// Not inlined: its locals would weigh on every level of the recursion.
[[gnu::noinline]] Value Evaluator::compute_collection(const Expr& expr, const Local* locals) {
  std::array<Value, 6> few;
  std::vector<Value> many(expr.count > few.size() ? expr.count : 0);
  const std::span<Value> values = many.empty() ? std::span(few).first(expr.count) : many;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = value(expr.first[i], locals);
  switch (expr.op) {
    case Op::list: return workspace_.list(values);
    case Op::index: return item_at(values[0], values[1], workspace_);
    case Op::slice: return slice_of(values[0], values[1], values[2], workspace_);
    default: return call_function(expr.id, values, workspace_);
  }
}

[[gnu::noinline]] Value Evaluator::comprehension(const Expr& expr, const Local* locals) {
  const auto source = items_of(value(expr.first[0], locals), workspace_);
  workspace_.charge(source.size() * count_nodes(expr) * sizeof(Value));
  std::vector<Value> items;
  for (const Value item : source) {
    const Local local{item, locals};
    if (expr.count == 2 || truth(expr.first[2], &local)) items.push_back(value(expr.first[1], &local));
  }
  return workspace_.list(items);
}

bool Evaluator::chain(const Expr& expr, const Local* locals) {
  Value left = value(expr.first[0], locals);
  for (const Expr& link : expr.arguments().subspan(1)) {
    const Value right = value(link.first[0], locals);
    if (!holds(link.op, left, right, workspace_)) return false;
    left = right;
  }
  return true;
}

}  // namespace roux
