#include "core/json.hpp"

#include "core/output.hpp"
#include "emit/emit.hpp"
#include "formula/functions.hpp"

namespace roux {
namespace {

constexpr std::size_t typical_json_bytes = 36'000;

void write_section(Output& out, View view, const Section& section) {
  const Schema& schema = view.schema();
  out << '{';
  const std::size_t start = out.size();
  // No name needs escaping: all are identifiers.
  const auto write = [&](std::string_view name, Value value) {
    out << (out.size() == start ? std::string_view("\n    \"") : ",\n    \"") << name << "\": ";
    // Most values are one of these, and the call costs as much as the copy.
    if (value.is_null()) {
      out << "null";
    } else if (value.kind() == Kind::boolean) {
      out << (value.as_bool() ? std::string_view("true") : "false");
    } else {
      write_json(out, value);
    }
  };
  if (section.slot == schema.environment) {
    for (const auto& [name, value] : view.resolved->environment.as_table()) write(name, value);
  }
  for (Slot slot = section.first(); slot < section.end; ++slot) {
    if (view.outputs(slot)) write(schema.keys[slot].leaf(), view.values[slot]);
  }
  out << (out.size() == start ? "}" : "\n  }");
}

}  // namespace

std::string emit_json(View view) {
  const Schema& schema = view.schema();
  Output out(typical_json_bytes);
  schema.for_each_top([&](Slot slot, const Section* section) {
    if (!view.outputs(slot)) return;
    out << (out.size() == 0 ? "{\n  \"" : ",\n  \"") << schema.keys[slot].name << "\": ";
    if (section != nullptr && has_keys(view.values[slot])) {
      write_section(out, view, *section);
    } else {
      write_json(out, view.values[slot]);
    }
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

}  // namespace roux
