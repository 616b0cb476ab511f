#pragma once

#include <cstddef>
#include <cstring>

#include "core/arena.hpp"
#include "core/limits.hpp"
#include "roux/value.hpp"

namespace roux {

/// As `Arena::array`, in a fraction of the time.
inline std::span<Value> absent_values(Arena& arena, std::size_t count) {
  static_assert(Kind::absent == Kind{0} && std::is_trivially_copyable_v<Value>);
  void* room = arena.room_for<Value>(count);
  return {static_cast<Value*>(std::memset(room, 0, count * sizeof(Value))), count};
}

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
  /// Charges for going over a text's bytes or a list's items, but not into the items.
  void skim(Value value) {
    if (value.is_text()) charge(value.as_text().size());
    if (value.is_list()) charge(value.as_list().size_bytes());
  }
  bool exhausted() const { return left_ == 0; }

  Value text(std::string_view text);
  Value list(std::span<const Value> items);
  /// Room in the arena for a list that is built in place. `keep_list` then makes it a value.
  std::span<Value> items(std::size_t count) {
    charge(count * sizeof(Value));
    return absent_values(arena_, count);
  }
  Value keep_list(std::span<const Value> items);

 private:
  [[noreturn]] void refuse_work();
  std::size_t weigh_parts(Value value);

  Arena& arena_;
  std::size_t left_ = limits::work_bytes;
};

}  // namespace roux
