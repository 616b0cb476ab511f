#include "formula/functions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "core/output.hpp"
#include "core/put_text.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "formula/inline_operators.hpp"
#include "formula/layout.hpp"

namespace roux {
namespace {

using Int = std::int64_t;
using Arguments = std::span<const Value>;

[[gnu::always_inline]] inline Value need(Kind kind, Value value) {
  if (value.kind() != kind) refuse_kind(describe(kind), value);
  return value;
}

[[gnu::always_inline]] inline std::string_view text(Value value) { return need(Kind::text, value).as_text(); }
Value count_of(std::size_t count) { return Value::integer(static_cast<Int>(count)); }

Value whole(double number) {
  if (std::isnan(number) || number < -0x1p63 || number >= 0x1p63) refuse_overflow();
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
  if (!given[0].is_text()) return number_of(given[0]);
  const std::string digits = bare_number(given[0]);
  Int result = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), result);
  if (error != std::errc() || end != digits.data() + digits.size())
    throw FormulaError{"the text is not a 64-bit integer"};
  return Value::integer(result);
}

Value to_float(Arguments given, Workspace& /*unused*/) {
  if (!given[0].is_text()) return Value::real(number_of(given[0]).as_float());
  const auto result = parse_float(bare_number(given[0]));
  if (!result) throw FormulaError{"the text is not a number"};
  return Value::real(*result);
}

Value absolute(Arguments given, Workspace& /*unused*/) {
  const Value value = number_of(given[0]);
  return std::signbit(value.as_float()) ? with_sign(Op::negate, value) : value;
}

Value square_root(Arguments given, Workspace& /*unused*/) {
  const double value = number_of(given[0]).as_float();
  if (value < 0) throw FormulaError{"the number is negative"};
  return Value::real(std::sqrt(value));
}

Value power(Arguments given, Workspace& /*unused*/) {
  const double result = std::pow(number_of(given[0]).as_float(), number_of(given[1]).as_float());
  if (!std::isfinite(result)) throw FormulaError{"the result is no finite number"};
  return Value::real(result);
}

Value binary_logarithm(Arguments given, Workspace& /*unused*/) {
  const double value = number_of(given[0]).as_float();
  if (value <= 0) throw FormulaError{"the number is not positive"};
  return Value::real(std::log2(value));
}

Value member(Arguments given, Workspace& /*unused*/) {
  return given[1].is_text() ? or_null(need(Kind::table, given[0])[given[1].as_text()]) : Value::null();
}

Value length(Arguments given, Workspace& workspace) {
  return count_of(given[0].is_text() ? length_of(given[0].as_text()) : items_of(given[0], workspace).size());
}

template <Op Better>
Value best(Arguments given, Workspace& workspace) {
  const Arguments items = given.size() == 1 ? items_of(given[0], workspace) : given;
  if (items.empty()) throw FormulaError{"the list is empty"};
  Value result = items[0];
  for (const Value item : items.subspan(1)) {
    if (compares(Better, item, result, workspace)) result = item;
  }
  return result;
}

template <Op Combine, Int Start>
Value fold(Arguments given, Workspace& workspace) {
  Value result = Value::integer(Start);
  for (const Value item : items_of(given[0], workspace))
    result = calculate(Combine, result, number_of(item), workspace);
  return result;
}

Value range(Arguments given, Workspace& workspace) {
  const Int stop = integer_of(given[given.size() == 1 ? 0 : 1]);
  const Int step = given.size() == 3 ? integer_of(given[2]) : 1;
  if (step == 0) throw FormulaError{"the step is zero"};
  const Int start = given.size() == 1 ? 0 : integer_of(given[0]);
  if (step > 0 ? start >= stop : start <= stop) return Value::list({});
  // Unsigned, since the distance may not fit in an Int.
  const auto distance = [&](Int from, Int to) {
    const std::uint64_t forward = static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
    return step > 0 ? forward : 0 - forward;
  };
  const std::size_t count =
      std::min<std::uint64_t>((distance(start, stop) - 1) / distance(0, step) + 1, limits::value_bytes);
  workspace.reserve((count + 1) * sizeof(Value));
  const auto items = absent_values(workspace.arena(), count);
  items[0] = Value::integer(start);
  for (std::size_t i = 1; i < count; ++i) items[i] = Value::integer(items[i - 1].as_int() + step);
  return Value::list(items);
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

std::size_t count_byte(std::string_view text, char byte) {
  constexpr std::uint64_t ones = 0x0101010101010101U;
  constexpr std::uint64_t low_bits = 0x7F * ones;
  std::size_t count = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    word ^= ones * static_cast<unsigned char>(byte);
    // A 1 in each byte that is now zero; the product sums them in its top byte.
    const std::uint64_t found = ~(((word & low_bits) + low_bits) | word | low_bits) >> 7U;
    count += found * ones >> 56U;
  }
  return count + static_cast<std::size_t>(std::ranges::count(text, byte));
}

/// A text, cut at a separator.
class Pieces {
 public:
  Pieces(Value whole_text, Value separator, Workspace& workspace) : separator_(text(separator)) {
    if (separator_.empty()) throw FormulaError{"the text to look for is empty"};
    whole_ = text(whole_text);
    charge_search(whole_, separator_, workspace);
    if (separator_.size() == 1) {
      count_ = count_byte(whole_, separator_[0]) + 1;
    } else {
      for_each([&](std::string_view /*piece*/) { ++count_; });
    }
    workspace.charge(count_ * sizeof(Value));
  }

  std::size_t count() const { return count_; }
  std::size_t bytes() const { return whole_.size() - (count_ - 1) * separator_.size(); }

  template <class Visit>
  void for_each(Visit visit) const {
    // Pieces are a few letters long, so a plain loop beats a call of `find` for each.
    const std::string_view separator = separator_;
    const char* start = whole_.data();
    const char* end = start + whole_.size();
    for (const char* at = start; at != end;) {
      if (*at == separator[0] && (separator.size() == 1 || stands_at(at, end))) {
        visit(std::string_view(start, at));
        start = at += separator.size();
      } else {
        ++at;
      }
    }
    visit(std::string_view(start, end));
  }

 private:
  bool stands_at(const char* at, const char* end) const {
    const std::string_view rest(at, end);
    return rest.size() >= separator_.size() && rest[1] == separator_[1] &&
           (separator_.size() == 2 || rest.starts_with(separator_));
  }

  std::string_view separator_;
  std::string_view whole_;
  std::size_t count_ = 0;
};

/// Joins `count` texts of `bytes` in all, straight into the arena.
class Joiner {
 public:
  Joiner(std::size_t count, std::size_t bytes, std::string_view separator, Workspace& workspace)
      : separator_(separator) {
    const std::size_t size = count == 0 ? 0 : bytes + (count - 1) * separator.size();
    workspace.reserve(size);
    whole_ = {workspace.arena().room_for<char>(size), size};
    next_ = whole_.data();
  }

  [[gnu::always_inline]] void add(std::string_view piece) {
    if (!std::exchange(is_first_, false)) append(separator_);
    append(piece);
  }
  Value finish() const { return Value::text({whole_.data(), whole_.size()}); }

 private:
  [[gnu::always_inline]] void append(std::string_view part) { next_ = put_text(next_, part); }

  std::string_view separator_;
  std::span<char> whole_;
  char* next_ = nullptr;
  bool is_first_ = true;
};

Value split_text(Value whole_text, Value separator, Workspace& workspace) {
  const Pieces pieces(whole_text, separator, workspace);
  workspace.reserve((pieces.count() + 1) * sizeof(Value) + pieces.bytes());
  const auto items = absent_values(workspace.arena(), pieces.count());
  Value* next = items.data();
  pieces.for_each([&](std::string_view piece) { *next++ = Value::text(piece); });
  return Value::list(items);
}

Value replace(Arguments given, Workspace& workspace) {
  const std::string_view replacement = text(given[2]);
  const Pieces pieces(given[0], given[1], workspace);
  if (pieces.count() == 1) return given[0];
  Joiner joiner(pieces.count(), pieces.bytes(), replacement, workspace);
  pieces.for_each([&](std::string_view piece) { joiner.add(piece); });
  return joiner.finish();
}

Value join_items(Arguments given, Workspace& workspace) {
  const auto items = items_of(given[0], workspace);
  std::size_t bytes = 0;
  for (const Value item : items) bytes += text(item).size();
  Joiner joiner(items.size(), bytes, text(given[1]), workspace);
  for (const Value item : items) joiner.add(item.as_text());
  return joiner.finish();
}

Value to_text(Arguments given, Workspace& workspace) {
  if (given[0].is_text()) return given[0];
  workspace.weigh(given[0]);
  return workspace.text(python_text(given[0]));
}

Value count(Arguments given, Workspace& workspace) {
  if (given[0].is_text() && text(given[1]).size() == 1) {
    return count_of(count_byte(given[0].as_text(), given[1].as_text()[0]));
  }
  if (given[0].is_text()) return count_of(Pieces(given[0], given[1], workspace).count() - 1);
  return Value::integer(std::ranges::count_if(items_of(given[0], workspace),
                                              [&](Value item) { return equal(given[1], item, workspace); }));
}

template <bool FromEnd>
Value find(Arguments given, Workspace& workspace) {
  const std::string_view whole_text = text(given[0]);
  charge_search(whole_text, text(given[1]), workspace);
  const auto search = [&](auto wanted) { return FromEnd ? whole_text.rfind(wanted) : whole_text.find(wanted); };
  const std::size_t at = text(given[1]).size() == 1 ? search(given[1].as_text()[0]) : search(given[1].as_text());
  return at == std::string_view::npos ? Value::integer(-1) : count_of(length_of(whole_text.substr(0, at)));
}

template <Op Test>
Value filter(Arguments given, Workspace& workspace) {
  const auto list = [](Value value) { return value.is_null() ? Value::list({}) : need(Kind::list, value); };
  const auto kept = workspace.items(list(given[0]).as_list().size());
  std::size_t count = 0;
  for (const Value item : list(given[0]).as_list()) {
    if (compares(Test, item, list(given[1]), workspace)) kept[count++] = item;
  }
  return Value::list(kept.first(count));
}

Value type_name(Arguments given, Workspace& /*unused*/) {
  static constexpr std::array<std::string_view, 8> names = {"null",  "null", "bool", "int",
                                                            "float", "text", "list", "table"};
  return Value::text(names.at(static_cast<std::size_t>(given[0].kind())));
}

Value stages(Arguments given, Workspace& workspace) {
  // A short text may expand to the limit and then turn out malformed.
  workspace.charge(8 * limits::layout_items);
  const auto layout = expand_layout(given[0]);
  return layout ? split_text(workspace.text(*layout), Value::text("|"), workspace) : Value::null();
}

Value multiples_near(Arguments given, Workspace& workspace) {
  const Int near = integer_of(given[0]);
  const Int step = integer_of(given[1]);
  std::vector<Value> found;
  if (step > 0) {
    const Int below = std::max<Int>(near, 0) / step * step;
    if (below > 0) found.push_back(Value::integer(below));
    if (Int above = 0; !__builtin_add_overflow(below, step, &above)) found.push_back(Value::integer(above));
  }
  return workspace.list(found);
}

Value divisors(Arguments given, Workspace& workspace) {
  const Int whole_number = integer_of(given[0]);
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
       return a[0].kind() == Kind::real ? whole(std::ceil(a[0].as_float())) : number_of(a[0]);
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
    {"replace", 3, 3, replace},
    {"rfind", 2, 2, find<true>},
    {"round", 1, 1,
     [](Arguments a, Workspace&) {
       return a[0].kind() == Kind::real ? whole(std::nearbyint(a[0].as_float())) : number_of(a[0]);
     }},
    {"sorted", 1, 1, sorted},
    {"split", 2, 2, [](Arguments a, Workspace& w) { return split_text(a[0], a[1], w); }},
    {"sqrt", 1, 1, square_root},
    {"stages", 1, 1, stages},
    {"str", 1, 1, to_text},
    {"strip", 1, 1, [](Arguments a, Workspace&) { return Value::text(trim(text(a[0]))); }},
    {"sum", 1, 1, fold<Op::add, 0>},
    {"type", 1, 1, type_name},
    {"without", 2, 2, filter<Op::not_in>},
});

std::string python_quoted(std::string_view raw) {
  const bool double_quotes = raw.find('\'') != std::string_view::npos && raw.find('"') == std::string_view::npos;
  const std::string body =
      printable(replace_all(replace_all(replace_all(raw, "\\", "\\\\"), "\t", "\\t"), "\r", "\\r"));
  return double_quotes ? '"' + body + '"' : '\'' + replace_all(body, "'", "\\'") + '\'';
}

/// What Python's `repr` gives.
void write_python(Output& out, Value value) {
  std::string_view separator;
  switch (value.kind()) {
    case Kind::boolean: out << (value.as_bool() ? "True" : "False"); break;
    case Kind::integer: out.integer(value.as_int()); break;
    case Kind::real: out.real(value.as_float()); break;
    case Kind::text: out << python_quoted(value.as_text()); break;
    case Kind::list:
      out << '[';
      for (const Value& item : value.as_list()) write_python(&item == value.as_list().data() ? out : out << ", ", item);
      out << ']';
      break;
    case Kind::table:
      out << '{';
      for (const auto& [key, item] : value.as_table())
        write_python(out << std::exchange(separator, ", ") << python_quoted(key) << ": ", item);
      out << '}';
      break;
    default: out << "None";
  }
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
  for (const Value argument : arguments) workspace.skim(argument);
  try {
    return functions[function].call(arguments, workspace);
  } catch (FormulaError& error) {
    error.message = formatted("{}(): {}", functions.at(function).name, error.message);
    throw;
  }
}

std::string python_text(Value value) {
  if (value.is_text()) return std::string(value.as_text());
  Output out;
  write_python(out, value);
  return out.take();
}

}  // namespace roux
