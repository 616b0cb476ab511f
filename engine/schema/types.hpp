#pragma once

#include <optional>
#include <string>

#include "schema/names.hpp"

// Which values a key takes, and how Python objects are spelt.
namespace roux {

constexpr Type variable_type = {Type::text | Type::integer | Type::real | Type::null, 0};
constexpr Type any_type = {Type::anything, Type::anything};

/// "an integer or null".
std::string describe(Type type);
Type type_of(const Schema& in, const Target& target);
/// Why the target cannot hold the value. The words never quote a secret.
std::optional<Problem> misfit(const Schema& in, const Target& target, Value value);

/// What stands for "off" where there is no default to go by.
inline bool is_off(Value value) { return !value.is_set() || identical(value, Value::boolean(false)); }

/// Turns Bridge's tables for names and enum members into dotted names, wherever the type takes an object.
Value from_bridge_spelling(const Schema& in, Type type, Value value, Arena& arena);
/// The reverse.
Value to_bridge_spelling(const Schema& in, Type type, Value value, Arena& arena);
/// Whether the value, or an item of it, is text that stands for an object.
bool has_object_name(Type type, Value value);

}  // namespace roux
