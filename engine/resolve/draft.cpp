#include "resolve/draft.hpp"

#include <fmt/core.h>

namespace roux {

Value Draft::current_kind() const {
  if (form_ == Form::whole) return value_;
  return form_ == Form::items ? Value::list({}) : Value::table(nullptr, 0);
}

void Draft::open() {
  if (form_ != Form::whole) return;
  form_ = value_.is_list() ? Form::items : Form::fields;
  if (value_.is_table()) {
    for (const Member& member : value_.as_table()) fields_.emplace(member.key, std::make_unique<Draft>(member.value));
  } else if (value_.is_list()) {
    for (const Value item : value_.as_list()) {
      places_.emplace(item, items_.size());
      items_.push_back(std::make_unique<Draft>(item));
    }
  }
}

Draft* Draft::part(std::string_view name, bool create) {
  const Value kind = current_kind();
  if (!kind.is_set() && !create) return nullptr;
  if (kind.is_set() && !kind.is_table() && !kind.is_list()) {
    throw FormulaError{fmt::format("it is {}, which has no field `{}`", describe(kind.kind()), shorten(name)),
                       "write the whole object, as a table with `_target_`"};
  }
  open();
  if (form_ == Form::fields) {
    if (create && !fields_.contains(name)) fields_[name] = std::make_unique<Draft>();
    const auto found = fields_.find(name);
    return found == fields_.end() ? nullptr : found->second.get();
  }
  const auto index = static_cast<std::size_t>(plain_integer(name).value_or(-1));
  if (index >= items_.size()) throw FormulaError{fmt::format("the list has no item `{}`", shorten(name))};
  return items_[index].get();
}

void Draft::apply(Action action, Path path, Value given) {
  if (!path.empty()) {
    // A null is a field's value, so it may add the field, but never the table around it.
    const bool adds_null = action == Action::null && path.size() == 1 && current_kind().is_table();
    if (Draft* inner = part(path[0], adds_null || Write{.action = action}.creates()))
      inner->apply(action, path.subspan(1), given);
    return;
  }
  const Value kind = current_kind();
  if (action == Action::append || action == Action::remove) {
    if (kind.is_set() && !kind.is_list())
      throw FormulaError{fmt::format("it is {}, not a list", describe(kind.kind())), "replace it under [overrides]"};
    action == Action::append ? append(given) : remove(given);
  } else if (action != Action::merge || !kind.is_table()) {
    *this = Draft(action == Action::unset ? Value() : given);
  }
}

void Draft::append(Value items) {
  if (!current_kind().is_list()) value_ = Value::list({});
  open();
  for (const Value item : items.as_list()) {
    if (places_.contains(item)) continue;
    places_.emplace(item, items_.size());
    items_.push_back(std::make_unique<Draft>(item));
  }
}

void Draft::remove(Value items) {
  if (!current_kind().is_list()) return;
  open();
  for (const Value item : items.as_list()) {
    const auto [first, end] = places_.equal_range(item);
    for (auto place = first; place != end; ++place) items_[place->second].reset();
    places_.erase(first, end);
  }
}

Value Draft::finish(Workspace& workspace) const {
  if (form_ == Form::whole) return value_;
  // What opening and closing cost for each part, in the budget's terms.
  constexpr std::size_t bytes_per_part = 128;
  workspace.charge((items_.size() + fields_.size()) * bytes_per_part);
  std::vector<Value> items;
  for (const auto& item : items_) {
    if (const Value value = item ? item->finish(workspace) : Value(); !value.is_absent()) items.push_back(value);
  }
  if (form_ == Form::items) return make_list(workspace.arena(), items);
  std::vector<Member> members;
  for (const auto& [name, field] : fields_) {
    if (const Value value = field->finish(workspace); !value.is_absent()) members.push_back({name, value});
  }
  return make_table(workspace.arena(), members);
}

}  // namespace roux
