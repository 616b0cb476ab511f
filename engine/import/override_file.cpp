// An override file of Bridge's runner, as a recipe on a base.

#include "import/import.hpp"
#include "import/writer.hpp"

namespace roux {

std::string import_override_file(const Snapshot& snapshot, const std::string& path, const ImportOptions& options) {
  const auto resolved = snapshot.resolve(options.base, {.layers = {path}, .params = options.params});
  const Schema& schema = resolved->schema;
  const Document& file = *resolved->plan().steps[resolved->plan().request_begin].document;
  RecipeText recipe{.description = formatted("Imported from {}", file.name),
                    .base = std::string(resolved->plan().recipe->name)};
  for (const Setting& param : options.params) {
    const std::string_view name = trim(param.key);
    recipe.params.emplace(name, resolved->values[resolved->slot_of(param_target(schema, name))]);
  }
  for (const Write& write : file.writes) {
    const std::string name = name_of(schema, write.target);
    if (write.formula) {
      recipe.formulas[name] = write.formula.text;
    } else if (write.action == Action::null && write.target.space == Target::Space::variable) {
      recipe.unset.insert(name);
    } else {
      // What the file merged into a table stays beside what the base has there.
      recipe.values[name] = write.action == Action::merge ? as_written(*resolved).get(write.target) : write.value;
    }
  }
  note_extras(recipe, file);
  resolve_draft(snapshot, recipe);
  return recipe.toml();
}

}  // namespace roux
