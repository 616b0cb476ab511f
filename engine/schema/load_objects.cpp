// The parts of a schema that owe nothing to its keys.

#include <algorithm>
#include <map>

#include "schema/loader.hpp"

namespace roux {

namespace {

template <class T>
std::map<std::string_view, T> by_name(std::span<const T> items) {
  std::map<std::string_view, T> named;
  for (const T& item : items) named.emplace(item.name, item);
  return named;
}

template <class T>
std::span<const T> as_list(const std::map<std::string_view, T>& named, Arena& arena) {
  const auto items = arena.array<T>(named.size());
  std::ranges::transform(named, items.begin(), [](const auto& entry) { return entry.second; });
  return items;
}

void read_enum(Loading& loading, const Node& node, std::map<std::string_view, Enum>& enums) {
  Fields fields(node, loading.errors);
  const std::string_view target = loading.target(fields, true);
  const Node* members = fields.need("members", Kind::table);
  fields.report_unknown("an enum");
  if (members == nullptr || !loading.is_sound_name(node.key, node.key_origin)) return;
  for (const Node& member : members->children()) loading.is_sound_name(member.key, member.key_origin);
  if (!enums.emplace(node.key, Enum{node.key, target, members->value}).second)
    loading.errors.error(node.key_origin, formatted("the enum `{}` is declared twice", node.key));
}

void read_object(Loading& loading, const Node& node, ObjectClass& object) {
  Fields fields(node, loading.errors);
  object.name = node.key;
  if (object.target.empty()) object.target = loading.target(fields, true);
  constexpr std::size_t copies_for_a_sort = 32;
  loading.charge_copy(copies_for_a_sort * object.fields.size_bytes());
  auto own = by_name(object.fields);
  for (const Node& field : fields.children("fields", Kind::table)) {
    if (!own.emplace(field.key, Field{field.key, loading.type(field)}).second)
      loading.errors.error(field.key_origin, formatted("the field `{}` is declared twice", shorten(field.key)));
  }
  object.fields = as_list(own, loading.arena);
  for (const Node* lacked : fields.texts("lacks")) {
    if (!own.contains(lacked->value.as_text())) loading.errors.error(lacked->origin, "the object has no such field");
  }
  object.lacks = loading.texts(fields, "lacks", object.lacks);
  object.missing = fields.flag("missing") || object.missing;
  loading.lacks_something = loading.lacks_something || object.missing || !object.lacks.empty();
  fields.report_unknown("this object");
}

void read_secrets(Loading& loading, const Node& node) {
  Fields fields(node, loading.errors);
  Secrets& secrets = loading.into.secrets;
  for (const auto& [name, list] : {std::pair{"words", &secrets.words},
                                   {"endings", &secrets.endings},
                                   {"password_endings", &secrets.password_endings},
                                   {"harmless_endings", &secrets.harmless_endings},
                                   {"switches", &secrets.switches},
                                   {"value_prefixes", &secrets.value_prefixes}}) {
    *list = loading.texts(fields, name, *list);
  }
  fields.report_unknown("[secrets]");
}

}  // namespace

void load_objects(Loading& loading) {
  auto enums = by_name(loading.base.enums);
  auto objects = by_name(loading.base.objects);
  for (SchemaFile& file : loading.files) {
    for (const Node& node : file.fields.children("enums", Kind::table)) read_enum(loading, node, enums);
    for (const Node& node : file.fields.children("objects", Kind::table)) read_object(loading, node, objects[node.key]);
    if (const Node* secrets = file.fields.find("secrets")) read_secrets(loading, *secrets);
  }
  loading.into.enums = as_list(enums, loading.arena);
  loading.into.objects = as_list(objects, loading.arena);
}

}  // namespace roux
