// The classes of one section: which keys each has, and their defaults.

#include <algorithm>
#include <map>
#include <set>

#include "schema/loader.hpp"
#include "schema/types.hpp"

namespace roux {

namespace {

class ClassLoader {
 public:
  ClassLoader(Loading& loading, Section& section, std::span<Key> keys)
      : loading_(loading),
        into_(loading.into),
        errors_(loading.errors),
        section_(section),
        keys_(keys),
        in_base_(loading.base.section_of(loading.base.find_top(section.name))) {
    for (Slot slot = section.first(); slot < section.end; ++slot) {
      if (slot != section.class_slot) groups_[into_.details[slot].group].push_back(slot);
    }
  }

  void load(std::span<const SectionPart> parts) {
    for (const Class& each : in_base_ == nullptr ? std::span<const Class>() : in_base_->classes)
      classes_.emplace(each.name, each);
    std::vector<const Node*> nodes;
    for (const SectionPart& part : parts) {
      const std::size_t first = nodes.size();
      for (const Node& node : part.fields->children("classes", Kind::table)) nodes.push_back(&node);
      // In the order written, so that a class can be like one above it.
      std::sort(nodes.begin() + static_cast<std::ptrdiff_t>(first), nodes.end(),
                [](const Node* one, const Node* other) { return one->key_origin.before(other->key_origin); });
    }
    for (const Node* node : nodes) read_class(*node);
    share_unclaimed_groups();
    const auto classes = loading_.arena.array<Class>(classes_.size());
    std::ranges::transform(classes_, classes.begin(), [&](const auto& entry) { return laid_out(entry.second); });
    section_.classes = classes;
    for (const Node* node : nodes) check_class(*node, classes);
    choose_default(parts);
  }

 private:
  void read_class(const Node& node) {
    Fields fields(node, errors_);
    loading_.is_sound_name(node.key, node.key_origin);
    const bool is_new = !classes_.contains(node.key);
    Class made = is_new ? start_class(fields) : classes_.at(node.key);
    made.name = node.key;
    if (const std::string_view target = loading_.target(fields, is_new); !target.empty()) {
      if (!is_new) made.former_targets = loading_.joined(made.former_targets, {made.target});
      made.target = target;
    }
    made.former_targets = loading_.texts(fields, "was", made.former_targets);
    made.declared.groups = groups(fields, made.declared.groups);
    made.declared.keys = leaves(fields, "keys", made.declared.keys);
    if (is_new) {
      made.declared.without = leaves(fields, "without", made.declared.without);
      read_defaults(fields, made);
    }
    made.lacks = leaves(fields, "lacks", made.lacks);
    if (const std::string_view becomes = fields.text("becomes"); !becomes.empty()) made.becomes = becomes;
    made.missing = fields.flag("missing") || made.missing || !made.becomes.empty();
    loading_.lacks_something = loading_.lacks_something || made.missing || !made.lacks.empty();
    fields.find("convert", Kind::table);
    fields.report_unknown(is_new ? "a class" : "a class that is declared already");
    classes_[node.key] = made;
  }

  Class start_class(Fields& fields) {
    Class made;
    if (const Node* like = fields.find("like", Kind::text)) {
      if (const auto found = classes_.find(like->value.as_text()); found != classes_.end()) {
        const Class& other = found->second;
        made = {.nested_key = other.nested_key,
                .nested_target = other.nested_target,
                .declared = other.declared,
                .lacks = other.lacks};
      } else {
        errors_.error(like->origin, "no class of this name is declared before it");
      }
    } else if (fields.find("groups") == nullptr && fields.find("keys") == nullptr) {
      std::vector<std::string_view> all;
      all.reserve(groups_.size());
      for (const auto& [group, slots] : groups_) all.push_back(group);
      made.declared.groups = loading_.arena.copy(all);
    }
    if (const Node* nested = fields.find("nested", Kind::table)) {
      Fields inner(*nested, errors_);
      if (const Node* key = inner.need("key", Kind::text);
          key != nullptr && loading_.is_sound_name(key->value.as_text(), key->origin))
        made.nested_key = key->value.as_text();
      made.nested_target = loading_.target(inner, true);
      made.declared.nested_groups = groups(inner, made.declared.nested_groups);
      inner.report_unknown("`nested`");
    }
    return made;
  }

  Texts groups(Fields& fields, Texts earlier) {
    for (const Node* group : fields.texts("groups")) {
      claimed_.insert(group->value.as_text());
      if (groups_.contains(group->value.as_text()) || errors_.full()) continue;
      std::vector<std::string> known;
      known.reserve(groups_.size());
      for (const auto& [name, slots] : groups_) known.emplace_back(name);
      errors_.error(group->origin, formatted("`{}` has no group of this name", section_.name),
                    shorten("it has " + list_in_words(known, "and"), 400));
    }
    return loading_.texts(fields, "groups", earlier);
  }

  Slot slot_of(std::string_view leaf, Origin origin) {
    const Slot slot = into_.find_key(section_, leaf);
    if (slot != no_slot && slot != section_.class_slot) return slot;
    errors_.error(origin, formatted("`{}` has no key `{}`", section_.name, shorten(leaf)),
                  errors_.full() ? "" : nearest_key(into_, std::array{section_.name, leaf}));
    return no_slot;
  }

  Texts leaves(Fields& fields, std::string_view name, Texts earlier) {
    for (const Node* leaf : fields.texts(name)) {
      const Slot slot = slot_of(leaf->value.as_text(), leaf->origin);
      if (slot != no_slot && name == "keys") claimed_.insert(into_.details[slot].group);
    }
    return loading_.texts(fields, name, earlier);
  }

  void read_defaults(Fields& fields, Class& made) {
    std::map<std::string_view, Value> defaults;
    for (const auto& [leaf, value] :
         made.declared.defaults.is_table() ? made.declared.defaults.as_table() : std::span<const Member>())
      defaults.emplace(leaf, value);
    const auto add = [&](std::string_view leaf, Value value, Origin origin) {
      const Slot slot = slot_of(leaf, origin);
      if (const auto problem = slot == no_slot ? std::nullopt : misfit(into_, {.slot = slot}, value))
        errors_.error(origin, problem->message, problem->help);
      defaults[leaf] = value;
    };
    for (const Node& own : fields.children("defaults", Kind::table)) add(own.key, own.value, own.key_origin);
    for (const Node* own : fields.texts("null")) add(own->value.as_text(), Value::null(), own->origin);
    std::vector<Member> members;
    members.reserve(defaults.size());
    for (const auto& [leaf, value] : defaults) members.push_back({leaf, value});
    made.declared.defaults = make_table(loading_.arena, members);
  }

  /// A new group that no class asks for is for all of them.
  void share_unclaimed_groups() {
    for (Slot slot = in_base_ == nullptr ? 0 : in_base_->first(); in_base_ != nullptr && slot < in_base_->end; ++slot)
      claimed_.insert(loading_.base.details[slot].group);
    std::vector<std::string_view> unclaimed;
    for (const auto& [group, slots] : groups_) {
      if (!claimed_.contains(group)) unclaimed.push_back(group);
    }
    for (auto& [name, each] : classes_) each.declared.groups = loading_.joined(each.declared.groups, unclaimed);
  }

  Class laid_out(Class made) {
    std::string placements(section_.end - section_.first(), static_cast<char>(Placement::lacking));
    const auto place = [&](Slot slot, Placement placement) {
      if (slot != no_slot) placements[slot - section_.first()] = static_cast<char>(placement);
    };
    for (const auto& [listed, placement] :
         {std::pair{made.declared.groups, Placement::direct}, {made.declared.nested_groups, Placement::nested}}) {
      for (const std::string_view group : listed) {
        for (const Slot slot : groups_[group]) place(slot, placement);
      }
    }
    for (const std::string_view leaf : made.declared.keys) place(into_.find_key(section_, leaf), Placement::direct);
    for (const std::string_view leaf : made.declared.without) place(into_.find_key(section_, leaf), Placement::lacking);
    place(section_.class_slot, Placement::direct);
    made.placements = loading_.arena.text(placements);

    const auto defaults = loading_.arena.array<Value>(placements.size());
    for (Slot slot = section_.first(); slot < section_.end; ++slot) {
      if (section_.placement(made, slot) == Placement::lacking) continue;
      const Value own =
          slot == section_.class_slot ? Value::text(made.name) : made.declared.defaults[keys_[slot].leaf()];
      defaults[slot - section_.first()] = own.is_absent() ? into_.details[slot].default_value : own;
    }
    made.defaults = defaults;
    for (const std::string_view leaf : made.lacks) {
      if (const Slot slot = into_.find_key(section_, leaf); slot != no_slot) keys_[slot].flags |= Key::lacked;
    }
    return made;
  }

  void check_class(const Node& node, std::span<Class> classes) {
    Class& made = *std::ranges::find(classes, node.key, &Class::name);
    const Node* defaults = node.find("defaults");
    for (const Node& own : defaults == nullptr ? std::span<const Node>() : defaults->children()) {
      const Slot slot = into_.find_key(section_, own.key);
      if (slot != no_slot && section_.placement(made, slot) == Placement::lacking)
        errors_.error(own.key_origin, "the class has no such key");
    }
    const Slot twin = made.nested_key.empty() ? no_slot : into_.find_key(section_, made.nested_key);
    if (twin != no_slot && section_.placement(made, twin) == Placement::direct)
      errors_.error(node.key_origin, formatted("the class has `{}` both as a key and as `nested`", made.nested_key));
    const Node* becomes = node.find("becomes");
    const Node* convert = node.find("convert");
    const auto other = std::ranges::find(classes, made.becomes, &Class::name);
    if ((becomes != nullptr || convert != nullptr) && (other == classes.end() || other->missing)) {
      errors_.error((becomes != nullptr ? becomes : convert)->key_origin,
                    "`becomes` must name another class of the section, which Bridge has");
    } else if (convert != nullptr) {
      loading_.conversions.push_back({&section_, &made, convert});
    }
  }

  void choose_default(std::span<const SectionPart> parts) {
    std::string_view name = section_.classes.size() == 1 ? section_.classes[0].name : "";
    if (in_base_ != nullptr && in_base_->default_class != nullptr) name = in_base_->default_class->name;
    for (const SectionPart& part : parts) {
      const Node* named = part.fields->find("default_class", Kind::text);
      if (named == nullptr) continue;
      name = named->value.as_text();
      if (!classes_.contains(name)) errors_.error(named->origin, "the section has no such class");
    }
    const auto found = std::ranges::find(section_.classes, name, &Class::name);
    section_.default_class = found == section_.classes.end() ? nullptr : &*found;
    if (section_.default_class == nullptr && section_.takes_text)
      errors_.error(parts[0].origin, "a section that takes text needs a `default_class`");
  }

  Loading& loading_;
  Schema& into_;
  Diagnostics& errors_;
  Section& section_;
  std::span<Key> keys_;
  const Section* in_base_;
  std::map<std::string_view, std::vector<Slot>> groups_;
  std::set<std::string_view> claimed_;
  std::map<std::string_view, Class> classes_;
};

}  // namespace

std::vector<std::string_view> class_names(const Section* in_base, std::span<const SectionPart> parts) {
  std::set<std::string_view> names;
  for (const Class& each : in_base == nullptr ? std::span<const Class>() : in_base->classes) names.insert(each.name);
  for (const SectionPart& part : parts) {
    for (const Node& node : part.fields->children("classes", Kind::table)) names.insert(node.key);
  }
  return {names.begin(), names.end()};
}

void load_classes(Loading& loading, Section& section, std::span<Key> keys, std::span<const SectionPart> parts) {
  ClassLoader(loading, section, keys).load(parts);
}

}  // namespace roux
