#include "roux/reference.hpp"

#include "schema/lints.hpp"

#include "api/state.hpp"
#include "reference/reference.hpp"

namespace roux::reference {

std::string overview(const Catalog* catalog) { return overview(*schema_of(catalog)); }
std::string entry(std::string_view name, const Catalog* catalog) { return entry(*schema_of(catalog), name); }
std::string markdown(const Catalog* catalog) { return markdown(*schema_of(catalog)); }
std::string json_schema(const Catalog* catalog) { return json_schema(*schema_of(catalog)); }
std::string classes() { return classes(schema_of(nullptr)); }

std::vector<KeyName> key_names(const Catalog* catalog) {
  const auto schema = schema_of(catalog);
  std::vector<KeyName> names;
  for (const Key& key : schema->keys.first(schema->config_end))
    names.push_back({key.name, key.role == Key::Role::section});
  return names;
}

std::vector<std::string> waivable_ids() {
  std::vector<std::string> ids(lint::all.begin(), lint::all.end());
  const auto schema = schema_of(nullptr);
  for (const Rule& rule : schema->rules) ids.emplace_back(rule.id);
  return ids;
}

}  // namespace roux::reference
