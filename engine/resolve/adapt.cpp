// Fits a resolved config to a Bridge that lacks some of the schema's classes and keys.

#include <algorithm>
#include <set>

#include "core/json.hpp"
#include "formula/evaluator.hpp"
#include "resolve/resolved.hpp"
#include "schema/lints.hpp"
#include "schema/types.hpp"

namespace roux {

namespace {

class Adapter : private Evaluator {
 public:
  Adapter(Resolved& resolved, Workspace& workspace) : Evaluator(workspace), out_(resolved), schema_(resolved.schema) {}

  void run() {
    for (const Section& section : schema_.sections) {
      const Class* of = as_written(out_).class_of(section);
      if (of != nullptr && !of->becomes.empty()) of = convert(section, *of);
      if (of != nullptr) check_class(section, *of);
    }
    const bool lacks_in_objects = std::ranges::any_of(
        schema_.objects, [](const ObjectClass& each) { return each.missing || !each.lacks.empty(); });
    for (Slot slot = 0; slot < schema_.config_end; ++slot) {
      const Key& key = schema_.keys[slot];
      // A job exports the variables itself.
      if (key.is(Key::lacked) && key.leaf_start == 0 && slot != schema_.environment && out_.values[slot].is_set())
        refuse(slot, formatted("has no `{}`", key.name));
      if (lacks_in_objects) out_.values[slot] = without_lacked_fields(slot, out_.values[slot]);
    }
    out_.refusals = refusals_.list();
  }

 private:
  Value read(const Expr& name) override { return or_null(out_.values[name.id]); }

  void refuse(Slot slot, const std::string& what, std::string help = {}) {
    const Entry* entry = out_.winner(slot);
    Diagnostic& error = refusals_.error(entry == nullptr ? recipe_origin(out_) : entry->write->origin,
                                        formatted("Bridge {} {}", schema_.bridge, what), std::move(help));
    error.rule = not_in_this_bridge;
    if (entry != nullptr) error.chain = chain_to(out_.plan(), entry->step);
  }

  void refuse_unless_default(const Section& section, const Class& of, Slot slot) {
    const Value value = out_.values[slot];
    const Value by_default = section.default_of(of, slot);
    if (by_default.is_absent() ? is_off(value) : value == by_default) return;
    const std::string_view name = schema_.keys[slot].name;
    refuse(slot, formatted("has no `{}`, which is {} here", name, show(out_.shown(slot, value))),
           formatted("use a Bridge that has it, or do without: --unset {}", name));
  }

  void check_class(const Section& section, const Class& of) {
    if (of.missing)
      refuse(section.class_slot == no_slot ? section.slot : section.class_slot, formatted("has no class {}", of.name));
    for (const std::string_view leaf : of.lacks) refuse_unless_default(section, of, schema_.find_key(section, leaf));
  }

  const Class* convert(const Section& section, const Class& from) {
    const Class& to = *section.class_named(Value::text(from.becomes));
    std::vector<Value> values(to.defaults.begin(), to.defaults.end());
    std::set<Slot> carried = {section.class_slot};
    for (const Assignment& conversion : from.conversions)
      for_each_name(*conversion.formula.root, [&](const Expr& name) { carried.insert(name.id); });
    for (Slot slot = section.first(); slot < section.end; ++slot) {
      if (slot == section.class_slot || out_.values[slot].is_absent()) continue;
      if (section.placement(to, slot) != Placement::lacking) {
        values[slot - section.first()] = out_.values[slot];
      } else if (!carried.contains(slot)) {
        refuse_unless_default(section, from, slot);
      }
    }
    for (const Assignment& conversion : from.conversions)
      values[conversion.slot - section.first()] = converted(conversion, to);
    std::ranges::copy(values, out_.values.begin() + section.first());
    return &to;
  }

  Value converted(const Assignment& conversion, const Class& to) {
    std::string reason;
    try {
      const Value value = evaluate(conversion.formula);
      const auto problem = misfit(schema_, {.slot = conversion.slot}, value);
      if (!problem) return value;
      reason = problem->message;
    } catch (const FormulaError& error) {
      reason = error.message;
    }
    refuse(conversion.slot, formatted("needs the class {}, which cannot take this `{}`: {}", to.name,
                                      schema_.keys[conversion.slot].name, reason));
    return Value::null();
  }

  Value without_lacked_fields(Slot slot, Value value) {
    if (value.is_list()) {
      const auto items = out_.arena.copy(value.as_list());
      for (Value& item : items) item = without_lacked_fields(slot, item);
      return Value::list(items);
    }
    if (!value.is_table()) return value;
    const ObjectClass* object = schema_.find_object(value[target_key]);
    if (object != nullptr && object->missing) refuse(slot, formatted("has no class {}", object->target));
    std::vector<Member> members;
    for (const auto& [name, field] : value.as_table()) {
      if (object == nullptr || !is_one_of(name, object->lacks)) {
        members.push_back({name, without_lacked_fields(slot, field)});
      } else if (!is_off(field)) {
        refuse(slot, formatted("has no field `{}` in `{}`", name, schema_.keys[slot].name));
      }
    }
    return make_table(out_.arena, members);
  }

  Resolved& out_;
  const Schema& schema_;
  Diagnostics refusals_;
};

}  // namespace

void adapt_to_bridge(Resolved& resolved) {
  if (resolved.schema.bridge.empty()) return;
  Workspace workspace(resolved.arena);
  Adapter(resolved, workspace).run();
}

}  // namespace roux
