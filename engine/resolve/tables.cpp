#include "resolve/tables.hpp"

#include "source/toml.hpp"

namespace roux {

namespace {

Value value_of(View view, Slot slot, Masking masking) {
  return masking == Masking::none ? view.values[slot] : view.resolved->shown(slot, view.values[slot]);
}

}  // namespace

Value section_as_table(View view, const Section& section, Arena& arena, Masking masking) {
  if (!has_keys(view.values[section.slot])) return view.values[section.slot];
  std::vector<Member> members;
  members.reserve(section.end - section.first());
  if (section.slot == view.schema().environment) {
    for (const Member& variable : view.resolved->environment.as_table())
      members.push_back({variable.key, value_of(view, view.resolved->variables.at(variable.key), masking)});
  }
  for (Slot slot = section.first(); slot < section.end; ++slot) {
    if (view.outputs(slot)) members.push_back({view.schema().keys[slot].leaf(), value_of(view, slot, masking)});
  }
  return Value::table(arena.copy(members).data(), members.size());
}

Value as_table(View view, Arena& arena, Masking masking) {
  std::vector<Member> members;
  view.schema().for_each_top([&](Slot slot, const Section* section) {
    if (!view.outputs(slot)) return;
    members.push_back({view.schema().keys[slot].name, section != nullptr
                                                          ? section_as_table(view, *section, arena, masking)
                                                          : value_of(view, slot, masking)});
  });
  return make_table(arena, members);
}

Target find_target(const Resolved& resolved, std::string_view name, Arena& arena) {
  const Path parts = arena.copy(parse_dotted_key(name, arena));
  if (parts.empty()) throw Error(formatted("`{}` is not a dotted key", shorten(name)));
  if (parts.size() == 1 && (resolved.schema.find_param(parts[0]) != no_slot || resolved.params.contains(parts[0])))
    return param_target(resolved.schema, parts[0]);
  const auto [target, problem] = look_up(resolved.schema, parts);
  if (problem) fail({}, problem->message, problem->help);
  return target;
}

}  // namespace roux
