#pragma once

#include <cstdint>

#include "formula/operators.hpp"

// The operators' common cases. They are inline, so that a caller that knows the operator pays only for that one.
namespace roux {

[[noreturn]] void refuse_overflow();
[[noreturn]] void refuse_division();
[[noreturn]] void refuse_kind(std::string_view wanted, Value value);
/// Rounds once, as Python does, also where the operands are too large for a float.
double true_quotient(std::int64_t left, std::int64_t right);
/// `op` is `floor_divide` or `modulo`.
double floored(Op op, double left, double right);
// Each pays for the parts that it walks. `op` names the operator in an error.
bool equal_in_depth(Value left, Value right, Workspace& workspace);
bool is_ordered(Op op, Value left, Value right, Workspace& workspace);
bool contains(Op op, Value item, Value whole, Workspace& workspace);

inline Value number_of(Value value) {
  if (!promote(value).is_number()) refuse_kind("a number", value);
  return promote(value);
}

inline std::int64_t integer_of(Value value) {
  if (promote(value).kind() != Kind::integer) refuse_kind("an integer", value);
  return promote(value).as_int();
}

[[gnu::always_inline]] inline Value integer_arithmetic(Op op, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  bool overflow = false;
  if (op == Op::add) {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if (op == Op::subtract) {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if (op == Op::multiply) {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else if (right == 0) {
    refuse_division();
  } else if (op == Op::divide) {
    return Value::real(true_quotient(left, right));
  } else if (right == -1) {
    overflow = op == Op::floor_divide && __builtin_sub_overflow(0, left, &result);
  } else {
    const std::int64_t remainder = left % right;
    const std::int64_t round_down = remainder != 0 && (remainder < 0) != (right < 0) ? 1 : 0;
    result = op == Op::modulo ? remainder + round_down * right : left / right - round_down;
  }
  if (overflow) refuse_overflow();
  return Value::integer(result);
}

[[gnu::always_inline]] inline double float_arithmetic(Op op, double left, double right) {
  if (op == Op::add) return left + right;
  if (op == Op::subtract) return left - right;
  if (op == Op::multiply) return left * right;
  if (right == 0) refuse_division();
  return op == Op::divide ? left / right : floored(op, left, right);
}

[[gnu::always_inline]] inline Value number_arithmetic(Op op, Value left, Value right) {
  if (left.kind() == Kind::integer && right.kind() == Kind::integer)
    return integer_arithmetic(op, left.as_int(), right.as_int());
  return Value::real(float_arithmetic(op, left.as_float(), right.as_float()));
}

/// What `arithmetic` gives.
[[gnu::always_inline]] inline Value calculate(Op op, Value left, Value right, Workspace& workspace) {
  if (left.is_number() && right.is_number()) [[likely]] {
    return number_arithmetic(op, left, right);
  }
  return arithmetic(op, left, right, workspace);
}

/// `op` is one of `equal` to `greater_equal`.
template <class Left, class Right>
[[gnu::always_inline]] inline bool relates(Op op, Left left, Right right) {
  switch (op) {
    case Op::equal: return left == right;
    case Op::not_equal: return left != right;
    case Op::less: return left < right;
    case Op::less_equal: return left <= right;
    case Op::greater: return left > right;
    default: return left >= right;
  }
}

enum class Answer : std::uint8_t { no, yes, unknown };

/// Settles the comparisons that walk nothing.
[[gnu::always_inline]] inline Answer compare_at_a_glance(Op op, Value left, Value right) {
  const auto answer = [](bool holds) { return holds ? Answer::yes : Answer::no; };
  if (op >= Op::in) return Answer::unknown;
  if (op <= Op::not_equal) {
    if (right.is_null() || left.is_null()) return answer(relates(op, left.kind(), right.kind()));
    if (right.is_text() && (!left.is_text() || left.as_text().size() != right.as_text().size()))
      return answer(op == Op::not_equal);
  }
  if (left.kind() == Kind::integer && right.kind() == Kind::integer)
    return answer(relates(op, left.as_int(), right.as_int()));
  if (left.kind() == Kind::real && right.kind() == Kind::real)
    return answer(relates(op, left.as_float(), right.as_float()));
  return Answer::unknown;
}

/// What `holds` gives.
[[gnu::always_inline]] inline bool compares(Op op, Value left, Value right, Workspace& workspace) {
  if (const Answer answer = compare_at_a_glance(op, left, right); answer != Answer::unknown)
    return answer == Answer::yes;
  if (op >= Op::in) return contains(op, left, right, workspace) == (op == Op::in);
  if (op <= Op::not_equal) return equal_in_depth(left, right, workspace) == (op == Op::equal);
  return is_ordered(op, left, right, workspace);
}

[[gnu::always_inline]] inline bool equal(Value left, Value right, Workspace& workspace) {
  return compares(Op::equal, left, right, workspace);
}

}  // namespace roux
