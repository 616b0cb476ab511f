#include "reference/facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "roux/reference.hpp"
#include "schema/names.hpp"

namespace roux::reference {

std::vector<KeyName> key_names() {
  std::vector<KeyName> names;
  for (const Key& key : schema.keys.first(schema.config_end))
    names.push_back({key.name, key.role == Key::Role::section});
  return names;
}

std::vector<Default> defaults_of(Slot slot) {
  if (slot >= schema.config_end) return {};
  const Section* section = schema.section_of(slot);
  if (section == nullptr) return {{Value::null()}};
  if (slot == section->class_slot)
    return {{section->default_class == nullptr ? Value() : Value::text(section->default_class->name)}};
  std::vector<Default> defaults;
  for (const Class& each : section->classes) {
    if (section->placement(each, slot) == Placement::lacking) continue;
    const Value value = section->default_of(each, slot);
    const auto same = std::ranges::find_if(defaults, [&](const Default& seen) { return identical(seen.value, value); });
    (same == defaults.end() ? defaults.emplace_back(Default{value}) : *same).classes.push_back(each.name);
  }
  if (defaults.size() == 1 && defaults[0].classes.size() == section->classes.size()) defaults[0].classes.clear();
  return defaults;
}

std::vector<std::string> enum_members_of(Slot slot) {
  std::vector<std::string> members;
  for (const Enum& known : schema.enums) {
    const std::string prefix = std::string(known.name) + '.';
    const auto is_member = [&](const Default& each) {
      return each.value.is_text() && each.value.as_text().starts_with(prefix);
    };
    if (std::ranges::none_of(defaults_of(slot), is_member)) continue;
    for (const Member& member : known.members.as_table()) members.push_back(prefix + std::string(member.key));
  }
  return members;
}

Reads::Reads(std::initializer_list<Formula> formulas) {
  for (const Formula& formula : formulas) add(formula);
}

void Reads::add(const Formula& formula) {
  if (!formula) return;
  for_each_name(*formula.root, [&](const Expr& name) {
    if (name.op == Op::term) {
      if (terms.insert(name.id).second) add(schema.terms[name.id].formula);
    } else if (name.op == Op::slot && schema.keys[name.id].role == Key::Role::kept) {
      add_kept(name.id);
    } else {
      names.insert(name_of(schema, target_of(name)));
    }
  });
}

void Reads::add_kept(Slot slot) {
  if (!kept_.insert(slot).second) return;
  for (const StartupStep& step : schema.startup) {
    for (const Assignment& assignment : step.assignments) {
      if (assignment.slot != slot) continue;
      add(step.when);
      add(assignment.formula);
    }
  }
}

std::string one_line(const Formula& formula) {
  std::vector<std::string_view> lines = split(trim(formula.text), "\n");
  std::ranges::transform(lines, lines.begin(), trim);
  return join(lines, " ");
}

std::string message_of(const Rule& rule) {
  std::string message;
  for (const MessagePart& part : rule.message)
    message += part.formula ? fmt::format("{}{{{}}}", part.text, one_line(part.formula)) : std::string(part.text);
  return message;
}

std::set<std::string_view> topics() {
  std::set<std::string_view> found;
  for (const Rule& rule : schema.rules) found.insert(rule.topic);
  return found;
}

}  // namespace roux::reference
