#pragma once

#include <cstddef>

#include "core/arena.hpp"
#include "core/limits.hpp"
#include "roux/value.hpp"

namespace roux {

/// Where formulas put what they compute, and the budget that keeps them from running away.
/// Past a limit, each member throws FormulaError.
class Workspace {
 public:
  explicit Workspace(Arena& arena) : arena_(arena) {}

  Arena& arena() { return arena_; }

  void charge(std::size_t bytes) {
    if (bytes > left_) refuse_work();
    left_ -= bytes;
  }
  /// Charges for building a value of this size.
  void reserve(std::size_t bytes);
  /// Charges for walking the value, and gives its size with shared parts counted each time.
  std::size_t weigh(Value value) { return value.kind() < Kind::text ? 0 : weigh_parts(value); }
  bool exhausted() const { return left_ == 0; }

  Value text(std::string_view text);
  Value list(std::span<const Value> items);

 private:
  [[noreturn]] void refuse_work();
  std::size_t weigh_parts(Value value);

  Arena& arena_;
  std::size_t left_ = limits::work_bytes;
};

}  // namespace roux
