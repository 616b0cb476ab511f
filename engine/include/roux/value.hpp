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

  constexpr Kind kind() const { return kind_; }
  constexpr bool is_absent() const { return kind_ == Kind::absent; }
  constexpr bool is_null() const { return kind_ == Kind::null; }
  /// Neither absent nor null.
  constexpr bool is_set() const { return kind_ > Kind::null; }
  constexpr bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::real; }
  constexpr bool is_text() const { return kind_ == Kind::text; }
  constexpr bool is_list() const { return kind_ == Kind::list; }
  constexpr bool is_table() const { return kind_ == Kind::table; }

  bool as_bool() const { return expect(Kind::boolean).integer_ != 0; }
  std::int64_t as_int() const { return expect(Kind::integer).integer_; }
  /// Takes an integer too.
  double as_float() const { return kind_ == Kind::integer ? static_cast<double>(integer_) : expect(Kind::real).real_; }
  std::string_view as_text() const { return {expect(Kind::text).text_, size_}; }
  std::span<const Value> as_list() const { return {expect(Kind::list).items_, size_}; }
  /// Sorted by key.
  std::span<const Member> as_table() const;

  /// A table's member; absent if there is none, or this is no table.
  Value operator[](std::string_view key) const;
  /// Strict JSON on one line: infinity is "inf".
  std::string json() const;

 private:
  constexpr Value(Kind kind, std::int64_t value) : kind_(kind), integer_(value) {}
  constexpr explicit Value(double value) : kind_(Kind::real), real_(value) {}
  constexpr Value(const char* text, std::size_t size)
      : kind_(Kind::text), size_(static_cast<std::uint32_t>(size)), text_(text) {}
  constexpr Value(const Value* items, std::size_t size)
      : kind_(Kind::list), size_(static_cast<std::uint32_t>(size)), items_(items) {}
  constexpr Value(const Member* members, std::size_t size)
      : kind_(Kind::table), size_(static_cast<std::uint32_t>(size)), members_(members) {}

  const Value& expect(Kind kind) const {
    if (kind_ != kind) throw_wrong_kind(kind);
    return *this;
  }
  [[noreturn]] void throw_wrong_kind(Kind wanted) const;

  Kind kind_ = Kind::absent;
  std::uint32_t size_ = 0;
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

inline std::span<const Member> Value::as_table() const { return {expect(Kind::table).members_, size_}; }

/// Equality as a diff sees it: 1 equals 1.0, but not true.
ROUX_API bool operator==(Value left, Value right);

}  // namespace roux
