#include "formula/functions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/output.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "formula/layout.hpp"
#include "formula/operators.hpp"

namespace roux {
namespace {

using Int = std::int64_t;
using Arguments = std::span<const Value>;

Value need(Kind kind, Value value) {
  if (value.kind() != kind)
    throw FormulaError{formatted("expected {}, not {}", describe(kind), describe(value.kind()))};
  return value;
}

Int integer(Value value) { return need(Kind::integer, promote(value)).as_int(); }
std::string_view text(Value value) { return need(Kind::text, value).as_text(); }
Value count_of(std::size_t count) { return Value::integer(static_cast<Int>(count)); }

Value number(Value value) {
  if (!promote(value).is_number()) throw FormulaError{formatted("expected a number, not {}", describe(value.kind()))};
  return promote(value);
}

Value whole(double number) {
  if (std::isnan(number) || number < -0x1p63 || number >= 0x1p63)
    throw FormulaError{"the result does not fit in 64 bits"};
  return Value::integer(static_cast<Int>(number));
}

/// As Python reads a number from text: blanks around it, a plus sign and underscores between digits are allowed.
std::string bare_number(Value value) {
  const std::string_view typed = trim(value.as_text());
  std::string bare;
  for (std::size_t i = 0; i < typed.size(); ++i) {
    const bool digit_follows = i + 1 < typed.size() && is_digit(typed[i + 1]);
    if (!digit_follows || (i == 0 ? typed[i] != '+' : typed[i] != '_' || !is_digit(typed[i - 1]))) bare += typed[i];
  }
  return bare;
}

Value to_int(Arguments given, Workspace& /*unused*/) {
  if (given[0].kind() == Kind::real) return whole(given[0].as_float());
  if (!given[0].is_text()) return number(given[0]);
  const std::string digits = bare_number(given[0]);
  Int result = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), result);
  if (error != std::errc() || end != digits.data() + digits.size())
    throw FormulaError{"the text is not a 64-bit integer"};
  return Value::integer(result);
}

Value to_float(Arguments given, Workspace& /*unused*/) {
  if (!given[0].is_text()) return Value::real(number(given[0]).as_float());
  const auto result = parse_float(bare_number(given[0]));
  if (!result) throw FormulaError{"the text is not a number"};
  return Value::real(*result);
}

Value absolute(Arguments given, Workspace& /*unused*/) {
  const Value value = number(given[0]);
  return std::signbit(value.as_float()) ? with_sign(Op::negate, value) : value;
}

Value square_root(Arguments given, Workspace& /*unused*/) {
  const double value = number(given[0]).as_float();
  if (value < 0) throw FormulaError{"the number is negative"};
  return Value::real(std::sqrt(value));
}

Value power(Arguments given, Workspace& /*unused*/) {
  const double result = std::pow(number(given[0]).as_float(), number(given[1]).as_float());
  if (!std::isfinite(result)) throw FormulaError{"the result is no finite number"};
  return Value::real(result);
}

Value binary_logarithm(Arguments given, Workspace& /*unused*/) {
  const double value = number(given[0]).as_float();
  if (value <= 0) throw FormulaError{"the number is not positive"};
  return Value::real(std::log2(value));
}

Value member(Arguments given, Workspace& /*unused*/) {
  return given[1].is_text() ? or_null(need(Kind::table, given[0])[given[1].as_text()]) : Value::null();
}

Value length(Arguments given, Workspace& workspace) {
  return count_of(given[0].is_text() ? count_code_points(given[0].as_text()) : items_of(given[0], workspace).size());
}

template <Op Better>
Value best(Arguments given, Workspace& workspace) {
  const Arguments items = given.size() == 1 ? items_of(given[0], workspace) : given;
  if (items.empty()) throw FormulaError{"the list is empty"};
  Value result = items[0];
  for (const Value item : items.subspan(1)) {
    if (holds(Better, item, result, workspace)) result = item;
  }
  return result;
}

template <Op Combine, Int Start>
Value fold(Arguments given, Workspace& workspace) {
  Value result = Value::integer(Start);
  for (const Value item : items_of(given[0], workspace)) result = arithmetic(Combine, result, number(item), workspace);
  return result;
}

Value range(Arguments given, Workspace& workspace) {
  const Int stop = integer(given[given.size() == 1 ? 0 : 1]);
  const Int step = given.size() == 3 ? integer(given[2]) : 1;
  if (step == 0) throw FormulaError{"the step is zero"};
  std::vector<Value> items;
  for (Int next = given.size() == 1 ? 0 : integer(given[0]); step > 0 ? next < stop : next > stop;) {
    items.push_back(Value::integer(next));
    if (__builtin_add_overflow(next, step, &next) || items.size() * sizeof(Value) > limits::value_bytes) break;
  }
  return workspace.list(items);
}

Value sorted(Arguments given, Workspace& workspace) {
  const auto items = workspace.arena().copy(items_of(given[0], workspace));
  // A merge sort stays in bounds even where NaN breaks the order.
  std::ranges::stable_sort(items, [&](Value a, Value b) {
    workspace.charge(sizeof(Value));
    return holds(Op::less, a, b, workspace);
  });
  return Value::list(items);
}

std::vector<std::string_view> pieces(Value whole_text, Value separator, Workspace& workspace) {
  if (text(separator).empty()) throw FormulaError{"the text to look for is empty"};
  charge_search(text(whole_text), text(separator), workspace);
  auto parts = split(text(whole_text), text(separator));
  workspace.charge(parts.size() * sizeof(Value));
  return parts;
}

Value text_list(const std::vector<std::string_view>& parts, Workspace& workspace) {
  std::vector<Value> items(parts.size());
  std::ranges::transform(parts, items.begin(), Value::text);
  return workspace.list(items);
}

Value joined(const std::vector<std::string_view>& parts, std::string_view separator, Workspace& workspace) {
  workspace.reserve(parts.size() * separator.size());
  return workspace.text(join(parts, separator));
}

Value join_items(Arguments given, Workspace& workspace) {
  std::vector<std::string_view> parts;
  for (const Value item : items_of(given[0], workspace)) parts.push_back(text(item));
  return joined(parts, text(given[1]), workspace);
}

Value count(Arguments given, Workspace& workspace) {
  if (given[0].is_text() && text(given[1]).size() == 1) {
    return Value::integer(std::ranges::count(given[0].as_text(), given[1].as_text()[0]));
  }
  if (given[0].is_text()) return count_of(pieces(given[0], given[1], workspace).size() - 1);
  return Value::integer(std::ranges::count_if(items_of(given[0], workspace),
                                              [&](Value item) { return holds(Op::equal, given[1], item, workspace); }));
}

template <bool FromEnd>
Value find(Arguments given, Workspace& workspace) {
  const std::string_view whole_text = text(given[0]);
  charge_search(whole_text, text(given[1]), workspace);
  const std::size_t at = FromEnd ? whole_text.rfind(text(given[1])) : whole_text.find(text(given[1]));
  return at == std::string_view::npos ? Value::integer(-1) : count_of(count_code_points(whole_text.substr(0, at)));
}

template <Op Test>
Value filter(Arguments given, Workspace& workspace) {
  const auto list = [](Value value) { return value.is_null() ? Value::list({}) : need(Kind::list, value); };
  std::vector<Value> kept;
  for (const Value item : list(given[0]).as_list()) {
    if (holds(Test, item, list(given[1]), workspace)) kept.push_back(item);
  }
  return workspace.list(kept);
}

Value type_name(Arguments given, Workspace& /*unused*/) {
  constexpr std::array<std::string_view, 8> names = {"null", "null", "bool", "int", "float", "text", "list", "table"};
  return Value::text(names.at(static_cast<std::size_t>(given[0].kind())));
}

Value stages(Arguments given, Workspace& workspace) {
  // A short text may expand to the limit and then turn out malformed.
  workspace.charge(8 * limits::layout_items);
  const auto layout = expand_layout(given[0]);
  return layout ? text_list(split(workspace.text(*layout).as_text(), "|"), workspace) : Value::null();
}

Value multiples_near(Arguments given, Workspace& workspace) {
  const Int near = integer(given[0]);
  const Int step = integer(given[1]);
  std::vector<Value> found;
  if (step > 0) {
    const Int below = std::max<Int>(near, 0) / step * step;
    if (below > 0) found.push_back(Value::integer(below));
    if (Int above = 0; !__builtin_add_overflow(below, step, &above)) found.push_back(Value::integer(above));
  }
  return workspace.list(found);
}

Value divisors(Arguments given, Workspace& workspace) {
  const Int whole_number = integer(given[0]);
  std::vector<Value> found;
  for (Int small = 1; small <= whole_number / small; ++small) {
    workspace.charge(sizeof(Value));
    if (whole_number % small != 0) continue;
    found.push_back(Value::integer(small));
    if (small != whole_number / small) found.push_back(Value::integer(whole_number / small));
  }
  std::ranges::sort(found, ValueLess());
  return workspace.list(found);
}

struct Function {
  std::string_view name;
  std::size_t least;
  std::size_t most;
  Value (*call)(Arguments, Workspace&);
};

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

constexpr auto functions = std::to_array<Function>({
    {"abs", 1, 1, absolute},
    {"all", 1, 1,
     [](Arguments a, Workspace& w) { return Value::boolean(std::ranges::all_of(items_of(a[0], w), truthy)); }},
    {"any", 1, 1,
     [](Arguments a, Workspace& w) { return Value::boolean(std::ranges::any_of(items_of(a[0], w), truthy)); }},
    {"bool", 1, 1, [](Arguments a, Workspace&) { return Value::boolean(truthy(a[0])); }},
    {"ceil", 1, 1,
     [](Arguments a, Workspace&) {
       return a[0].kind() == Kind::real ? whole(std::ceil(a[0].as_float())) : number(a[0]);
     }},
    {"common", 2, 2, filter<Op::in>},
    {"count", 2, 2, count},
    {"divisors", 1, 1, divisors},
    {"find", 2, 2, find<false>},
    {"float", 1, 1, to_float},
    {"get", 2, 2, member},
    {"int", 1, 1, to_int},
    {"join", 2, 2, join_items},
    {"len", 1, 1, length},
    {"log2", 1, 1, binary_logarithm},
    {"lower", 1, 1, [](Arguments a, Workspace& w) { return w.text(lower(text(a[0]))); }},
    {"max", 1, any_number, best<Op::greater>},
    {"min", 1, any_number, best<Op::less>},
    {"multiples_near", 2, 2, multiples_near},
    {"pow", 2, 2, power},
    {"product", 1, 1, fold<Op::multiply, 1>},
    {"range", 1, 3, range},
    {"replace", 3, 3, [](Arguments a, Workspace& w) { return joined(pieces(a[0], a[1], w), text(a[2]), w); }},
    {"rfind", 2, 2, find<true>},
    {"round", 1, 1,
     [](Arguments a, Workspace&) {
       return a[0].kind() == Kind::real ? whole(std::nearbyint(a[0].as_float())) : number(a[0]);
     }},
    {"sorted", 1, 1, sorted},
    {"split", 2, 2, [](Arguments a, Workspace& w) { return text_list(pieces(a[0], a[1], w), w); }},
    {"sqrt", 1, 1, square_root},
    {"stages", 1, 1, stages},
    {"str", 1, 1, [](Arguments a, Workspace& w) { return a[0].is_text() ? a[0] : w.text(python_text(a[0])); }},
    {"strip", 1, 1, [](Arguments a, Workspace&) { return Value::text(trim(text(a[0]))); }},
    {"sum", 1, 1, fold<Op::add, 0>},
    {"type", 1, 1, type_name},
    {"without", 2, 2, filter<Op::not_in>},
});

std::string python_repr(Value value) {
  if (!value.is_text()) return python_text(value);
  const std::string_view raw = value.as_text();
  const bool double_quotes = raw.find('\'') != std::string_view::npos && raw.find('"') == std::string_view::npos;
  const std::string body =
      printable(replace_all(replace_all(replace_all(raw, "\\", "\\\\"), "\t", "\\t"), "\r", "\\r"));
  return double_quotes ? '"' + body + '"' : '\'' + replace_all(body, "'", "\\'") + '\'';
}

}  // namespace

std::uint32_t find_function(std::string_view name, std::size_t argument_count) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  if (found == functions.end()) {
    Nearest nearest(name);
    for (const Function& function : functions) nearest.consider(function.name);
    throw FormulaError{formatted("unknown function `{}`", shorten(name)), nearest.hint()};
  }
  if (argument_count < found->least || argument_count > found->most) {
    throw FormulaError{formatted("`{}` does not take {}", name, counted(argument_count, "argument"))};
  }
  return static_cast<std::uint32_t>(found - functions.begin());
}

Value call_function(std::uint32_t function, std::span<const Value> arguments, Workspace& workspace) {
  for (const Value argument : arguments) workspace.weigh(argument);
  try {
    return functions.at(function).call(arguments, workspace);
  } catch (FormulaError& error) {
    error.message = formatted("{}(): {}", functions.at(function).name, error.message);
    throw;
  }
}

std::string python_text(Value value) {
  std::vector<std::string> parts;
  switch (value.kind()) {
    case Kind::boolean: return value.as_bool() ? "True" : "False";
    case Kind::integer: return std::to_string(value.as_int());
    case Kind::real: return float_text(value.as_float());
    case Kind::text: return std::string(value.as_text());
    case Kind::list:
      for (const Value item : value.as_list()) parts.push_back(python_repr(item));
      return '[' + join(parts, ", ") + ']';
    case Kind::table:
      for (const auto& [key, item] : value.as_table())
        parts.push_back(python_repr(Value::text(key)) + ": " + python_repr(item));
      return '{' + join(parts, ", ") + '}';
    default: return "None";
  }
}

}  // namespace roux
