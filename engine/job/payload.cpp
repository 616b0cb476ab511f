#include "job/payload.hpp"

#include <algorithm>

#include "bridge/yaml.hpp"
#include "core/json.hpp"
#include "job/launcher_source.hpp"
#include "job/terms.hpp"
#include "job/variables.hpp"
#include "schema/types.hpp"

namespace roux {
namespace {

/// Linux allows 128 KiB in one variable.
constexpr std::size_t piece_bytes = 64 * limits::kibibyte;

/// Adds the text as NAME_0, NAME_1 and so on, each of them valid UTF-8.
void add_pieces(Variables& payload, std::string_view name, std::string_view text) {
  for (std::size_t index = 0; !text.empty(); ++index) {
    std::size_t size = std::min(piece_bytes, text.size());
    while (size < text.size() && continues_code_point(text[size])) ++size;
    payload.emplace_back(formatted("{}{}_{}", payload_prefix, name, index), text.substr(0, size));
    text.remove_prefix(size);
  }
}

/// Adds the name, and those of the fields of an object that are not off. Objects have no defaults to go by.
void add_with_fields(std::vector<Value>& names, std::string_view name, Value value, Arena& arena) {
  names.push_back(Value::text(arena.text(name)));
  if (!value.is_table() || value[target_key].is_absent()) return;
  for (const auto& [field, inner] : value.as_table()) {
    if (!field.starts_with('_') && !is_off(inner))
      add_with_fields(names, formatted("{}.{}", name, field), inner, arena);
  }
}

/// The keys that are not at their default, by their places in Bridge's YAML.
Value keys_relied_on(View view, Arena& arena) {
  const Schema& schema = view.schema();
  std::vector<Value> names;
  const auto add = [&](std::string_view name, Slot slot, Value by_default) {
    const Value value = view.values[slot];
    if (view.outputs(slot) && (by_default.is_absent() ? !is_off(value) : value != by_default))
      add_with_fields(names, name, value, arena);
  };
  schema.for_each_top([&](Slot top, const Section* section) {
    // A job exports the variables itself.
    if (top == schema.environment) return;
    add(schema.keys[top].name, top, section == nullptr ? schema.details[top].default_value : Value());
    const Class* of = section == nullptr ? nullptr : view.class_of(*section);
    if (of == nullptr) return;
    const std::string nested = formatted("{}.{}", section->name, of->nested_key);
    if (!of->nested_key.empty()) add_with_fields(names, nested, {}, arena);
    for (Slot slot = section->first(); slot < section->end; ++slot) {
      if (slot == section->class_slot) continue;
      const std::string_view owner = section->placement(*of, slot) == Placement::nested ? nested : section->name;
      add(formatted("{}.{}", owner, schema.keys[slot].leaf()), slot, section->default_of(*of, slot));
    }
  });
  return Value::list(arena.copy(names));
}

/// Where Bridge imports from. A root that declares a class says that its Bridge allows that package too.
std::vector<std::string_view> allowed_prefixes(const Schema& schema, Value of_bridge) {
  std::vector<std::string_view> prefixes;
  for (const Value prefix : of_bridge.as_list()) prefixes.push_back(prefix.as_text());
  const auto allow_packages = [&](const auto& classes) {
    for (const auto& each : classes) {
      if (const std::size_t dot = each.target.find('.'); dot != std::string_view::npos)
        prefixes.push_back(each.target.substr(0, dot + 1));
    }
  };
  for (const Section& section : schema.sections) allow_packages(section.classes);
  allow_packages(schema.objects);
  allow_packages(schema.enums);
  return prefixes;
}

/// The first `_target_` in the value that has none of the prefixes, or an absent value.
Value refused_target(Value value, std::span<const std::string_view> prefixes) {
  if (value.is_list()) {
    for (const Value item : value.as_list()) {
      if (const Value found = refused_target(item, prefixes); found.is_set()) return found;
    }
  }
  if (!value.is_table()) return {};
  const Value target = value[target_key];
  const auto allows = [&](std::string_view prefix) { return target.as_text().starts_with(prefix); };
  if (target.kind() == Kind::text && std::ranges::none_of(prefixes, allows)) return target;
  for (const Member& member : value.as_table()) {
    if (const Value found = refused_target(member.value, prefixes); found.is_set()) return found;
  }
  return {};
}

void check_targets(const Resolved& resolved, Value loadable, Arena& arena) {
  const Schema& schema = resolved.schema;
  const std::vector<std::string_view> prefixes = allowed_prefixes(schema, loadable);
  Diagnostics errors;
  for (Slot slot = 0; slot < schema.config_end; ++slot) {
    if (resolved.values[slot].kind() < Kind::text || !as_written(resolved).outputs(slot)) continue;
    const Value spelt = to_bridge_spelling(schema, schema.keys[slot].type, resolved.values[slot], arena);
    const Value target = refused_target(spelt, prefixes);
    const Entry* entry = resolved.winner(slot);
    if (!target.is_set() || entry == nullptr) continue;
    errors.error(
        entry->write->origin,
        formatted("Bridge would not load `{}`: it imports only from its own list of packages, and {} is not in one",
                  schema.keys[slot].name, show(resolved.shown(slot, target))),
        "if your Bridge allows it, declare it as the `target` of an `[objects.NAME]` in a root's schema file");
  }
  errors.throw_if_any();
}

}  // namespace

Variables make_payload(const Effective& config, const Site::State& site, const PayloadOptions& options) {
  JobTerms terms(config);
  Arena arena;
  check_targets(config.resolved, terms.value("loadable_prefixes"), arena);
  Variables payload;
  Json plan;
  plan.begin_object()
      .field("gpus", Value::integer(options.gpus))
      .flag("dry_run", options.dry_run)
      .flag("ranks_from_slurm", options.ranks_from_slurm);
  plan.field("container", config.schema.target).field("bridge_dir", site.bridge_dir);
  for (const std::string_view term : {"import_folders", "train_function", "dry_run_function", "step_function",
                                      "step_mode", "open_objects", "restored_objects", "restored_values"})
    plan.field(term, terms.value(term));
  plan.field("relied_on", keys_relied_on(as_written(config.resolved), arena))
      .texts("droppable_keys", site.droppable_keys);
  add_pieces(payload, "PLAN", plan.end().finish());
  payload.emplace_back(formatted("{}LAUNCHER", payload_prefix), launcher_source);
  add_pieces(payload, "CONFIG", emit_bridge(as_written(config.resolved)));
  return payload;
}

}  // namespace roux
