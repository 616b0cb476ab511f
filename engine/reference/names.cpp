// The names that a shell can complete.

#include "reference/reference.hpp"
#include "schema/lints.hpp"

namespace roux::reference {

std::vector<KeyName> key_names(const Schema& schema) {
  std::vector<KeyName> names;
  for (const Key& key : schema.keys.first(schema.config_end))
    names.push_back({key.name, key.role == Key::Role::section});
  return names;
}

std::vector<std::string> waivable_ids(const Schema& schema) {
  std::vector<std::string> ids(lint::all.begin(), lint::all.end());
  for (const Rule& rule : schema.rules) ids.emplace_back(rule.id);
  return ids;
}

}  // namespace roux::reference
