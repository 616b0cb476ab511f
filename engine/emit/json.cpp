#include "core/json.hpp"

#include "core/output.hpp"
#include "core/put_text.hpp"
#include "core/python_text.hpp"
#include "emit/emit.hpp"

namespace roux {
namespace {

constexpr std::size_t typical_json_bytes = 36'000;

/// Writes a section's members, each followed by a comma and the start of the next one's line. It holds the cursor
/// itself, since the compiler would read the Output's back after every byte written.
class MemberWriter {
 public:
  explicit MemberWriter(Output& out) : out_(out) { resume(); }

  /// No name needs escaping: all are identifiers.
  [[gnu::always_inline]] void write(std::string_view name, Value value) {
    if (full_ - at_ < std::ssize(name)) [[unlikely]] {
      pause();
      resume(name.size());
    }
    at_ = put_text(at_, name);
    if (value.is_null()) return put("\": null,\n    \"");
    if (value.kind() == Kind::boolean) return value.as_bool() ? put("\": true,\n    \"") : put("\": false,\n    \"");
    put("\": ");
    pause();
    write_json(out_, value);
    out_ << between;
    resume();
  }
  void pause() { out_.advance_to(at_); }

  static constexpr std::string_view between = ",\n    \"";

 private:
  [[gnu::always_inline]] void put(std::string_view text) { at_ = put_text(at_, text); }

  [[gnu::always_inline]] void resume(std::size_t name_size = 0) {
    constexpr std::size_t many_lines = 512;
    constexpr std::size_t most_after_name = 16;
    at_ = out_.room_for(name_size + many_lines + most_after_name);
    full_ = at_ + name_size + many_lines;
  }

  Output& out_;
  char* at_ = nullptr;
  char* full_ = nullptr;  ///< A name may reach this far.
};

void write_section(Output& out, View view, const Section& section) {
  const Schema& schema = view.schema();
  constexpr std::string_view line_start = MemberWriter::between.substr(1);
  out << '{' << line_start;
  const std::size_t start = out.size();
  MemberWriter members(out);
  if (section.slot == schema.environment) {
    for (const auto& [name, value] : view.resolved->environment.as_table()) members.write(name, value);
  }
  const Key* key = &schema.keys[section.slot];
  for (const Value& value : view.values.subspan(section.first(), section.end - section.first())) {
    ++key;
    if (value.is_absent()) continue;
    if (key->flags == 0 || view.outputs(static_cast<Slot>(key - schema.keys.data()))) members.write(key->leaf(), value);
  }
  members.pause();
  const bool is_empty = out.size() == start;
  out.advance_to(out.room_for(0) - (is_empty ? line_start : MemberWriter::between).size());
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
