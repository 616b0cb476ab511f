// What a script needs to compare the schema with an installed Bridge.

#include <map>

#include "core/json.hpp"
#include "core/text.hpp"
#include "reference/reference.hpp"
#include "schema/load.hpp"

namespace roux::reference {

namespace {

template <class Wanted>
std::vector<std::string> leaves(const Schema& schema, const Section& section, Wanted wanted) {
  std::vector<std::string> found;
  for (Slot slot = section.first(); slot < section.end; ++slot) {
    if (slot != section.class_slot && wanted(slot)) found.emplace_back(schema.keys[slot].leaf());
  }
  return found;
}

void write_class(Json& json, const Schema& schema, const Section& section, const Class& of) {
  const auto placed = [&](Placement placement) {
    return leaves(schema, section, [&](Slot slot) { return section.placement(of, slot) == placement; });
  };
  json.key(of.name).begin_object().field("target", of.target).texts("keys", placed(Placement::direct));
  json.texts("sparse", leaves(schema, section, [&](Slot slot) {
               return section.placement(of, slot) != Placement::lacking && section.default_of(of, slot).is_absent();
             }));
  if (of.nested_key.empty()) {
    json.field("nested", Value::null());
  } else {
    json.key("nested").begin_object().field("key", of.nested_key).field("target", of.nested_target);
    json.texts("keys", placed(Placement::nested)).end();
  }
  json.end();
}

/// As lines of TOML, by the name of the class that a release lacks.
std::map<std::string, std::string> conversions(const std::shared_ptr<const Schema>& schema) {
  std::map<std::string, std::string> found;
  for (const Release& release : schema->releases) {
    const auto loaded = load_schema(schema, {}, release.version);
    for (const Section& section : loaded->sections) {
      for (const Class& each : section.classes) {
        if (each.becomes.empty()) continue;
        std::string& lines = found[std::string(each.name)] = formatted("becomes = {}\n", quoted(each.becomes));
        for (const Assignment& conversion : each.conversions)
          lines += formatted("convert.{} = {}\n", loaded->keys[conversion.slot].leaf(),
                             quoted(on_one_line(conversion.formula.text)));
      }
    }
  }
  return found;
}

}  // namespace

std::string classes(const std::shared_ptr<const Schema>& schema) {
  Json json;
  json.begin_object().field("target", schema->target).key("keys").begin_array();
  schema->for_each_top([&](Slot slot, const Section*) { json.text(schema->keys[slot].name); });
  json.end().key("taken").begin_array();
  for (const Key& key : schema->keys.subspan(schema->config_end)) json.text(key.name);
  for (const Term& term : schema->terms) json.text(term.name);
  json.end().key("sections").begin_object();
  for (const Section& section : schema->sections) {
    if (section.classes.empty()) continue;
    json.key(section.name).begin_object().texts("keys", leaves(*schema, section, [](Slot) { return true; }));
    json.key("classes").begin_object();
    for (const Class& each : section.classes) write_class(json, *schema, section, each);
    json.end().end();
  }
  json.end().key("objects").begin_object();
  for (const ObjectClass& object : schema->objects) {
    json.key(object.name).begin_object().field("target", object.target).key("fields").begin_array();
    for (const Field& field : object.fields) json.text(field.name);
    json.end().end();
  }
  json.end().key("conversions").begin_object();
  for (const auto& [name, lines] : conversions(schema)) json.field(name, lines);
  return json.end().end().finish();
}

}  // namespace roux::reference
