#pragma once

#include <vector>

#include "formula/formula.hpp"
#include "formula/workspace.hpp"

// Python's operators. Each throws FormulaError where Python would raise.
namespace roux {

[[gnu::always_inline]] inline bool truthy(Value value) {
  // The commonest first: a switch would be a jump that is hard to predict.
  if (value.kind() == Kind::boolean) return value.as_bool();
  if (!value.is_set()) return false;
  if (value.is_number()) return value.kind() == Kind::integer ? value.as_int() != 0 : value.as_float() != 0;
  if (value.is_text()) return !value.as_text().empty();
  return value.is_list() ? !value.as_list().empty() : !value.as_table().empty();
}

/// Python counts a boolean as the integer 0 or 1.
inline Value promote(Value value) {
  return value.kind() == Kind::boolean ? Value::integer(value.as_bool() ? 1 : 0) : value;
}

/// `op` is one of `add` to `modulo`.
Value arithmetic(Op op, Value left, Value right, Workspace& workspace);
/// `op` is `negate` or `plus`.
Value with_sign(Op op, Value value);
/// `op` is one of `equal` to `not_in`.
bool holds(Op op, Value left, Value right, Workspace& workspace);
Value item_at(Value owner, Value index, Workspace& workspace);
Value slice_of(Value owner, Value from, Value to, Workspace& workspace);
/// What a `for` goes through: a list's items, a text's characters, a table's keys.
std::span<const Value> items_of(Value value, Workspace& workspace);
/// As `count_code_points`, and quick for ASCII.
std::size_t length_of(std::string_view text);
/// Pays for looking for `part` in `text`.
void charge_search(std::string_view text, std::string_view part, Workspace& workspace);

}  // namespace roux
