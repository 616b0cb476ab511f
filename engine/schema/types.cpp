#include "schema/types.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/json.hpp"
#include "core/text.hpp"

namespace roux {
namespace {

bool is_object_name(Type type, Value value) {
  return type.has(Type::object) && type.kinds != Type::anything && value.is_text() && is_dotted_name(value.as_text());
}

const Enum* enum_of(const Schema& in, std::string_view dotted_name) {
  const auto found = std::ranges::find(in.enums, dotted_name.substr(0, dotted_name.rfind('.')), &Enum::name);
  return found == in.enums.end() ? nullptr : &*found;
}

std::string_view last_part(std::string_view dotted_name) { return dotted_name.substr(dotted_name.rfind('.') + 1); }

bool takes(Type type, Value value) {
  switch (value.kind()) {
    case Kind::boolean: return type.has(Type::boolean);
    case Kind::integer: return type.has(Type::integer | Type::real);
    case Kind::real: return type.has(Type::real);
    case Kind::text: return type.has(Type::text) || is_object_name(type, value);
    case Kind::list: return type.has(Type::list);
    case Kind::table: return type.has(Type::table) || (type.has(Type::object) && value[target_key].is_text());
    default: return type.has(Type::null);
  }
}

/// Checks one value. Names are only put together for a problem, since this runs for every write.
class Fitter {
 public:
  Fitter(const Schema& in, const Target& target) : in_(in), target_(target) {}

  std::optional<Problem> check(Type type, std::span<const Value> choices, Value value) {
    if (!takes(type, value)) return wrong_kind(type, value);
    if (value.is_text())
      return is_object_name(type, value) ? check_enum(value.as_text()) : check_choice(choices, value);
    if (value.is_table()) return check_fields(value);
    if (!value.is_list() || type.item_kinds == Type::anything) return std::nullopt;
    in_list_ = true;
    for (const Value item : value.as_list()) {
      if (auto problem = check(type.items(), choices, item)) return problem;
    }
    in_list_ = false;
    return std::nullopt;
  }

 private:
  std::string subject() const {
    const std::string name = name_of(in_, target_) + (fields_.empty() ? "" : "." + dotted(fields_));
    return formatted("{}`{}`", in_list_ ? "an item of " : "", name);
  }

  Problem wrong_kind(Type type, Value value) const {
    Problem problem{formatted("{} takes {}, not {}", subject(), describe(type), describe(value.kind())), {}};
    if (value.is_text() && type.has(Type::integer | Type::real) && parse_float(value.as_text())) {
      problem.help =
          "write the number without quotes; in YAML a float needs a dot and a signed exponent, as in 1.0e-04";
    } else if (value.kind() == Kind::real && type.has(Type::integer)) {
      problem.help = "write a whole number without a dot; in a formula, divide with `//`";
    } else if (value.is_text() && type.has(Type::object)) {
      problem.help = "an object is a dotted name, such as \"torch.bfloat16\"";
    } else if (value.is_table() && type.has(Type::object)) {
      problem.help = "an object with arguments needs a `_target_`";
    }
    return problem;
  }

  std::optional<Problem> check_enum(std::string_view name) const {
    const Enum* known = enum_of(in_, name);
    if (known == nullptr || !known->members[last_part(name)].is_absent()) return std::nullopt;
    Nearest nearest(last_part(name));
    for (const Member& member : known->members.as_table())
      nearest.consider(member.key, formatted("{}.{}", known->name, member.key));
    return Problem{formatted("`{}` has no member `{}`", known->name, shorten(last_part(name))), nearest.hint()};
  }

  std::optional<Problem> check_choice(std::span<const Value> choices, Value value) const {
    if (choices.empty() || std::ranges::find(choices, value) != choices.end()) return std::nullopt;
    Nearest nearest(value.as_text());
    std::vector<std::string> names;
    for (const Value choice : choices) {
      nearest.consider(choice.as_text());
      names.push_back(show(choice));
    }
    return Problem{formatted("{} takes {}, not {}", subject(), list_in_words(names, "or"), show(value)),
                   nearest.hint()};
  }

  std::optional<Problem> check_fields(Value table) {
    const ObjectClass* known = in_.find_object(table[target_key]);
    if (known == nullptr) return std::nullopt;
    for (const auto& [name, value] : table.as_table()) {
      if (name.starts_with('_') && name.ends_with('_')) continue;
      const auto field = std::ranges::find(known->fields, name, &Field::name);
      if (field == known->fields.end()) {
        Nearest nearest(name);
        for (const Field& each : known->fields) nearest.consider(each.name);
        return Problem{
            formatted("{} is a {}, which has no field `{}`", subject(), last_part(known->target), shorten(name)),
            nearest.hint()};
      }
      fields_.push_back(name);
      if (auto problem = check(field->type, {}, value)) return problem;
      fields_.pop_back();
    }
    return std::nullopt;
  }

  const Schema& in_;
  const Target& target_;
  std::vector<std::string_view> fields_;
  bool in_list_ = false;
};

template <class Convert>
Value convert_items(Type type, Value list, Arena& arena, Convert convert) {
  if (!type.items().has(Type::object) || type.item_kinds == Type::anything) return list;
  const auto items = arena.copy(list.as_list());
  std::ranges::transform(items, items.begin(), convert);
  return Value::list(items);
}

}  // namespace

std::string describe(Type type) {
  constexpr std::array<std::pair<Type::Bit, std::string_view>, 8> words = {{{Type::boolean, "a boolean"},
                                                                            {Type::integer, "an integer"},
                                                                            {Type::real, "a number"},
                                                                            {Type::text, "text"},
                                                                            {Type::object, "a Python object"},
                                                                            {Type::table, "a table"},
                                                                            {Type::list, "a list"},
                                                                            {Type::null, "null"}}};
  std::vector<std::string> parts;
  for (const auto& [bit, word] : words) {
    if (!type.has(bit) || (bit == Type::integer && type.has(Type::real))) continue;
    parts.emplace_back(word);
    if (bit == Type::list && type.item_kinds != Type::anything)
      parts.back() += " (each " + describe(type.items()) + ")";
  }
  return list_in_words(parts, "or");
}

Type type_of(const Schema& in, const Target& target) {
  if (target.space == Target::Space::variable) return variable_type;
  return target.space == Target::Space::slot && target.path.empty() ? in.keys[target.slot].type : any_type;
}

std::optional<Problem> misfit(const Schema& in, const Target& target, Value value) {
  if (target.space == Target::Space::variable && value.is_text() &&
      value.as_text().find('\0') != std::string_view::npos) {
    return Problem{formatted("`{}` holds a NUL character, which no environment can carry", name_of(in, target)), {}};
  }
  const bool whole_key = target.space == Target::Space::slot && target.path.empty();
  return Fitter(in, target)
      .check(type_of(in, target), whole_key ? in.keys[target.slot].choices : std::span<const Value>(), value);
}

Value from_bridge_spelling(const Schema& in, Type type, Value value, Arena& arena) {
  if (value.is_list()) {
    return convert_items(type, value, arena,
                         [&](Value item) { return from_bridge_spelling(in, type.items(), item, arena); });
  }
  const Value target = value[target_key];
  if (!target.is_text() || value["_call_"].is_absent()) return value;
  Value name = target;
  const auto known = std::ranges::find(in.enums, target.as_text(), &Enum::target);
  if (known != in.enums.end() && value["_name_"].is_text()) {
    name = make_text(arena, formatted("{}.{}", known->name, value["_name_"].as_text()));
  }
  // Only where nothing is lost on the way back.
  return identical(to_bridge_spelling(in, type, name, arena), value) ? name : value;
}

Value to_bridge_spelling(const Schema& in, Type type, Value value, Arena& arena) {
  if (value.is_list()) {
    return convert_items(type, value, arena,
                         [&](Value item) { return to_bridge_spelling(in, type.items(), item, arena); });
  }
  if (!is_object_name(type, value)) return value;
  const Enum* known = enum_of(in, value.as_text());
  if (known == nullptr)
    return make_table(arena, std::to_array<Member>({{"_call_", Value::boolean(false)}, {target_key, value}}));
  const std::string_view member = last_part(value.as_text());
  return make_table(arena, std::to_array<Member>({{"_args_", make_list(arena, std::array{known->members[member]})},
                                                  {"_call_", Value::boolean(true)},
                                                  {"_name_", Value::text(member)},
                                                  {target_key, Value::text(known->target)}}));
}

bool has_object_name(Type type, Value value) {
  if (!value.is_list()) return is_object_name(type, value);
  return std::ranges::any_of(value.as_list(), [&](Value item) { return is_object_name(type.items(), item); });
}

}  // namespace roux
