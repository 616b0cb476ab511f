#include "formula/operators.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "core/values.hpp"

namespace roux {
namespace {

using Int = std::int64_t;

[[noreturn]] void refuse_operands(Op op, Value left, Value right) {
  constexpr std::array<std::string_view, 15> symbols = {
      "+", "-", "*", "/", "//", "%", "", "==", "!=", "<", "<=", ">", ">=", "in", "not in"};
  const std::string_view symbol = symbols.at(static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::add));
  throw FormulaError{formatted("`{}` does not take {} and {}", symbol, describe(left.kind()), describe(right.kind()))};
}

[[noreturn]] void refuse_overflow() { throw FormulaError{"the result does not fit in 64 bits"}; }

/// Rounds once, as Python does, also where the operands are too large for a float.
double true_quotient(Int left, Int right) {
  const auto magnitude = [](Int n) {
    return n < 0 ? 0 - static_cast<std::uint64_t>(n) : static_cast<std::uint64_t>(n);
  };
  __extension__ using Wide = unsigned __int128;
  const int shift = 63 + std::countl_zero(magnitude(left));
  const Wide scaled = Wide{magnitude(left)} << static_cast<unsigned>(shift);
  const Wide quotient = scaled / magnitude(right) | Wide{scaled % magnitude(right) != 0 ? 1U : 0U};
  const double size = std::ldexp(static_cast<double>(quotient), -shift);
  return (left < 0) != (right < 0) ? -size : size;
}

Value integer_arithmetic(Op op, Int left, Int right) {
  Int result = 0;
  bool overflow = false;
  if (op == Op::add) {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if (op == Op::subtract) {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if (op == Op::multiply) {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else if (op == Op::divide) {
    return Value::real(true_quotient(left, right));
  } else if (right == -1) {
    overflow = op == Op::floor_divide && __builtin_sub_overflow(0, left, &result);
  } else {
    const Int remainder = left % right;
    const Int round_down = remainder != 0 && (remainder < 0) != (right < 0) ? 1 : 0;
    result = op == Op::modulo ? remainder + round_down * right : left / right - round_down;
  }
  if (overflow) refuse_overflow();
  return Value::integer(result);
}

double float_arithmetic(Op op, double left, double right) {
  if (op == Op::add) return left + right;
  if (op == Op::subtract) return left - right;
  if (op == Op::multiply) return left * right;
  if (op == Op::divide) return left / right;
  const double remainder = std::fmod(left, right);
  const bool round_down = remainder != 0 && (remainder < 0) != (right < 0);
  if (op == Op::modulo) {
    if (remainder == 0) return std::copysign(0.0, right);
    return round_down ? remainder + right : remainder;
  }
  // Nearly whole already; the last step undoes the error of the division.
  const double quotient = (left - remainder) / right - (round_down ? 1 : 0);
  if (quotient == 0) return std::copysign(0.0, left / right);
  return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? 1 : 0);
}

bool is_sequence(Value value) { return value.is_text() || value.is_list(); }

/// `first` `times` over, then `last` if it is there.
Value concatenate(Value first, Int times, Value last, Workspace& workspace) {
  // Formulas build lists from optional parts, most of which are empty.
  if (times == 1 && first.is_list() && last.is_list() && (first.as_list().empty() || last.as_list().empty()))
    return first.as_list().empty() ? last : first;
  const std::size_t weight = workspace.weigh(first) - sizeof(Value);
  const std::size_t count =
      weight == 0 ? 0 : static_cast<std::size_t>(std::clamp<Int>(times, 0, limits::value_bytes + 1));
  workspace.reserve(weight * count + workspace.weigh(last));
  const auto build = [&](auto part, auto tail) {
    const auto whole = workspace.arena().array<typename decltype(part)::value_type>(part.size() * count + tail.size());
    auto out = whole.begin();
    for (std::size_t i = 0; i < count; ++i) out = std::ranges::copy(part, out).out;
    std::ranges::copy(tail, out);
    return whole;
  };
  if (first.is_list())
    return Value::list(build(first.as_list(), last.is_absent() ? std::span<const Value>() : last.as_list()));
  const auto text = build(first.as_text(), last.is_absent() ? "" : last.as_text());
  return Value::text({text.data(), text.size()});
}

bool equal(Value left, Value right) {
  if (left.is_text()) return right.is_text() && left.as_text() == right.as_text();
  left = promote(left);
  right = promote(right);
  if (left.is_number() && right.is_number()) return compare_numbers(left, right) == 0;
  if (left.kind() != right.kind()) return false;
  if (left.is_list()) return std::ranges::equal(left.as_list(), right.as_list(), equal);
  return !left.is_table() ||
         std::ranges::equal(left.as_table(), right.as_table(),
                            [](const Member& a, const Member& b) { return a.key == b.key && equal(a.value, b.value); });
}

std::partial_ordering order(Op op, Value left, Value right) {
  if (promote(left).is_number() && promote(right).is_number()) return compare_numbers(promote(left), promote(right));
  if (left.is_text() && right.is_text()) return left.as_text() <=> right.as_text();
  if (!left.is_list() || !right.is_list()) refuse_operands(op, left, right);
  const auto a = left.as_list();
  const auto b = right.as_list();
  const auto [in_a, in_b] = std::ranges::mismatch(a, b, equal);
  return in_a == a.end() || in_b == b.end() ? a.size() <=> b.size() : order(op, *in_a, *in_b);
}

bool contains(Op op, Value item, Value whole, Workspace& workspace) {
  if (whole.is_list()) return std::ranges::any_of(whole.as_list(), [&](Value each) { return equal(item, each); });
  if (whole.is_table() && item.kind() < Kind::list) return item.is_text() && !whole[item.as_text()].is_absent();
  if (!whole.is_text() || !item.is_text()) refuse_operands(op, item, whole);
  charge_search(whole.as_text(), item.as_text(), workspace);
  return whole.as_text().find(item.as_text()) != std::string_view::npos;
}

Int length_for_indexing(Value owner, Workspace& workspace) {
  if (owner.is_list()) return std::ssize(owner.as_list());
  if (!owner.is_text()) throw FormulaError{formatted("cannot take items of {}", describe(owner.kind()))};
  workspace.weigh(owner);
  return static_cast<Int>(count_code_points(owner.as_text()));
}

Int index_from_start(Value index, Int length) {
  if (promote(index).kind() != Kind::integer) {
    throw FormulaError{formatted("an index must be an integer, not {}", describe(index.kind()))};
  }
  const Int number = promote(index).as_int();
  return number < 0 ? number + length : number;
}

Value part_of(Value owner, Int from, Int to) {
  const auto start = static_cast<std::size_t>(from);
  const auto size = static_cast<std::size_t>(std::max<Int>(to - from, 0));
  if (owner.is_list()) return Value::list(owner.as_list().subspan(start, size));
  const std::string_view rest = owner.as_text().substr(offset_of_code_point(owner.as_text(), start));
  return Value::text(rest.substr(0, offset_of_code_point(rest, size)));
}

}  // namespace

Value arithmetic(Op op, Value left, Value right, Workspace& workspace) {
  const Value a = promote(left);
  const Value b = promote(right);
  if (a.is_number() && b.is_number()) {
    if (op >= Op::divide && !truthy(b)) throw FormulaError{"division by zero"};
    if (a.kind() == Kind::integer && b.kind() == Kind::integer) return integer_arithmetic(op, a.as_int(), b.as_int());
    return Value::real(float_arithmetic(op, a.as_float(), b.as_float()));
  }
  if (op == Op::add && is_sequence(a) && a.kind() == b.kind()) return concatenate(a, 1, b, workspace);
  if (op == Op::multiply && is_sequence(a) && b.kind() == Kind::integer)
    return concatenate(a, b.as_int(), {}, workspace);
  if (op == Op::multiply && is_sequence(b) && a.kind() == Kind::integer)
    return concatenate(b, a.as_int(), {}, workspace);
  refuse_operands(op, left, right);
}

Value with_sign(Op op, Value value) {
  value = promote(value);
  if (!value.is_number()) throw FormulaError{formatted("a sign needs a number, not {}", describe(value.kind()))};
  if (op == Op::plus) return value;
  return value.kind() == Kind::real ? Value::real(-value.as_float())
                                    : integer_arithmetic(Op::subtract, 0, value.as_int());
}

bool holds(Op op, Value left, Value right, Workspace& workspace) {
  // No comparison walks more than its right side.
  workspace.weigh(right);
  switch (op) {
    case Op::equal: return equal(left, right);
    case Op::not_equal: return !equal(left, right);
    case Op::less: return order(op, left, right) < 0;
    case Op::less_equal: return order(op, left, right) <= 0;
    case Op::greater: return order(op, left, right) > 0;
    case Op::greater_equal: return order(op, left, right) >= 0;
    default: return contains(op, left, right, workspace) == (op == Op::in);
  }
}

Value item_at(Value owner, Value index, Workspace& workspace) {
  if (owner.is_table() && index.is_text()) {
    const Value member = owner[index.as_text()];
    if (member.is_absent()) throw FormulaError{"the table has no such key"};
    return member;
  }
  const Int length = length_for_indexing(owner, workspace);
  const Int at = index_from_start(index, length);
  if (at < 0 || at >= length)
    throw FormulaError{formatted("index {} is outside a length of {}", promote(index).as_int(), length)};
  return owner.is_list() ? owner.as_list()[static_cast<std::size_t>(at)] : part_of(owner, at, at + 1);
}

Value slice_of(Value owner, Value from, Value to, Workspace& workspace) {
  const Int length = length_for_indexing(owner, workspace);
  const auto bound = [&](Value index, Int open) {
    return index.is_null() ? open : std::clamp<Int>(index_from_start(index, length), 0, length);
  };
  return part_of(owner, bound(from, 0), bound(to, length));
}

std::span<const Value> items_of(Value value, Workspace& workspace) {
  workspace.weigh(value);
  if (value.is_list()) return value.as_list();
  if (!value.is_text() && !value.is_table())
    throw FormulaError{formatted("expected a list, not {}", describe(value.kind()))};
  const std::size_t count = value.is_text() ? count_code_points(value.as_text()) : value.as_table().size();
  workspace.reserve(count * sizeof(Value));
  const auto items = workspace.arena().array<Value>(count);
  if (value.is_table()) {
    std::ranges::transform(value.as_table(), items.begin(),
                           [](const Member& member) { return Value::text(member.key); });
    return items;
  }
  std::string_view rest = value.as_text();
  for (Value& item : items) {
    item = Value::text(rest.substr(0, offset_of_code_point(rest, 1)));
    rest.remove_prefix(item.as_text().size());
  }
  return items;
}

void charge_search(std::string_view text, std::string_view part, Workspace& workspace) {
  workspace.charge(text.size() * (1 + part.size() / 32));
}

}  // namespace roux
