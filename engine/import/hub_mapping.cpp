#include "import/hub_mapping.hpp"

#include <algorithm>
#include <map>

#include "core/diagnostics.hpp"
#include "formula/evaluator.hpp"
#include "schema/mapping.hpp"
#include "schema/types.hpp"

namespace roux {

namespace {

std::span<const Member> members(Value table) { return table.is_table() ? table.as_table() : std::span<const Member>(); }
std::span<const Value> items(Value list) { return list.is_list() ? list.as_list() : std::span<const Value>(); }

Value architecture_of(const Schema& schema, const Node& json) {
  const Node* listed = json.find("architectures");
  const Value name = listed == nullptr || items(listed->value).empty() ? Value() : listed->value.as_list()[0];
  if (!name.is_text()) fail(json.origin, "this is not the config of a Hugging Face model: it names no `architectures`");
  if (const Value found = schema.architectures[name.as_text()]; found.is_table()) return found;
  std::vector<std::string> known;
  for (const Member& each : members(schema.architectures)) known.emplace_back(each.key);
  fail(listed->first_child->origin,
       formatted("there is no mapping to Bridge for the architecture `{}`", shorten(name.as_text())),
       formatted("there is one for {}; a schema file in a root can add one", list_in_words(known, "and")));
}

class Mapper : private Evaluator {
 public:
  Mapper(const Schema& schema, const Node& json, std::string_view hub_id, Workspace& workspace)
      : Evaluator(workspace),
        schema_(schema),
        json_(json),
        hub_id_(hub_id.empty() ? Value::null() : Value::text(hub_id)) {
    const Value architecture = architecture_of(schema, json);
    for (const Value part : items(architecture["parts"])) parts_.push_back(schema.mappings[part.as_text()]);
    parts_.push_back(architecture);
    made_.section = schema.section_of(schema.find_top(mapped_section));
    class_ = made_.section->class_named(architecture["class"]);
    made_.values.resize(schema.config_end);
    std::ranges::copy(class_->defaults, made_.values.begin() + made_.section->first());
  }

  MappedModel run() {
    complete_json();
    for (const Value part : parts_) apply(part);
    // Only now, since a later part may replace a value that its key does not take.
    Diagnostics errors;
    for (const auto& [slot, origin] : origins_) {
      if (const auto problem = misfit(schema_, {.slot = slot}, made_.values[slot]))
        errors.error(origin.source == nullptr ? Origin{json_.origin.source} : origin, problem->message);
    }
    errors.throw_if_any();
    for (const Member& field : json_.value.as_table()) {
      if (!used_.contains(field.key)) made_.unused.push_back(field.key);
    }
    return std::move(made_);
  }

 private:
  /// As transformers does. A later part's fallback for a field replaces an earlier one's.
  void complete_json() {
    std::map<std::string_view, Value> all;
    std::map<std::string_view, Value> formulas;
    for (const Value part : parts_) {
      for (const auto& [name, value] : members(part["defaults"])) {
        all[name] = value;
        formulas.erase(name);
      }
      for (const auto& [name, formula] : members(part["fill"])) formulas[name] = formula;
    }
    for (const auto& [name, value] : json_.value.as_table()) all[name] = value;
    const auto publish = [&] {
      std::vector<Member> fields;
      fields.reserve(all.size());
      for (const auto& [name, value] : all) fields.push_back({name, value});
      fields_ = make_table(workspace().arena(), fields);
    };
    publish();
    for (const auto& [name, formula] : formulas) {
      if (json_.find(name) == nullptr) all[name] = work_out(formula, name);
    }
    publish();
  }

  void apply(Value part) {
    for (const Value name : items(part["ignore"])) used_.insert(name.as_text());
    for (const Value refusal : items(part["refuse"])) {
      if (truthy(work_out(refusal["when"], "whether Bridge takes it")))
        fail({json_.origin.source}, std::string(refusal["message"].as_text()));
    }
    for (const auto& [leaf, sources] : members(part["copy"]))
      copy(leaf, sources.is_list() ? sources.as_list() : std::span(&sources, 1));
    for (const auto& [leaf, value] : members(part["values"])) set(leaf, value);
    for (const Value leaf : items(part["null"])) set(leaf.as_text(), Value::null());
    std::vector<Member> derived;
    for (const auto& [leaf, formula] : members(part["derive"])) {
      if (has(leaf)) derived.push_back({leaf, work_out(formula, leaf)});
    }
    for (const auto& [leaf, value] : derived) set(leaf, value);
  }

  bool has(std::string_view leaf) const {
    return made_.section->placement(*class_, schema_.find_key(*made_.section, leaf)) != Placement::lacking;
  }

  void copy(std::string_view leaf, std::span<const Value> sources) {
    for (const Value source : has(leaf) ? sources : std::span<const Value>()) {
      const std::vector<std::string_view> path = split(source.as_text(), ".");
      if (const Value value = follow(fields_, path); !value.is_absent()) {
        used_.insert(path[0]);
        const Node* field = json_.find(path[0]);
        return set(leaf, value, field == nullptr ? Origin() : field->key_origin);
      }
    }
  }

  void set(std::string_view leaf, Value value, Origin origin = {}) {
    if (!has(leaf)) return;
    const Slot slot = schema_.find_key(*made_.section, leaf);
    made_.values[slot] = value;
    origins_[slot] = origin;
  }

  Value work_out(Value text, std::string_view what) {
    const Formula formula = compile_mapping_formula(schema_, text.as_text(), workspace().arena());
    note_fields(*formula.root);
    try {
      return evaluate(formula);
    } catch (const FormulaError& error) {
      fail({json_.origin.source}, formatted("cannot work out `{}` from this config: {}", what, error.message),
           formatted("it is {}; is a field missing, or of another type?", shorten(on_one_line(formula.text), 300)));
    }
  }

  void note_fields(const Expr& expr) {
    if (expr.op == Op::field && expr.first->op == Op::param) used_.insert(expr.value.as_text());
    for (const Expr& argument : expr.arguments()) note_fields(argument);
  }

  Value read(const Expr& name) override {
    if (name.op == Op::param) return name.value.as_text() == json_name ? fields_ : hub_id_;
    return or_null(made_.values[name.id]);
  }

  const Schema& schema_;
  const Node& json_;
  Value hub_id_;
  Value fields_;
  std::vector<Value> parts_;
  const Class* class_ = nullptr;
  MappedModel made_;
  std::set<std::string_view> used_;
  std::map<Slot, Origin> origins_;
};

}  // namespace

MappedModel map_hub_config(const Schema& schema, const Node& json, std::string_view hub_id, Workspace& workspace) {
  return Mapper(schema, json, hub_id, workspace).run();
}

}  // namespace roux
