#pragma once

#include <span>

#include "core/values.hpp"
#include "formula/inline_operators.hpp"

// What the functions of formulas share. Each throws FormulaError for an argument of another kind.
namespace roux {

using Arguments = std::span<const Value>;

[[gnu::always_inline]] inline Value need(Kind kind, Value value) {
  if (value.kind() != kind) refuse_kind(describe(kind), value);
  return value;
}

[[gnu::always_inline]] inline std::string_view text_of(Value value) { return need(Kind::text, value).as_text(); }
inline Value count_of(std::size_t count) { return Value::integer(static_cast<std::int64_t>(count)); }

}  // namespace roux
