#include "core/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/json.hpp"
#include "core/text.hpp"
#include "roux/diagnostic.hpp"

namespace roux {
namespace {

long double widen(Value number) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "every integer must convert exactly");
  return number.kind() == Kind::integer ? static_cast<long double>(number.as_int()) : number.as_float();
}

std::weak_ordering order_numbers(Value left, Value right) {
  const std::partial_ordering order = compare_numbers(left, right);
  if (order == std::partial_ordering::unordered) return std::isnan(left.as_float()) <=> std::isnan(right.as_float());
  return static_cast<int>(order > 0) <=> static_cast<int>(order < 0);
}

template <class Range, class Compare>
std::weak_ordering order_ranges(const Range& left, const Range& right, Compare order) {
  return std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(), right.end(), order);
}

}  // namespace

std::string_view describe(Kind kind) {
  constexpr std::array<std::string_view, 8> names = {"nothing", "null", "a boolean", "an integer",
                                                     "a float", "text", "a list",    "a table"};
  return names.at(static_cast<std::size_t>(kind));
}

void Value::throw_wrong_kind(Kind wanted) const {
  throw Error(formatted("expected {}, found {}", describe(wanted), describe(kind())));
}

Value Value::operator[](std::string_view key) const {
  if (!is_table()) return {};
  const auto members = as_table();
  // Equality is settled by the sizes nearly always, so in a small table it beats a search by order.
  constexpr std::size_t few = 16;
  if (members.size() <= few) {
    for (const Member& member : members) {
      if (member.key == key) return member.value;
    }
    return {};
  }
  const auto found = std::ranges::lower_bound(members, key, {}, &Member::key);
  return found != members.end() && found->key == key ? found->value : Value();
}

std::string Value::json() const {
  Output out;
  write_json(out, *this);
  return out.take();
}

std::partial_ordering compare_numbers(Value left, Value right) {
  if (left.kind() == Kind::integer && right.kind() == Kind::integer) return left.as_int() <=> right.as_int();
  return widen(left) <=> widen(right);
}

std::weak_ordering compare(Value left, Value right) {
  if (left.is_number() && right.is_number()) return order_numbers(left, right);
  if (left.kind() != right.kind()) return left.kind() <=> right.kind();
  switch (left.kind()) {
    case Kind::boolean: return left.as_bool() <=> right.as_bool();
    case Kind::text: return left.as_text() <=> right.as_text();
    case Kind::list: return order_ranges(left.as_list(), right.as_list(), compare);
    case Kind::table:
      return order_ranges(left.as_table(), right.as_table(), [](const Member& a, const Member& b) {
        return a.key != b.key ? std::weak_ordering(a.key <=> b.key) : compare(a.value, b.value);
      });
    default: return std::weak_ordering::equivalent;
  }
}

bool operator==(Value left, Value right) {
  if (left.kind() != right.kind()) return left.is_number() && right.is_number() && compare_numbers(left, right) == 0;
  if (left.kind() == Kind::boolean) return left.as_bool() == right.as_bool();
  if (left.is_text()) return left.as_text() == right.as_text();
  return !left.is_set() || compare(left, right) == 0;
}

bool identical(Value left, Value right) {
  if (left.kind() != right.kind()) return false;
  switch (left.kind()) {
    case Kind::real:
      return left == right && (left.as_float() != 0 || std::signbit(left.as_float()) == std::signbit(right.as_float()));
    case Kind::list: return std::ranges::equal(left.as_list(), right.as_list(), identical);
    case Kind::table:
      return std::ranges::equal(left.as_table(), right.as_table(), [](const Member& a, const Member& b) {
        return a.key == b.key && identical(a.value, b.value);
      });
    default: return left == right;
  }
}

Value follow(Value value, Path path) {
  for (const std::string_view part : path) {
    if (value.is_list()) {
      const auto index = static_cast<std::size_t>(plain_integer(part).value_or(-1));
      value = index < value.as_list().size() ? value.as_list()[index] : Value();
    } else {
      value = value[part];
    }
  }
  return value;
}

bool overlap(Path one, Path other) {
  const std::size_t shared = std::min(one.size(), other.size());
  return std::ranges::equal(one.first(shared), other.first(shared));
}

Value copy_value(Value value, Arena& arena) {
  if (value.is_text()) return make_text(arena, value.as_text());
  if (value.is_list()) {
    const auto items = arena.copy(value.as_list());
    for (Value& item : items) item = copy_value(item, arena);
    return Value::list(items);
  }
  if (!value.is_table()) return value;
  const auto members = arena.copy(value.as_table());
  for (Member& member : members) member = {arena.text(member.key), copy_value(member.value, arena)};
  return Value::table(members.data(), members.size());
}

bool has_integer_keys(Value table, std::string_view name, Value names) {
  if (const Value stated = table[integer_keys_key]; !stated.is_absent()) return stated == Value::boolean(true);
  return std::ranges::find(names.as_list(), Value::text(name)) != names.as_list().end();
}

Value make_table(Arena& arena, std::span<const Member> members) {
  const auto kept = arena.copy(members);
  // A section's members come in order, but for one or two at the end.
  const auto rest = std::ranges::is_sorted_until(kept, {}, &Member::key);
  std::ranges::sort(rest, kept.end(), {}, &Member::key);
  std::ranges::inplace_merge(kept, rest, {}, &Member::key);
  return Value::table(kept.data(), kept.size());
}

}  // namespace roux
