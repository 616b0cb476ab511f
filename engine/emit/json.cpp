#include "core/json.hpp"

#include <algorithm>
#include <cstring>

#include "core/output.hpp"
#include "emit/emit.hpp"
#include "formula/functions.hpp"

namespace roux {
namespace {

constexpr std::size_t typical_json_bytes = 36'000;

/// Quicker than a call of memcpy for the few bytes of a name.
[[gnu::always_inline]] inline char* put(char* at, std::string_view text) {
  constexpr std::size_t chunk = 8;
  const std::size_t size = text.size();
  if (size < chunk || size > 6 * chunk) return std::copy(text.begin(), text.end(), at);
  // Two copies of a fixed size, which overlap.
  const auto from_both_ends = [&](std::size_t half) {
    std::memcpy(at, text.data(), half);
    std::memcpy(at + size - half, text.data() + size - half, half);
    return at + size;
  };
  if (size <= 2 * chunk) return from_both_ends(chunk);
  return size <= 4 * chunk ? from_both_ends(2 * chunk) : from_both_ends(4 * chunk);
}

/// With a comma after it. No name needs escaping: all are identifiers.
[[gnu::always_inline]] inline void write_member(Output& out, std::string_view name, Value value) {
  constexpr std::size_t most_beside_name = 16;
  char* at = put(put(out.room_for(name.size() + most_beside_name), "\n    \""), name);
  // Most values are one of these.
  if (value.is_null()) return out.advance_to(put(at, "\": null,"));
  if (value.kind() == Kind::boolean)
    return out.advance_to(value.as_bool() ? put(at, "\": true,") : put(at, "\": false,"));
  out.advance_to(put(at, "\": "));
  write_json(out, value);
  out << ',';
}

void write_section(Output& out, View view, const Section& section) {
  const Schema& schema = view.schema();
  out << '{';
  const std::size_t start = out.size();
  if (section.slot == schema.environment) {
    for (const auto& [name, value] : view.resolved->environment.as_table()) write_member(out, name, value);
  }
  const Key* key = &schema.keys[section.slot];
  for (Slot slot = section.first(), end = section.end; slot < end; ++slot) {
    ++key;
    if (view.outputs(slot)) write_member(out, key->leaf(), view.values[slot]);
  }
  const bool is_empty = out.size() == start;
  // Takes back the last comma.
  if (!is_empty) out.advance_to(out.room_for(0) - 1);
  out << (is_empty ? "}" : "\n  }");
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
