#include "formula/operators.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/text.hpp"
#include "core/values.hpp"
#include "formula/inline_operators.hpp"

namespace roux {
namespace {

using Int = std::int64_t;

[[noreturn]] void refuse_operands(Op op, Value left, Value right) {
  constexpr std::array<std::string_view, 15> symbols = {
      "+", "-", "*", "/", "//", "%", "", "==", "!=", "<", "<=", ">", ">=", "in", "not in"};
  const std::string_view symbol = symbols.at(static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::add));
  throw FormulaError{formatted("`{}` does not take {} and {}", symbol, describe(left.kind()), describe(right.kind()))};
}

bool is_sequence(Value value) { return value.is_text() || value.is_list(); }

/// `first` `times` over, then `last`.
template <class Part>
Part repeat(Part first, std::size_t times, Part last, Arena& arena) {
  const std::size_t repeated = first.size() * times;
  using Item = typename Part::value_type;
  auto* whole = arena.room_for<Item>(repeated + last.size());
  const auto put = [&](std::size_t at, const Item* from, std::size_t count) {
    if (count > 0) std::memcpy(whole + at, from, count * sizeof(Item));
  };
  if (times > 0) put(0, first.data(), first.size());
  for (std::size_t done = first.size(); done < repeated; done *= 2) put(done, whole, std::min(done, repeated - done));
  put(repeated, last.data(), last.size());
  return {whole, repeated + last.size()};
}

/// `first` `times` over, then `last` if it is there.
Value concatenate(Value first, Int times, Value last, Workspace& workspace) {
  // Formulas build lists and texts from optional parts, most of which are empty.
  if (times == 1 && !truthy(last)) return first;
  if (times == 1 && !truthy(first)) return last;
  const std::size_t weight = workspace.weigh(first) - sizeof(Value);
  const std::size_t count =
      weight == 0 ? 0 : static_cast<std::size_t>(std::clamp<Int>(times, 0, limits::value_bytes + 1));
  workspace.reserve(weight * count + workspace.weigh(last));
  Arena& arena = workspace.arena();
  if (first.is_list()) return Value::list(repeat(first.as_list(), count, items_if_list(last), arena));
  return Value::text(repeat(first.as_text(), count, last.is_text() ? last.as_text() : "", arena));
}

std::partial_ordering order(Op op, Value left, Value right, Workspace& workspace) {
  if (promote(left).is_number() && promote(right).is_number()) return compare_numbers(promote(left), promote(right));
  workspace.skim(right);
  if (left.is_text() && right.is_text()) return left.as_text() <=> right.as_text();
  if (!left.is_list() || !right.is_list()) refuse_operands(op, left, right);
  const auto a = left.as_list();
  const auto b = right.as_list();
  const auto [in_a, in_b] = std::ranges::mismatch(a, b, [&](Value x, Value y) { return equal(x, y, workspace); });
  return in_a == a.end() || in_b == b.end() ? a.size() <=> b.size() : order(op, *in_a, *in_b, workspace);
}

bool is_ascii(std::string_view text) {
  std::uint64_t seen = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    seen |= word;
  }
  for (const char byte : text) seen |= static_cast<unsigned char>(byte);
  return (seen & 0x8080808080808080U) == 0;
}

Int length_for_indexing(Value owner, Workspace& workspace) {
  if (owner.is_list()) return std::ssize(owner.as_list());
  if (!owner.is_text()) throw FormulaError{formatted("cannot take items of {}", describe(owner.kind()))};
  workspace.skim(owner);
  return static_cast<Int>(length_of(owner.as_text()));
}

Int index_from_start(Value index, Int length) {
  if (promote(index).kind() != Kind::integer) {
    throw FormulaError{formatted("an index must be an integer, not {}", describe(index.kind()))};
  }
  const Int number = promote(index).as_int();
  return number < 0 ? number + length : number;
}

Value part_of(Value owner, Int length, Int from, Int to) {
  const auto start = static_cast<std::size_t>(from);
  const auto size = static_cast<std::size_t>(std::max<Int>(to - from, 0));
  if (owner.is_list()) return Value::list(owner.as_list().subspan(start, size));
  if (length == std::ssize(owner.as_text())) return Value::text(owner.as_text().substr(start, size));
  const std::string_view rest = owner.as_text().substr(offset_of_code_point(owner.as_text(), start));
  return Value::text(rest.substr(0, offset_of_code_point(rest, size)));
}

}  // namespace

void refuse_overflow() { throw FormulaError{"the result does not fit in 64 bits"}; }
void refuse_division() { throw FormulaError{"division by zero"}; }
void refuse_kind(std::string_view wanted, Value value) {
  throw FormulaError{formatted("expected {}, not {}", wanted, describe(value.kind()))};
}

double true_quotient(Int left, Int right) {
  const auto magnitude = [](Int n) {
    return n < 0 ? 0 - static_cast<std::uint64_t>(n) : static_cast<std::uint64_t>(n);
  };
  if ((magnitude(left) | magnitude(right)) >> unsigned{std::numeric_limits<double>::digits} == 0)
    return static_cast<double>(left) / static_cast<double>(right);
  __extension__ using Wide = unsigned __int128;
  const int shift = 63 + std::countl_zero(magnitude(left));
  const Wide scaled = Wide{magnitude(left)} << static_cast<unsigned>(shift);
  const Wide quotient = scaled / magnitude(right) | Wide{scaled % magnitude(right) != 0 ? 1U : 0U};
  const double size = std::ldexp(static_cast<double>(quotient), -shift);
  return (left < 0) != (right < 0) ? -size : size;
}

double floored(Op op, double left, double right) {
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

bool equal_in_depth(Value left, Value right, Workspace& workspace) {
  if (left.is_text() && right.is_text()) {
    workspace.skim(right);
    return left.as_text() == right.as_text();
  }
  left = promote(left);
  right = promote(right);
  if (left.is_number() && right.is_number()) return compare_numbers(left, right) == 0;
  if (left.kind() != right.kind()) return false;
  if (left.is_list()) {
    workspace.skim(right);
    return std::ranges::equal(left.as_list(), right.as_list(),
                              [&](Value a, Value b) { return equal(a, b, workspace); });
  }
  return std::ranges::equal(left.as_table(), right.as_table(), [&](const Member& a, const Member& b) {
    workspace.charge(sizeof(Value) + b.key.size());
    return a.key == b.key && equal(a.value, b.value, workspace);
  });
}

bool is_ordered(Op op, Value left, Value right, Workspace& workspace) {
  const std::partial_ordering found = order(op, left, right, workspace);
  return found != std::partial_ordering::unordered &&
         relates(op, static_cast<int>(found > 0), static_cast<int>(found < 0));
}

bool contains(Op op, Value item, Value whole, Workspace& workspace) {
  if (whole.is_list()) {
    workspace.skim(whole);
    for (const Value each : whole.as_list()) {
      if (equal(item, each, workspace)) return true;
    }
    return false;
  }
  workspace.skim(item);
  if (whole.is_table() && item.kind() < Kind::list) return item.is_text() && !whole[item.as_text()].is_absent();
  if (!whole.is_text() || !item.is_text()) refuse_operands(op, item, whole);
  charge_search(whole.as_text(), item.as_text(), workspace);
  return whole.as_text().find(item.as_text()) != std::string_view::npos;
}

Value arithmetic(Op op, Value left, Value right, Workspace& workspace) {
  const Value a = promote(left);
  const Value b = promote(right);
  if (a.is_number() && b.is_number()) return number_arithmetic(op, a, b);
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

bool holds(Op op, Value left, Value right, Workspace& workspace) { return compares(op, left, right, workspace); }

Value item_at(Value owner, Value index, Workspace& workspace) {
  if (owner.is_table() && index.is_text()) {
    workspace.skim(index);
    const Value member = owner[index.as_text()];
    if (member.is_absent()) throw FormulaError{"the table has no such key"};
    return member;
  }
  const Int length = length_for_indexing(owner, workspace);
  const Int at = index_from_start(index, length);
  if (at < 0 || at >= length)
    throw FormulaError{formatted("index {} is outside a length of {}", promote(index).as_int(), length)};
  return owner.is_list() ? owner.as_list()[static_cast<std::size_t>(at)] : part_of(owner, length, at, at + 1);
}

Value slice_of(Value owner, Value from, Value to, Workspace& workspace) {
  const Int length = length_for_indexing(owner, workspace);
  const auto bound = [&](Value index, Int open) {
    return index.is_null() ? open : std::clamp<Int>(index_from_start(index, length), 0, length);
  };
  return part_of(owner, length, bound(from, 0), bound(to, length));
}

std::span<const Value> items_of(Value value, Workspace& workspace) {
  workspace.skim(value);
  if (value.is_list()) return value.as_list();
  if (!value.is_text() && !value.is_table())
    throw FormulaError{formatted("expected a list, not {}", describe(value.kind()))};
  const std::size_t count = value.is_text() ? length_of(value.as_text()) : value.as_table().size();
  workspace.reserve(count * sizeof(Value));
  const auto items = absent_values(workspace.arena(), count);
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

std::size_t length_of(std::string_view text) { return is_ascii(text) ? text.size() : count_code_points(text); }

void charge_search(std::string_view text, std::string_view part, Workspace& workspace) {
  workspace.charge(text.size() * (1 + part.size() / 32));
}

}  // namespace roux
