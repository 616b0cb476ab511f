#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "roux/export.h"

namespace roux {

/// `absent` stands for a key that a config lacks, which differs from one that is null.
enum class Kind : std::uint8_t { absent, null, boolean, integer, real, text, list, table };

struct Member;

/// A config value. Like std::string_view it is cheap to copy and owns nothing:
/// it is valid for as long as any copy of the Config or Diff that it came from.
/// An `as_…` call on the wrong kind throws roux::Error.
class ROUX_API Value {
 public:
  constexpr Value() : integer_(0) {}
  static constexpr Value null() { return {Kind::null, std::int64_t{0}}; }
  static constexpr Value boolean(bool value) { return {Kind::boolean, std::int64_t{value ? 1 : 0}}; }
  static constexpr Value integer(std::int64_t value) { return {Kind::integer, value}; }
  static constexpr Value real(double value) { return Value(value); }
  static constexpr Value text(std::string_view value) { return {value.data(), value.size()}; }
  static constexpr Value list(std::span<const Value> items) { return {items.data(), items.size()}; }
  /// The members must be sorted by key.
  static constexpr Value table(const Member* members, std::size_t size) { return {members, size}; }

  constexpr Kind kind() const { return static_cast<Kind>(head_ & 0xFFU); }
  constexpr bool is_absent() const { return kind() == Kind::absent; }
  constexpr bool is_null() const { return kind() == Kind::null; }
  /// Neither absent nor null.
  constexpr bool is_set() const { return kind() > Kind::null; }
  constexpr bool is_number() const { return kind() == Kind::integer || kind() == Kind::real; }
  constexpr bool is_text() const { return kind() == Kind::text; }
  constexpr bool is_list() const { return kind() == Kind::list; }
  constexpr bool is_table() const { return kind() == Kind::table; }

  bool as_bool() const { return expect(Kind::boolean).integer_ != 0; }
  std::int64_t as_int() const { return expect(Kind::integer).integer_; }
  /// Takes an integer too.
  double as_float() const { return kind() == Kind::integer ? static_cast<double>(integer_) : expect(Kind::real).real_; }
  std::string_view as_text() const { return {expect(Kind::text).text_, size()}; }
  std::span<const Value> as_list() const { return {expect(Kind::list).items_, size()}; }
  /// Sorted by key.
  std::span<const Member> as_table() const;

  /// A table's member; absent if there is none, or this is no table.
  Value operator[](std::string_view key) const;
  /// Strict JSON on one line: infinity is "inf".
  std::string json() const;

 private:
  constexpr Value(Kind kind, std::int64_t value) : head_(head_of(kind)), integer_(value) {}
  constexpr explicit Value(double value) : head_(head_of(Kind::real)), real_(value) {}
  constexpr Value(const char* text, std::size_t size) : head_(head_of(Kind::text, size)), text_(text) {}
  constexpr Value(const Value* items, std::size_t size) : head_(head_of(Kind::list, size)), items_(items) {}
  constexpr Value(const Member* members, std::size_t size) : head_(head_of(Kind::table, size)), members_(members) {}

  static constexpr std::uint64_t head_of(Kind kind, std::uint64_t size = 0) {
    return static_cast<std::uint64_t>(kind) | size << 32U;
  }
  constexpr std::size_t size() const { return head_ >> 32U; }
  const Value& expect(Kind wanted) const {
    if (kind() != wanted) throw_wrong_kind(wanted);
    return *this;
  }
  [[noreturn]] void throw_wrong_kind(Kind wanted) const;

  /// The kind and the size in one word, which the compiler then need not take apart and put together at every call.
  std::uint64_t head_ = 0;
  union {
    std::int64_t integer_;
    double real_;
    const char* text_;
    const Value* items_;
    const Member* members_;
  };
};

struct Member {
  std::string_view key;
  Value value;
};

inline std::span<const Member> Value::as_table() const { return {expect(Kind::table).members_, size()}; }

/// Equality as a diff sees it: 1 equals 1.0, but not true.
ROUX_API bool operator==(Value left, Value right);

}  // namespace roux
