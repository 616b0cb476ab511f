#include "core/json.hpp"

#include "core/output.hpp"
#include "emit/emit.hpp"
#include "formula/functions.hpp"

namespace roux {
namespace {

constexpr std::size_t typical_json_bytes = 36'000;

void write_section(Output& out, View view, const Section& section) {
  out << '{';
  const std::size_t start = out.size();
  // No name needs escaping: all are identifiers.
  const auto write = [&](std::string_view name, Value value) {
    out << (out.size() == start ? std::string_view("\n    \"") : ",\n    \"") << name << "\": ";
    // Most values are one of these, and the call costs as much as the copy.
    if (value.is_null()) {
      out << "null";
    } else if (value.kind() == Kind::boolean) {
      value.as_bool() ? out << "true" : out << "false";
    } else {
      write_json(out, value);
    }
  };
  if (section.slot == schema.environment) {
    for (const auto& [name, value] : view.resolved->environment.as_table()) write(name, value);
  }
  for (Slot slot = section.first(); slot < section.end; ++slot) {
    if (!view.values[slot].is_absent()) write(schema.keys[slot].leaf(), view.values[slot]);
  }
  out << (out.size() == start ? "}" : "\n  }");
}

}  // namespace

std::string emit_json(View view) {
  Output out(typical_json_bytes);
  for_each_top([&](Slot slot, const Section* section) {
    out << (slot == 0 ? "{\n  \"" : ",\n  \"") << schema.keys[slot].name << "\": ";
    section != nullptr&& has_keys(view.values[slot]) ? write_section(out, view, *section)
                                                     : write_json(out, view.values[slot]);
  });
  return (out << "\n}\n").take();
}

std::string emit_environment(View view) {
  Output out;
  for (const auto& [name, value] : view.resolved->environment.as_table()) {
    out << "export " << name << '=' << shell_word(python_text(value)) << '\n';
  }
  return out.take();
}

Value section_as_table(View view, const Section& section, Arena& arena) {
  if (section.slot == schema.environment) return view.resolved->environment;
  if (!has_keys(view.values[section.slot])) return view.values[section.slot];
  const auto members = arena.array<Member>(section.end - section.first());
  std::size_t count = 0;
  for (Slot slot = section.first(); slot < section.end; ++slot) {
    if (!view.values[slot].is_absent()) members[count++] = {schema.keys[slot].leaf(), view.values[slot]};
  }
  return Value::table(members.data(), count);
}

Value as_table(View view, Arena& arena) {
  std::vector<Member> members;
  for_each_top([&](Slot slot, const Section* section) {
    members.push_back(
        {schema.keys[slot].name, section != nullptr ? section_as_table(view, *section, arena) : view.values[slot]});
  });
  return make_table(arena, members);
}

}  // namespace roux
