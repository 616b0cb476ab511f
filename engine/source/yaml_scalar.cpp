#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <limits>

#include "core/text.hpp"
#include "source/yaml.hpp"

namespace roux {
namespace {

constexpr std::string_view decimal = "0123456789_";

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

bool made_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

/// The parts of `1:30:00` after the first.
bool is_base_60_digit(std::string_view part) {
  return !part.empty() && made_of(part, "0123456789") && (part.size() == 1 || (part.size() == 2 && part[0] <= '5'));
}

Value integer_in_base(std::string_view digits, int base, bool negative) {
  const std::string text = (negative ? "-0" : "0") + replace_all(digits, "_", "");
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number, base).ec != std::errc()) return {};
  return Value::integer(number);
}

std::optional<Value> as_integer(std::string_view body, bool negative) {
  if (!is_digit(body[0])) return std::nullopt;
  if (body[0] == '0') {
    const std::string_view digits = body.substr(std::min<std::size_t>(2, body.size()));
    if (body.starts_with("0b") && !digits.empty() && made_of(digits, "01_"))
      return integer_in_base(digits, 2, negative);
    if (body.starts_with("0x") && !digits.empty() && made_of(digits, "0123456789abcdefABCDEF_")) {
      return integer_in_base(digits, 16, negative);
    }
    return made_of(body, "01234567_") ? std::optional(integer_in_base(body, 8, negative)) : std::nullopt;
  }
  if (made_of(body, decimal)) return integer_in_base(body, 10, negative);
  const auto parts = split(body, ":");
  if (!made_of(parts[0], decimal) || !std::all_of(parts.begin() + 1, parts.end(), is_base_60_digit))
    return std::nullopt;
  std::int64_t number = 0;
  for (const std::string_view part : parts) {
    const Value digit = integer_in_base(part, 10, negative);
    if (digit.is_absent() || __builtin_mul_overflow(number, 60, &number) ||
        __builtin_add_overflow(number, digit.as_int(), &number)) {
      return Value();
    }
  }
  return Value::integer(number);
}

std::optional<double> as_float(std::string_view body, bool has_sign) {
  if (is_one_of(body, {".inf", ".Inf", ".INF"})) return std::numeric_limits<double>::infinity();
  if (!has_sign && is_one_of(body, {".nan", ".NaN", ".NAN"})) return std::numeric_limits<double>::quiet_NaN();
  const std::size_t dot = body.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const bool starts_well = dot > 0 ? is_digit(body[0]) : !has_sign && body.size() > 1 && is_digit(body[1]);
  const auto whole = split(body.substr(0, dot), ":");
  const std::size_t e = std::min(body.find_first_of("eE", dot), body.size());
  const std::string_view exponent = body.substr(e);
  const bool ends_well =
      exponent.empty() || (whole.size() == 1 && exponent.size() > 2 && made_of(exponent.substr(1, 1), "+-") &&
                           made_of(exponent.substr(2), "0123456789"));
  if (!starts_well || !ends_well || !made_of(whole[0], decimal) ||
      !made_of(body.substr(dot + 1, e - dot - 1), decimal) ||
      !std::all_of(whole.begin() + 1, whole.end(), is_base_60_digit)) {
    return std::nullopt;
  }
  double number = 0;
  for (const std::string_view part : split(body, ":")) {
    number = number * 60 + parse_float(replace_all(part, "_", "")).value_or(0);
  }
  return number;
}

}  // namespace

Value type_yaml_scalar(std::string_view text) {
  if (is_one_of(text, {"null", "", "~", "Null", "NULL"})) return Value::null();
  if (is_one_of(text, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) return Value::boolean(false);
  if (is_one_of(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) return Value::boolean(true);
  const bool negative = text[0] == '-';
  const bool has_sign = negative || text[0] == '+';
  const std::string_view body = text.substr(has_sign ? 1 : 0);
  if (body.empty() || !(is_digit(body[0]) || body[0] == '.')) return Value::text(text);
  if (const auto integer = as_integer(body, negative)) return *integer;
  if (const auto real = as_float(body, has_sign)) return Value::real(negative ? -*real : *real);
  return Value::text(text);
}

}  // namespace roux
