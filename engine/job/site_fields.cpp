#include "job/site_fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/output.hpp"
#include "job/variables.hpp"

namespace roux {
namespace {

std::string_view leaf_of(std::string_view name) { return name.substr(name.rfind('.') + 1); }

/// Where a key of this dotted name has to stand.
std::string place_of(std::string_view name) {
  const std::size_t dot = name.find('.');
  return dot == std::string_view::npos ? "above the first [table]" : fmt::format("under [{}]", name.substr(0, dot));
}

}  // namespace

const Node* SiteFields::find(std::string_view name, Kind kind) {
  known_.push_back(name);
  const Node* node = &top_;
  for (const std::string_view part : split(name, ".")) {
    node = node->find(part);
    if (node == nullptr) return nullptr;
  }
  if (node->value.kind() == kind) return node;
  errors_.error(node->key_origin,
                fmt::format("`{}` takes {}, not {}", name, describe(kind), describe(node->value.kind())),
                kind == Kind::list && node->value.is_text()     ? "put it in brackets"
                : kind == Kind::text && node->value.is_number() ? "put it in quotes"
                                                                : "");
  return nullptr;
}

bool SiteFields::is_sound_text(std::string_view name, const Node& node, const Check& check) {
  std::optional<Problem> problem;
  if (!node.value.is_text()) {
    problem = {fmt::format("lists text, not {}", describe(node.value.kind()))};
  } else if (const std::string_view text = node.value.as_text(); text.empty()) {
    problem = {"cannot be empty", "leave it out"};
  } else if (printable(text) != text || text.find('\t') != std::string_view::npos) {
    problem = {"cannot hold a line break or another control character"};
  } else if (schema.secrets.find_in(text) != std::string_view::npos) {
    problem = {"gives a secret a value", written_secret(name, "NAME").help};
  } else if (check) {
    problem = check(text);
  }
  if (problem) errors_.error(node.origin, fmt::format("`{}` {}", name, problem->message), problem->help);
  return !problem;
}

void SiteFields::flag(std::string_view name, bool& into) {
  if (const Node* node = find(name, Kind::boolean)) into = node->value.as_bool();
}

void SiteFields::text(std::string_view name, std::string& into, const Check& check) {
  const Node* node = find(name, Kind::text);
  if (node != nullptr && is_sound_text(name, *node, check)) into = node->value.as_text();
}

std::vector<std::string> SiteFields::texts(std::string_view name, const Check& check) {
  std::vector<std::string> found;
  const Node* list = find(name, Kind::list);
  for (const Node& item : list == nullptr ? std::span<const Node>() : list->children()) {
    if (is_sound_text(name, item, check)) found.emplace_back(item.value.as_text());
  }
  return found;
}

std::vector<const Node*> SiteFields::scalars(std::string_view name) {
  std::vector<const Node*> found;
  const Node* table = find(name, Kind::table);
  for (const Node& member : table == nullptr ? std::span<const Node>() : table->children()) {
    if (member.value.is_text() || member.value.is_number()) {
      found.push_back(&member);
    } else {
      errors_.error(member.key_origin,
                    fmt::format("`{}` holds text and numbers, not {}", name, describe(member.value.kind())),
                    member.value.is_table() ? "put a name with a dot in quotes" : "");
    }
  }
  return found;
}

void SiteFields::report_unknown_keys() { report_unknown_keys(top_, ""); }

void SiteFields::report_unknown_keys(const Node& table, const std::string& prefix) {
  for (const Node& node : table.children()) {
    if (errors_.full()) return;
    const std::string name = prefix + toml_key(node.key);
    if (std::ranges::find(known_, name) != known_.end()) {
      const bool is_group = std::ranges::any_of(known_, [&](auto known) { return known.starts_with(name + '.'); });
      if (is_group && node.value.is_table()) report_unknown_keys(node, name + '.');
      continue;
    }
    Nearest nearest(node.key);
    // Of two keys with one leaf, the one in this table is the likelier.
    for (const bool here : {true, false}) {
      for (const std::string_view known : known_) {
        if (here == (known == prefix + std::string(leaf_of(known)))) nearest.consider(leaf_of(known), known);
      }
    }
    const bool misplaced = !nearest.best().empty() && leaf_of(nearest.best()) == node.key;
    errors_.error(node.key_origin, fmt::format("a site file has no key `{}`", shorten(name)),
                  misplaced ? fmt::format("`{}` belongs {}", node.key, place_of(nearest.best())) : nearest.hint());
  }
}

}  // namespace roux
