#include <fmt/core.h>

#include <array>
#include <map>

#include "core/diagnostics.hpp"
#include "schema/compiler/loader.hpp"
#include "schema/types.hpp"

namespace roux {
namespace {

std::uint8_t parse_kinds(std::string_view text, Origin origin) {
  constexpr std::array<std::string_view, 8> names = {"null", "bool", "int", "float", "text", "object", "table", "list"};
  unsigned kinds = 0;
  for (const std::string_view name : split(text, "|")) {
    const auto* found = std::ranges::find(names, trim(name));
    if (found == names.end()) fail(origin, fmt::format("unknown type `{}`", name));
    kinds |= 1U << static_cast<unsigned>(found - names.begin());
  }
  return static_cast<std::uint8_t>(kinds);
}

Type parse_type(const Node& node) {
  const std::string_view text = text_of(node);
  const std::size_t open = text.find('[');
  const std::size_t close = text.find(']', open);
  if (close == std::string_view::npos) return {parse_kinds(text, node.origin), Type::anything};
  return {parse_kinds(std::string(text.substr(0, open)).append(text.substr(close + 1)), node.origin),
          parse_kinds(text.substr(open + 1, close - open - 1), node.origin)};
}

struct Declared {
  Key key;
  std::string_view group;
  Value default_value;
  Origin origin;
};

class KeyLoader {
 public:
  KeyLoader(SchemaFolder& folder, Schema& into) : folder_(folder), arena_(folder.arena()), into_(into) {}

  void load(const Fields& config) {
    load_enums(config);
    load_objects();
    declare_section(environment_section, {});
    for (const Node& key : config.children("keys", Kind::table)) declare_top_key(key);
    for (const SchemaFile& file : folder_.files_in("keys")) read_section_file(file.top);
    lay_out(config);
    load_secrets();
    for (Section& section : sections_) {
      if (section.name != environment_section) build_classes(section, headers_.at(section.name));
    }
  }

 private:
  static Fields section_fields(const Node& top) {
    return {top, {"section", "doc", "optional", "takes_text", "default_class", "classes", "keys"}};
  }

  static Declared read_key(const Node& node, Key::Role role) {
    std::vector<std::string_view> allowed = {"type", "default", "choices", "doc", "scales", "actual"};
    for (const FlagInfo& flag : key_flags) allowed.push_back(flag.name);
    const Fields fields(node, allowed);
    Declared made{{node.key, role, parse_type(fields.need("type", Kind::text))},
                  {},
                  or_null(node.value["default"]),
                  node.key_origin};
    for (const FlagInfo& flag : key_flags) {
      if (fields.flag(flag.name)) made.key.flags |= flag.flag;
    }
    for (const Node& choice : fields.children("choices", Kind::list)) text_of(choice);
    if (const Node* choices = fields.find("choices", Kind::list)) made.key.choices = choices->value.as_list();
    made.key.doc = fields.text("doc");
    if (made.key.is(Key::sparse)) made.default_value = {};
    return made;
  }

  void declare(std::string_view section, Declared made) {
    if (!section.empty()) {
      made.key.name = arena_.text(fmt::format("{}.{}", section, made.key.name));
      made.key.leaf_start = static_cast<std::uint8_t>(section.size() + 1);
    }
    if (!declared_.emplace(made.key.name, made).second)
      fail(made.origin, fmt::format("`{}` is declared twice", made.key.name));
  }

  void declare_top_key(const Node& node) {
    const Declared made = read_key(node, Key::Role::key);
    if (!made.default_value.is_null()) fail(node.key_origin, "a key outside the sections is null by default");
    declare("", made);
  }

  void declare_section(std::string_view name, Declared made) {
    made.key.name = name;
    made.key.role = Key::Role::section;
    declare("", made);
  }

  void read_section_file(const Node& top) {
    const Fields fields = section_fields(top);
    const Node& named = fields.need("section", Kind::text);
    const std::string_view name = named.value.as_text();
    for (const Node& group : fields.children("keys", Kind::table)) {
      for (const Node& key : group.children()) {
        Declared made = read_key(key, Key::Role::key);
        made.group = group.key;
        declare(name, made);
      }
    }
    const auto classes = fields.children("classes", Kind::table);
    if (classes.empty()) return;
    const unsigned kinds =
        (fields.flag("optional") ? unsigned{Type::null} : 0U) | (fields.flag("takes_text") ? unsigned{Type::text} : 0U);
    declare_section(name, {.key = {.type = {static_cast<std::uint8_t>(kinds | Type::table)}, .doc = fields.text("doc")},
                           .origin = named.origin});
    headers_.emplace(name, top);
    if (classes.size() == 1) return;
    const auto names = arena_.array<Value>(classes.size());
    std::ranges::transform(classes, names.begin(), [](const Node& each) { return Value::text(each.key); });
    declare(name, {.key = {.name = "class",
                           .type = {Type::text},
                           .flags = Key::workload,
                           .choices = names,
                           .doc = "The Python class of this section, which decides its keys and defaults."}});
  }

  void lay_out(const Fields& config) {
    std::vector<Key> keys;
    std::vector<Section> sections;
    for (auto& [name, made] : declared_) {
      const auto slot = static_cast<Slot>(keys.size());
      if (made.key.role == Key::Role::section) {
        sections.push_back({name, slot, slot, no_slot, made.key.type.has(Type::null), made.key.type.has(Type::text)});
      }
      if (made.key.role == Key::Role::section || made.key.leaf_start > 0) {
        if (sections.empty() || sections.back().name != name.substr(0, name.find('.')))
          fail(made.origin, "this section has no classes");
        made.key.section = static_cast<std::uint8_t>(sections.size() - 1);
        sections.back().end = slot + 1;
        if (made.key.leaf() == "class") sections.back().class_slot = slot;
      }
      keys.push_back(made.key);
    }
    into_.config_end = static_cast<Slot>(keys.size());
    const Node& params = config.need("params", Kind::table);
    for (const Node& param : params.children()) keys.push_back(read_key(param, Key::Role::param).key);
    into_.params_end = static_cast<Slot>(keys.size());
    into_.keys = arena_.copy(keys);
    into_.sections = sections_ = arena_.copy(sections);
    into_.environment = into_.find_top(environment_section);

    const auto counts = std::ranges::find_if(params.children(), [](const Node& param) { return param.find("scales"); });
    if (counts == params.children().end()) fail(params.key_origin, "one param must say what `--gpus` scales");
    const auto scaled = std::ranges::find(keys, text_of(*counts->find("scales")), &Key::name);
    if (scaled == keys.end()) fail(counts->origin, "`scales` names no key");
    into_.gpu_count = into_.find_param(counts->key);
    into_.scaled = static_cast<Slot>(scaled - keys.begin());
  }

  void build_classes(Section& section, const Node& header) {
    const Fields fields = section_fields(header);
    std::vector<Class> classes;
    for (const Node& node : fields.children("classes", Kind::table)) classes.push_back(build_class(section, node));
    section.classes = arena_.copy(classes);
    if (classes.size() == 1) section.default_class = section.classes.data();
    if (const Node* named = fields.find("default_class", Kind::text)) {
      section.default_class = section.class_named(named->value);
      if (section.default_class == nullptr) fail(named->origin, "unknown class");
    }
  }

  Class build_class(const Section& section, const Node& node) {
    const Fields fields(node, {"target", "groups", "nested", "defaults", "null"});
    Class made{node.key, text_of(fields.need("target", Kind::text))};
    std::string placements(section.end - section.first(),
                           static_cast<char>(node.find("groups") != nullptr ? Placement::lacking : Placement::direct));
    place(section, fields, Placement::direct, placements);
    if (const Node* nested = fields.find("nested", Kind::table)) {
      const Fields inner(*nested, {"key", "target", "groups"});
      made.nested_key = text_of(inner.need("key", Kind::text));
      made.nested_target = text_of(inner.need("target", Kind::text));
      place(section, inner, Placement::nested, placements);
    }
    if (section.class_slot != no_slot)
      placements[section.class_slot - section.first()] = static_cast<char>(Placement::direct);
    made.placements = arena_.text(placements);

    const auto defaults = arena_.array<Value>(placements.size());
    const auto set_default = [&](std::string_view leaf, Value value, Origin origin) {
      const Slot slot = into_.find_key(section, leaf);
      if (slot == no_slot || section.placement(made, slot) == Placement::lacking)
        fail(origin, "the class has no such key");
      const auto problem = value.is_absent() ? std::nullopt : misfit(into_, {.slot = slot}, value);
      if (problem) fail(origin, problem->message, problem->help);
      defaults[slot - section.first()] = value;
    };
    for (Slot slot = section.first(); slot < section.end; ++slot) {
      const Declared& key = declared_.at(into_.keys[slot].name);
      if (section.placement(made, slot) == Placement::lacking) continue;
      set_default(key.key.leaf(), slot == section.class_slot ? Value::text(made.name) : key.default_value, key.origin);
    }
    for (const Node& own : fields.children("defaults", Kind::table)) set_default(own.key, own.value, own.key_origin);
    for (const Node& own : fields.children("null", Kind::list)) set_default(text_of(own), Value::null(), own.origin);
    made.defaults = defaults;
    return made;
  }

  void place(const Section& section, const Fields& fields, Placement placement, std::string& placements) const {
    for (const Node& group : fields.children("groups", Kind::list)) {
      const std::string before = placements;
      for (Slot slot = section.first(); slot < section.end; ++slot) {
        if (declared_.at(into_.keys[slot].name).group == text_of(group))
          placements[slot - section.first()] = static_cast<char>(placement);
      }
      if (placements == before) fail(group.origin, "this group adds no keys");
    }
  }

  void load_enums(const Fields& config) {
    std::vector<Enum> enums;
    for (const Node& node : config.children("enums", Kind::table)) {
      const Fields fields(node, {"target", "members"});
      enums.push_back(
          {node.key, text_of(fields.need("target", Kind::text)), fields.need("members", Kind::table).value});
    }
    into_.enums = arena_.copy(enums);
  }

  void load_secrets() {
    const SchemaFile file = folder_.file("secrets.toml");
    const Fields lists(Fields(file.top, {"secrets"}).need("secrets", Kind::table),
                       {"words", "endings", "password_endings", "harmless_endings", "switches", "value_prefixes"});
    const auto texts = [&](std::string_view name) {
      const auto nodes = lists.children(name, Kind::list);
      const auto made = arena_.array<std::string_view>(nodes.size());
      std::ranges::transform(nodes, made.begin(), text_of);
      return made;
    };
    into_.secrets = {texts("words"),    texts("endings"),       texts("password_endings"), texts("harmless_endings"),
                     texts("switches"), texts("value_prefixes")};
    std::vector<std::string_view> secret;
    std::vector<std::string_view> plain;
    for (const Key& key : into_.keys) {
      if (key.is(Key::secret) || into_.secrets.names_secret(key.leaf()))
        (key.is(Key::secret) ? secret : plain).push_back(key.leaf());
    }
    into_.secrets.secret_keys = arena_.copy(secret);
    into_.secrets.plain_keys = arena_.copy(plain);
  }

  void load_objects() {
    std::vector<ObjectClass> objects;
    const SchemaFile file = folder_.file("objects.toml");
    for (const Node& node : file.top.children()) {
      const Fields fields(node, {"target", "fields"});
      std::vector<Field> own;
      for (const Node& field : fields.children("fields", Kind::table)) own.push_back({field.key, parse_type(field)});
      objects.push_back({text_of(fields.need("target", Kind::text)), arena_.copy(own)});
    }
    into_.objects = arena_.copy(objects);
  }

  SchemaFolder& folder_;
  Arena& arena_;
  Schema& into_;
  std::map<std::string_view, Declared> declared_;
  std::map<std::string_view, Node> headers_;
  std::span<Section> sections_;
};

}  // namespace

void load_keys(SchemaFolder& folder, const Fields& config, Schema& into) { KeyLoader(folder, into).load(config); }

}  // namespace roux
