#include "formula/workspace.hpp"

#include "core/format.hpp"
#include "core/values.hpp"
#include "formula/formula.hpp"

namespace roux {
namespace {

[[noreturn]] void refuse_size() {
  throw FormulaError{formatted("the value is larger than the limit of {} MiB", limits::value_bytes / limits::mebibyte)};
}

[[noreturn]] void refuse_depth() {
  throw FormulaError{formatted("the value nests deeper than the limit of {}", limits::nesting)};
}

void refuse_if_large(std::size_t bytes) {
  if (bytes > limits::value_bytes) refuse_size();
}

std::size_t own_weight(Value value) { return sizeof(Value) + (value.is_text() ? value.as_text().size() : 0); }

void add_weight(Value value, std::size_t depth, std::size_t& total) {
  if (depth > limits::nesting) refuse_depth();
  total += own_weight(value);
  refuse_if_large(total);
  if (value.is_list()) {
    // Most lists are flat, and a call for each item would be most of their cost.
    std::size_t flat = 0;
    const bool is_deepest = depth == limits::nesting;
    for (const Value& item : value.as_list()) {
      if (item.kind() < Kind::text && !is_deepest) {
        flat += sizeof(Value);
      } else if (item.is_text() && !is_deepest) {
        flat += own_weight(item);
      } else {
        add_weight(item, depth + 1, total);
      }
    }
    total += flat;
    refuse_if_large(total);
  } else if (value.is_table()) {
    for (const Member& member : value.as_table()) {
      total += member.key.size();
      add_weight(member.value, depth + 1, total);
    }
  }
}

}  // namespace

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
  if (value.is_text()) {
    reserve(own_weight(value));
    return own_weight(value);
  }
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
