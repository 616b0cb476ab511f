// A diff as arguments for Bridge's runner, which parses them with Hydra and sets them on the recipe's objects.

#include "source/hydra.hpp"

#include <algorithm>
#include <set>

#include "bridge/yaml.hpp"
#include "core/output.hpp"
#include "diff/compare.hpp"
#include "schema/types.hpp"

namespace roux {
namespace {

struct Inexpressible {
  std::string reason;
  std::string help = {};
};

std::string hydra_text(std::string_view text) {
  if ((is_identifier(text) || is_dotted_name(text)) && !is_hydra_keyword(text)) return std::string(text);
  if (text.find('\0') != std::string_view::npos) throw Inexpressible{"no argument can hold a NUL character"};
  return hydra_quoted(text);
}

/// Hydra has no quotes for the key of a table.
std::string_view hydra_key(std::string_view key, bool digits_are_integers) {
  const bool plain = !key.empty() && !is_digit(key[0]) && key[0] != '.' && key[0] != '-' && !is_hydra_keyword(key) &&
                     std::ranges::all_of(key, [](char c) {
                       return is_word_character(c) || std::string_view("./-*").find(c) != std::string_view::npos;
                     });
  if (!plain && !(digits_are_integers && plain_integer(key)))
    throw Inexpressible{"Hydra cannot spell a key of its table"};
  return key;
}

std::string hydra_value(const Schema& schema, Value value, std::string_view name = {}) {
  std::vector<std::string> parts;
  switch (value.kind()) {
    case Kind::text: return hydra_text(value.as_text());
    case Kind::real: return float_text(value.as_float());
    case Kind::list:
      for (const Value item : value.as_list()) parts.push_back(hydra_value(schema, item));
      return '[' + join(parts, ",") + ']';
    case Kind::table:
      for (const auto& [key, member] : value.as_table()) {
        if (key == integer_keys_key) continue;
        parts.push_back(formatted("{}:{}", hydra_key(key, has_integer_keys(value, name, schema.integer_keys)),
                                  hydra_value(schema, member, key)));
      }
      return '{' + join(parts, ",") + '}';
    default: return value.json();
  }
}

/// The runner sets the fields of a dataclass or a dict one by one; any other object it builds anew.
bool opens(const Schema& schema, Value before, Value after) {
  if (!before.is_table() || !after.is_table() || before[target_key] != after[target_key]) return false;
  const Value target = before[target_key];
  const auto fields = fields_of_either(before, after);
  if (!std::ranges::all_of(fields, is_identifier)) return false;
  if (target.is_absent()) return true;
  return fields.size() == before.as_table().size() && fields.size() == after.as_table().size() &&
         schema.find_object(target) != nullptr;
}

class Overrides {
 public:
  explicit Overrides(const Comparison& comparison)
      : schema_(comparison.after.view.schema()),
        comparison_(comparison),
        before_(comparison.before.view),
        after_(comparison.after.view) {}

  std::vector<std::string> list() {
    if (!std::ranges::equal(before_.schema().keys, schema_.keys, {}, &Key::name, &Key::name))
      fail({}, "the two sides have different keys, so no overrides lead from one to the other",
           "give both the same --root and --bridge");
    if (!after_.resolved->refusals.empty()) throw Error(after_.resolved->refusals);
    Diagnostics errors;
    for (const Comparison::Subject& subject : comparison_.subjects) {
      try {
        add(subject);
      } catch (const Inexpressible& why) {
        const Entry* entry = after_.resolved->winner(after_.resolved->slot_of(subject.target));
        errors.error(
            entry == nullptr ? Origin() : entry->write->origin,
            formatted("no override can change `{}`: {}", subject.name, why.reason),
            why.help.empty() ? "use `roux resolve --format bridge`, or leave the key out with --ignore" : why.help);
      }
    }
    errors.throw_if_any();
    return std::move(arguments_);
  }

 private:
  void add(const Comparison::Subject& subject) {
    if (after_.resolved->is_tainted(after_.resolved->slot_of(subject.target))) refuse_secret();
    if (omegaconf_would_alter(subject.after))
      throw Inexpressible{"OmegaConf takes `${` for a reference and `???` for a missing value",
                          "write the final text in its place"};
    if (subject.target.slot == no_slot) return change(subject.name, subject.name, subject.before, subject.after);
    const Section* section = schema_.section_of(subject.target.slot);
    if (section == nullptr || (has_keys(before_.values[section->slot]) && has_keys(after_.values[section->slot])))
      return add_key(subject, section);
    if (replaced_.insert(section).second) replace_section(*section);
  }

  [[noreturn]] static void refuse_secret() {
    throw Inexpressible{
        "it is a secret, which would show in logs and process lists",
        "leave it out with --ignore, and forward it by name: export it in the shell that starts the job"};
  }

  void assign(std::string_view prefix, const std::string& name, Value value) {
    Arena arena;
    const auto [target, problem] = look_up(schema_, arena.copy(split(name, ".")));
    if (problem ? schema_.secrets.holds_secret(name, value) : holds_secret(schema_, target, value)) refuse_secret();
    arguments_.push_back(formatted("{}{}={}", prefix, name, hydra_value(schema_, value, split(name, ".").back())));
  }

  void replace_section(const Section& section) {
    const Value whole = bridge_section(after_, section, arena_);
    if (omegaconf_would_alter(whole)) throw Inexpressible{"its section holds text that OmegaConf would alter"};
    for (Slot slot = section.first(); slot < section.end; ++slot) {
      if (after_.resolved->is_secret(slot)) refuse_secret();
    }
    arguments_.push_back(formatted("{}={}", section.name, hydra_value(schema_, whole)));
  }

  void add_key(const Comparison::Subject& subject, const Section* section) {
    const Slot slot = subject.target.slot;
    const Key& key = schema_.keys[slot];
    const Class* of = section == nullptr ? nullptr : before_.class_of(*section);
    if (section != nullptr && of != after_.class_of(*section)) {
      if (slot != section->class_slot) return;
      throw Inexpressible{"the runner keeps the recipe's class",
                          "start from a recipe of the same class, or use `roux resolve --format bridge`"};
    }
    // What a YAML file lacks takes its default when Bridge loads it.
    const Value before = before_.values[slot];
    const Value after = after_.values[slot];
    if (before == after || (key.is(Key::lacked) && !after_.outputs(slot))) return;
    if (after.is_absent()) throw Inexpressible{"the runner cannot put a field back to its default"};
    if (key.is(Key::opaque) && before.is_set())
      throw Inexpressible{"the runner keeps the Python object that the recipe holds there"};
    const bool nested = of != nullptr && section->placement(*of, slot) == Placement::nested;
    const std::string name = nested ? formatted("{}.{}.{}", section->name, of->nested_key, key.leaf()) : subject.name;
    const Value spelt = to_bridge_spelling(schema_, key.type, after, arena_);
    // A Bridge that knows a sparse key has it already, so it is added or changed.
    if (before.is_absent()) return assign("++", name, spelt);
    change(name, subject.name, before, spelt);
  }

  void change(const std::string& name, const std::string& shown_name, Value before, Value after) {
    if (before == after || comparison_.ignores(shown_name)) return;
    if (!std::ranges::all_of(split(name, "."), is_identifier)) throw Inexpressible{"Hydra cannot spell its name"};
    if (opens(schema_, before, after)) {
      for (const std::string_view field : fields_of_either(before, after)) {
        change(formatted("{}.{}", name, field), formatted("{}.{}", shown_name, field), before[field], after[field]);
      }
      return;
    }
    // Hydra merges a table into a table, and will not mix the two kinds of container.
    const bool clears = after.is_absent() || (before.kind() > Kind::text && after.kind() > Kind::text &&
                                              !(before.is_list() && after.is_list()));
    // It takes a null for a key that is not there, and refuses to remove it.
    if (clears && before.is_null()) arguments_.push_back(name + "=0");
    if (clears) arguments_.push_back('~' + name);
    if (!after.is_absent()) assign(clears || before.is_absent() ? "+" : "", name, after);
  }

  const Schema& schema_;
  const Comparison& comparison_;
  View before_;
  View after_;
  Arena arena_;
  std::set<const Section*> replaced_;
  std::vector<std::string> arguments_;
};

}  // namespace

std::vector<std::string> hydra_overrides(const Comparison& comparison) { return Overrides(comparison).list(); }

}  // namespace roux
