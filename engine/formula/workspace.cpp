#include "formula/workspace.hpp"

#include <cstring>

#include "core/format.hpp"
#include "core/values.hpp"
#include "formula/formula.hpp"

namespace roux {
namespace {

void refuse_if_large(std::size_t bytes) {
  if (bytes <= limits::value_bytes) return;
  throw FormulaError{formatted("the value is larger than the limit of {} MiB", limits::value_bytes / limits::mebibyte)};
}

std::size_t own_weight(Value value) { return sizeof(Value) + (value.is_text() ? value.as_text().size() : 0); }

void add_weight(Value value, std::size_t depth, std::size_t& total) {
  if (depth > limits::nesting)
    throw FormulaError{formatted("the value nests deeper than the limit of {}", limits::nesting)};
  total += own_weight(value);
  refuse_if_large(total);
  if (value.is_list()) {
    for (const Value item : value.as_list()) {
      // Most lists are flat, and a call for each item would be most of their cost.
      if (item.kind() > Kind::text || depth == limits::nesting) {
        add_weight(item, depth + 1, total);
      } else {
        total += own_weight(item);
      }
    }
    refuse_if_large(total);
  } else if (value.is_table()) {
    for (const Member& member : value.as_table()) {
      total += member.key.size();
      add_weight(member.value, depth + 1, total);
    }
  }
}

}  // namespace

std::span<Value> absent_values(Arena& arena, std::size_t count) {
  static_assert(Kind::absent == Kind{0} && std::is_trivially_copyable_v<Value>);
  if (count == 0) return {};
  void* room = arena.allocate(count * sizeof(Value), alignof(Value));
  return {static_cast<Value*>(std::memset(room, 0, count * sizeof(Value))), count};
}

void Workspace::refuse_work() {
  left_ = 0;
  throw FormulaError{formatted("the formulas build and compare more than the limit of {} MiB in all",
                               limits::work_bytes / limits::mebibyte)};
}

void Workspace::reserve(std::size_t bytes) {
  refuse_if_large(bytes);
  charge(bytes);
}

std::size_t Workspace::weigh_parts(Value value) {
  std::size_t total = 0;
  try {
    add_weight(value, 0, total);
  } catch (const FormulaError&) {
    charge(total);
    throw;
  }
  charge(total);
  return total;
}

Value Workspace::text(std::string_view text) {
  reserve(text.size());
  return make_text(arena_, text);
}

Value Workspace::list(std::span<const Value> items) {
  weigh(Value::list(items));
  return make_list(arena_, items);
}

Value Workspace::keep_list(std::span<const Value> items) {
  weigh(Value::list(items));
  return Value::list(items);
}

}  // namespace roux
