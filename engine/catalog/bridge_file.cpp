// A YAML file that Bridge wrote, compiled into a Document.
#include <fmt/core.h>

#include <array>

#include "catalog/document.hpp"
#include "formula/functions.hpp"
#include "schema/types.hpp"
#include "source/files.hpp"
#include "source/yaml.hpp"

namespace roux {
namespace {

class BridgeCompiler {
 public:
  explicit BridgeCompiler(Document& document) : document_(document) {}

  void compile(const Node& top) {
    const bool knows_a_section =
        std::ranges::any_of(top.children(), [](const Node& node) { return schema.find_top(node.key) != no_slot; });
    if (!top.value.is_table() || (!knows_a_section && !is_object(top.value))) {
      fail(top.origin, "this is not a config that Bridge wrote",
           fmt::format("such a file has `_target_: {}`", schema.target));
    }
    document_.writes.reserve(schema.config_end);
    for (const Node& node : top.children()) {
      const Slot slot = schema.find_top(node.key);
      if (node.key == target_key) {
        expect_target(node, {}, schema.target);
      } else if (slot == no_slot) {
        unknown({node.key}, node);
      } else if (const Section* section = schema.section_of(slot)) {
        read_section(*section, node);
      } else {
        add({.slot = slot}, node.value, node);
      }
    }
    mismatches_.sort_by_position();
    document_.mismatches = mismatches_.list();
  }

 private:
  using Parts = std::vector<std::string_view>;

  void keep_aside(const Parts& parts, const Node& node, std::string message, std::string help = {}) {
    document_.extras.push_back({document_.arena.text(dotted(parts)), node.value, node.key_origin});
    mismatches_.error(node.key_origin, std::move(message), std::move(help));
  }

  void unknown(const Parts& parts, const Node& node) {
    keep_aside(parts, node, fmt::format("unknown key `{}`", shorten(dotted(parts))),
               mismatches_.full() ? "" : nearest_key(schema, parts));
  }

  void expect_target(const Node& node, Parts parts, std::string_view expected) {
    if (node.value == Value::text(expected)) return;
    parts.push_back(target_key);
    keep_aside(parts, node, "the schema does not know this class", fmt::format("it knows {}", expected));
  }

  void add(const Target& target, Value given, const Node& node) {
    const Type type = type_of(schema, target);
    const Value value = from_bridge_spelling(schema, type, given, document_.arena);
    if (const auto problem = misfit(schema, target, value)) {
      mismatches_.error(node.key_origin, problem->message, problem->help);
    } else if (has_object_name(type, given)) {
      mismatches_.error(node.key_origin,
                        fmt::format("`{}` holds text that would be taken for a Python object", name_of(schema, target)),
                        "Bridge writes an object as a table with `_target_`");
    }
    // Always `set`: in such a file even a null shows that its section exists.
    document_.writes.push_back({.target = target, .value = value, .origin = node.key_origin});
  }

  void read_section(const Section& section, const Node& node) {
    if ((node.value.is_null() && section.optional) || (node.value.is_text() && section.takes_text)) {
      document_.writes.push_back({.action = node.value.is_null() ? Action::null : Action::set,
                                  .target = {.slot = section.slot},
                                  .value = node.value,
                                  .origin = node.key_origin});
    } else if (!node.value.is_table()) {
      keep_aside({node.key}, node,
                 fmt::format("`{}` must be a table of keys, not {}", section.name, describe(node.value.kind())));
    } else if (section.slot == schema.environment) {
      for (const Node& variable : node.children()) read_variable(variable);
    } else {
      if (section.optional) {
        document_.writes.push_back(
            {.target = {.slot = section.slot}, .value = Value::boolean(true), .origin = node.key_origin});
      }
      read_keys(section, read_class(section, node), node, Placement::direct);
    }
  }

  void read_variable(const Node& node) {
    const std::array<std::string_view, 2> parts = {environment_section, node.key};
    const auto [target, problem] = look_up(schema, parts);
    if (problem) return keep_aside({parts.begin(), parts.end()}, node, problem->message, problem->help);
    // Bridge exports str(value).
    add(target, node.value.kind() == Kind::boolean ? make_text(document_.arena, python_text(node.value)) : node.value,
        node);
  }

  const Class* read_class(const Section& section, const Node& table) {
    const Node* named = table.find(target_key);
    if (named == nullptr) return section.default_class;
    if (section.class_slot == no_slot) {
      expect_target(*named, {section.name}, section.default_class->target);
      return section.default_class;
    }
    const auto found =
        std::ranges::find(section.classes, named->value.is_text() ? named->value.as_text() : "", &Class::target);
    const bool known = found != section.classes.end();
    document_.writes.push_back({.target = {.slot = section.class_slot},
                                .value = known ? Value::text(found->name) : named->value,
                                .origin = named->key_origin});
    if (known) return &*found;
    std::vector<std::string> names;
    for (const Class& each : section.classes) names.emplace_back(each.name);
    mismatches_.error(named->key_origin, "the schema does not know this class",
                      "it knows " + list_in_words(names, "and"));
    return nullptr;
  }

  void read_keys(const Section& section, const Class* of, const Node& table, Placement level) {
    for (const Node& node : table.children()) {
      if (node.key == target_key) {
        if (level == Placement::nested && of != nullptr)
          expect_target(node, {section.name, table.key}, of->nested_target);
        continue;
      }
      if (level == Placement::direct && node.value.is_table() && nests(section, of, node.key)) {
        read_keys(section, of, node, Placement::nested);
        continue;
      }
      const Slot slot = schema.find_key(section, node.key);
      const Placement placement = slot == no_slot || of == nullptr ? level : section.placement(*of, slot);
      if (slot == no_slot || slot == section.class_slot) {
        unknown({section.name, node.key}, node);
      } else if (placement != level && placement != Placement::lacking) {
        keep_aside(level == Placement::nested ? Parts{section.name, table.key, node.key}
                                              : Parts{section.name, "(top)", node.key},
                   node,
                   fmt::format("Bridge reads `{}` {} `{}.{}`", node.key,
                               level == Placement::nested ? "outside" : "under", section.name, of->nested_key));
      } else if (!schema.keys[slot].is(Key::transient)) {
        add({.slot = slot}, node.value, node);
      }
    }
  }

  /// A class that we do not know may nest as one that we do.
  static bool nests(const Section& section, const Class* of, std::string_view key) {
    if (key.empty()) return false;
    return of != nullptr ? of->nested_key == key
                         : std::ranges::find(section.classes, key, &Class::nested_key) != section.classes.end();
  }

  Document& document_;
  Diagnostics mismatches_;
};

}  // namespace

void compile_bridge_yaml(Document& document) {
  document.format = Document::Format::yaml;
  try {
    prepare_text(document.source);
    BridgeCompiler(document).compile(parse_yaml(document.source, document.arena, schema.integer_keys));
  } catch (const Error& error) {
    document.errors = error.diagnostics();
    document.usable = false;
  }
}

}  // namespace roux
