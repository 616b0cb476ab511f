#include "formula/evaluator.hpp"

#include <array>
#include <utility>

#include "core/values.hpp"
#include "formula/functions.hpp"
#include "formula/inline_operators.hpp"

namespace roux {

/// A comprehension's variable, for as long as this lives.
struct Evaluator::Local {
  explicit Local(const Local*& innermost) : outer(std::exchange(innermost, this)), innermost_(innermost) {}
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  ~Local() { innermost_ = outer; }

  Value value;
  const Local* outer;

 private:
  const Local*& innermost_;
};

/// Each operator has one function, in which its arguments are read inline if they are leaves. It gives a value, or a
/// truth value where that is what the operator makes; the tables add the other form.
struct Evaluator::Walk {
  static constexpr std::size_t op_count = static_cast<std::size_t>(Op::not_in) + 1;
  static const std::array<Value (*)(Evaluator&, const Expr&), op_count> values;
  static const std::array<bool (*)(Evaluator&, const Expr&), op_count> truths;

  /// Null unless the value is at hand.
  [[gnu::always_inline]] static const Value* leaf(const Evaluator& self, const Expr& expr) {
    if (expr.op == Op::constant) return &expr.value;
    const Value* known = expr.op == Op::slot ? self.slots_ : (expr.op == Op::term ? self.terms_ : nullptr);
    return known == nullptr || known[expr.id].is_absent() ? nullptr : known + expr.id;
  }

  [[gnu::always_inline]] static Value value(Evaluator& self, const Expr& expr) {
    const Value* known = leaf(self, expr);
    return known != nullptr ? *known : values[static_cast<std::size_t>(expr.op)](self, expr);
  }

  [[gnu::always_inline]] static bool truth(Evaluator& self, const Expr& expr) {
    const Value* known = leaf(self, expr);
    return known != nullptr ? truthy(*known) : truths[static_cast<std::size_t>(expr.op)](self, expr);
  }

  static constexpr bool makes_truth(Op op) { return op == Op::logical_not || op >= Op::chain; }

  template <Op Own>
  static Value value_of(Evaluator& self, const Expr& expr) {
    const Expr* given = expr.first;
    if constexpr (makes_truth(Own)) {
      return Value::boolean(truth_of<Own>(self, expr));
    } else if constexpr (Own >= Op::add) {
      const Value left = value(self, given[0]);
      return calculate(Own, left, value(self, given[1]), self.workspace_);
    } else if constexpr (Own == Op::negate || Own == Op::plus) {
      return with_sign(Own, value(self, given[0]));
    } else if constexpr (Own == Op::logical_and || Own == Op::logical_or) {
      for (const Expr* last = given + expr.count - 1; given != last; ++given) {
        const Value result = value(self, *given);
        if (truthy(result) == (Own == Op::logical_or)) return result;
      }
      return value(self, *given);
    } else if constexpr (Own == Op::conditional) {
      return value(self, given[truth(self, given[0]) ? 1 : 2]);
    } else if constexpr (Own == Op::local) {
      const Local* local = self.locals_;
      for (std::uint32_t out = 0; out < expr.id; ++out) local = local->outer;
      return local->value;
    } else if constexpr (Own == Op::field) {
      return or_null(value(self, given[0])[expr.value.as_text()]);
    } else if constexpr (Own == Op::index) {
      const Value owner = value(self, given[0]);
      return item_at(owner, value(self, given[1]), self.workspace_);
    } else if constexpr (Own == Op::slice) {
      const std::array parts = {value(self, given[0]), value(self, given[1]), value(self, given[2])};
      return slice_of(parts[0], parts[1], parts[2], self.workspace_);
    } else if constexpr (Own == Op::list) {
      return self.workspace_.keep_list(arguments(self, expr, self.workspace_.items(expr.count)));
    } else if constexpr (Own == Op::comprehension) {
      return comprehension(self, expr);
    } else if constexpr (Own == Op::call) {
      std::array<Value, 3> few;
      const auto room = expr.count <= few.size() ? std::span(few).first(expr.count) : self.workspace_.items(expr.count);
      return call_function(expr.id, arguments(self, expr, room), self.workspace_);
    } else if constexpr (Own == Op::gather) {
      return self.gather(expr);
    } else if constexpr (Own == Op::cost) {
      return self.cost(expr);
    } else if constexpr (Own == Op::term) {
      return self.read_term(expr);
    } else {
      return self.read(expr);
    }
  }

  template <Op Own>
  static bool truth_of(Evaluator& self, const Expr& expr) {
    const Expr* given = expr.first;
    if constexpr (Own > Op::chain) {
      const Value left = value(self, given[0]);
      return compares(Own, left, value(self, given[1]), self.workspace_);
    } else if constexpr (Own == Op::chain) {
      return chain(self, expr);
    } else if constexpr (Own == Op::logical_not) {
      return !truth(self, given[0]);
    } else if constexpr (Own == Op::logical_and || Own == Op::logical_or) {
      for (const Expr& operand : expr.arguments()) {
        if (truth(self, operand) == (Own == Op::logical_or)) return Own == Op::logical_or;
      }
      return Own == Op::logical_and;
    } else {
      return truthy(value_of<Own>(self, expr));
    }
  }

  [[gnu::always_inline]] static std::span<Value> arguments(Evaluator& self, const Expr& expr, std::span<Value> room) {
    for (std::size_t i = 0; i < room.size(); ++i) room[i] = value(self, expr.first[i]);
    return room;
  }

  static Value comprehension(Evaluator& self, const Expr& expr) {
    const auto source = items_of(value(self, expr.first[0]), self.workspace_);
    self.workspace_.charge(source.size() * expr.id * sizeof(Value));
    const auto items = self.workspace_.items(source.size());
    std::size_t count = 0;
    Local local(self.locals_);
    for (const Value item : source) {
      local.value = item;
      if (expr.count == 2 || truth(self, expr.first[2])) items[count++] = value(self, expr.first[1]);
    }
    return self.workspace_.keep_list(items.first(count));
  }

  static bool chain(Evaluator& self, const Expr& expr) {
    Value left = value(self, expr.first[0]);
    for (const Expr& link : expr.arguments().subspan(1)) {
      const Value right = value(self, link.first[0]);
      if (!compares(link.op, left, right, self.workspace_)) return false;
      left = right;
    }
    return true;
  }

  template <std::size_t... Ops>
  static constexpr auto all_values(std::index_sequence<Ops...> /*unused*/) {
    return std::array{value_of<static_cast<Op>(Ops)>...};
  }
  template <std::size_t... Ops>
  static constexpr auto all_truths(std::index_sequence<Ops...> /*unused*/) {
    return std::array{truth_of<static_cast<Op>(Ops)>...};
  }
};

constinit decltype(Evaluator::Walk::values) Evaluator::Walk::values = all_values(std::make_index_sequence<op_count>());
constinit decltype(Evaluator::Walk::truths) Evaluator::Walk::truths = all_truths(std::make_index_sequence<op_count>());

Value Evaluator::value(const Expr& expr) { return Walk::value(*this, expr); }
bool Evaluator::truth(const Expr& expr) { return Walk::truth(*this, expr); }

}  // namespace roux
