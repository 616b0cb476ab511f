#include "catalog/setting_reader.hpp"

#include <algorithm>

#include "core/diagnostics.hpp"
#include "core/limits.hpp"
#include "schema/types.hpp"
#include "source/hydra.hpp"
#include "source/toml.hpp"

namespace roux {
namespace {

/// False for most paths and names, which spares them a parse that fails: that costs as much as the whole resolve.
bool may_start_toml_value(std::string_view text) {
  if (text.empty() || is_letter(text[0])) return text == "true" || text == "false" || text == "inf" || text == "nan";
  return text[0] != '/' && text[0] != '.' && text[0] != '$';
}

/// Python's and YAML's other words for null would be taken for text, or are mistakes.
bool is_null(const Setting& setting, Origin origin) {
  const std::string_view text = trim(setting.text);
  if (text == "None" || text == "Null" || text == "NULL") {
    fail(origin, formatted("`{}` is ambiguous: it would be text, not Python's None", text),
         formatted(R"(write `null`; for the word itself, put quotes around it that the shell leaves: 'KEY="{}"')",
                   text));
  }
  return text == "null";
}

/// A switch or a number as Python and Hydra spell it and TOML does not: `False`, `.5`, `1.`.
Value loose_scalar(std::string_view text) {
  if (const std::string word = lower(text.substr(0, 6)); word == "true" || word == "false")
    return Value::boolean(word == "true");
  const std::size_t dot = text.find('.');
  const bool bare_dot = dot != std::string_view::npos &&
                        (dot == 0 || !is_digit(text[dot - 1]) || dot + 1 == text.size() || !is_digit(text[dot + 1]));
  const auto number = bare_dot ? parse_float(text) : std::nullopt;
  return number ? Value::real(*number) : Value();
}

bool takes_kind(Type type, Kind kind) {
  switch (kind) {
    case Kind::boolean: return type.has(Type::boolean);
    case Kind::integer: return type.has(Type::integer | Type::real);
    case Kind::real: return type.has(Type::real);
    case Kind::list: return type.has(Type::list);
    default: return type.has(Type::table | Type::object);
  }
}

}  // namespace

Node SettingReader::own(Value value, Origin origin, std::size_t depth) {
  if (depth > limits::nesting) fail(origin, formatted("the value nests deeper than the limit of {}", limits::nesting));
  Node node{.key_origin = origin, .origin = origin, .value = or_null(value)};
  if (value.is_text()) node.value = Value::text(own_text(value.as_text(), origin));
  if (!value.is_list() && !value.is_table()) return node;
  const std::size_t count = value.is_list() ? value.as_list().size() : value.as_table().size();
  charge(count * sizeof(Value), origin);
  const auto children = arena_.array<Node>(count);
  for (std::size_t i = 0; i < count; ++i) {
    children[i] = own(value.is_list() ? value.as_list()[i] : value.as_table()[i].value, origin, depth + 1);
    if (value.is_table()) children[i].key = own_text(value.as_table()[i].key, origin);
  }
  adopt(node, value.kind(), children, arena_);
  if (value.is_table() && std::ranges::adjacent_find(children, {}, &Node::key) != children.end())
    fail(origin, "a table has a key twice");
  return node;
}

std::string_view SettingReader::own_text(std::string_view text, Origin origin) {
  charge(text.size(), origin);
  if (!is_utf8(text)) fail(origin, "this text is not UTF-8");
  return arena_.text(text);
}

void SettingReader::charge(std::size_t bytes, Origin origin) {
  bytes_ += bytes;
  if (bytes_ > limits::file_bytes)
    fail(origin, formatted("the request is larger than the limit of {} MiB", limits::file_bytes / limits::mebibyte));
}

std::optional<Node> SettingReader::read_hydra(std::string_view text, Origin origin) {
  const auto value = parse_hydra_value(text, origin, arena_);
  return value ? std::optional(own(*value, origin)) : std::nullopt;
}

Node SettingReader::read_variable(const Setting& setting, Origin origin) {
  if (is_null(setting, origin)) return null_at(origin);
  if (const auto text = starts_with_quote(setting.text) ? read_hydra(setting.text, origin) : std::nullopt) return *text;
  const auto number = plain_integer(setting.text);
  return own(number ? Value::integer(*number) : Value::text(setting.text), origin);
}

Node SettingReader::read(const Setting& setting, Type type, Origin origin) {
  if (!setting.value.is_absent()) return own(setting.value, origin);
  const Node as_typed = own(Value::text(setting.text), origin);
  const std::string_view text = trim(setting.text);
  if (is_null(setting, origin)) return null_at(origin);
  if (const Value scalar = loose_scalar(text); scalar.is_set() && takes_kind(type, scalar.kind()))
    return own(scalar, origin);
  const bool takes_text = type.has(Type::text | Type::object);
  const bool may_be_toml = (!takes_text || text == setting.text) && may_start_toml_value(text);
  const auto parsed = may_be_toml ? parse_toml_value(text, origin, arena_) : std::nullopt;
  if (parsed && (!takes_text || parsed->value.is_text() || takes_kind(type, parsed->value.kind()))) return *parsed;
  const bool is_container = (text.starts_with('[') && type.has(Type::list)) ||
                            (text.starts_with('{') && type.has(Type::table | Type::object));
  if (is_container || starts_with_quote(setting.text)) {
    if (const auto node = read_hydra(text, origin)) return *node;
  }
  if (!is_container && (takes_text || text.starts_with("${"))) return as_typed;
  fail(origin, formatted("`{}` takes {}, and this is not a TOML value, nor one of Hydra", setting.key, describe(type)),
       type.has(Type::list) ? R"(write a list as KEY=[a,b] or 'KEY=["a", "b"]')"
                            : (type.has(Type::boolean) ? "write `true` or `false`" : ""));
}

}  // namespace roux
