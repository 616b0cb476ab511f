#pragma once

#include <algorithm>
#include <compare>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/arena.hpp"
#include "roux/value.hpp"

namespace roux {

/// The member that makes a table a Python object.
constexpr std::string_view target_key = "_target_";
/// A table's member that says whether its keys of digits are integers in YAML, where its name would say otherwise.
constexpr std::string_view integer_keys_key = "_integer_keys_";
/// Stands in reports for a secret's value.
constexpr Value masked = Value::text("***");

/// The fields or list indexes that lead from a key's value to a part of it.
using Path = std::span<const std::string_view>;

using Texts = std::span<const std::string_view>;

inline bool is_one_of(std::string_view text, Texts texts) { return std::ranges::find(texts, text) != texts.end(); }

/// "an integer", "text".
std::string_view describe(Kind kind);

/// Exact, also for integers that a float cannot hold.
std::partial_ordering compare_numbers(Value left, Value right);
/// A total order that agrees with ==.
std::weak_ordering compare(Value left, Value right);
/// Equal, and of the same kinds throughout: 1 differs from 1.0.
bool identical(Value left, Value right);

struct ValueLess {
  bool operator()(Value left, Value right) const { return compare(left, right) < 0; }
};

inline bool is_object(Value value) { return !value[target_key].is_absent(); }
inline Value or_null(Value value) { return value.is_absent() ? Value::null() : value; }
/// None for what is no list.
inline std::span<const Value> items_if_list(Value value) {
  return value.is_list() ? value.as_list() : std::span<const Value>();
}

/// Whether one path starts with the other.
bool overlap(Path one, Path other);
/// Absent where the path leads nowhere.
Value follow(Value value, Path path);

inline Value make_text(Arena& arena, std::string_view text) { return Value::text(arena.text(text)); }
inline Value make_list(Arena& arena, std::span<const Value> items) { return Value::list(arena.copy(items)); }
/// A copy that owes nothing to where the value lives.
Value copy_value(Value value, Arena& arena);
/// Whether the keys of digits are integers in a table that stands under `name`. `names` lists those where they are.
bool has_integer_keys(Value table, std::string_view name, Value names);
/// Sorts the members.
Value make_table(Arena& arena, std::span<const Member> members);

}  // namespace roux
