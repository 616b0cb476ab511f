#include "job/launchable.hpp"

#include <algorithm>

#include "core/python_text.hpp"
#include "job/terms.hpp"
#include "job/variables.hpp"

namespace roux {
namespace {

/// The variable that stands in for a secret key: COMET_API_KEY for `logger.comet_api_key`.
std::string variable_for(const Schema& schema, const Target& target) {
  if (target.space == Target::Space::variable) return std::string(target.name);
  if (!schema.keys[target.slot].is(Key::secret)) return "NAME";
  std::string name(schema.keys[target.slot].leaf());
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

}  // namespace

void check_launchable(const Resolved& resolved, std::span<const std::string> forwarded) {
  const Schema& schema = resolved.schema;
  if (const Document& file = *resolved.plan().recipe; file.kind != FileKind::recipe) {
    fail(recipe_origin(resolved), formatted("`{}` is a {}, which cannot be launched", file.name, name_of(file.kind)),
         "name a recipe that builds on it; `roux list` shows them");
  }
  Diagnostics errors;
  for (Slot slot = 0; slot < resolved.values.size(); ++slot) {
    const Target target = resolved.target_at(slot);
    const bool is_variable = target.space == Target::Space::variable;
    if (!resolved.values[slot].is_set() || (slot >= schema.config_end && !is_variable)) continue;
    const bool is_forwarded = is_variable && std::ranges::find(forwarded, target.name) != forwarded.end();
    std::optional<Problem> problem;
    if (is_forwarded || holds_secret(schema, target, resolved.values[slot])) {
      problem = written_secret(name_of(schema, target), variable_for(schema, target));
    } else if (resolved.is_secret(slot)) {
      problem = {
          formatted("`{}` is computed from a secret, and a job never holds a secret's value", name_of(schema, target)),
          "remove it, and forward the secret by name"};
    } else if (is_variable) {
      problem = variable_problem(target.name, python_text(resolved.values[slot]));
    }
    if (!problem) continue;
    const Entry* entry = resolved.winner(slot);
    Diagnostic& error =
        errors.error(entry == nullptr ? Origin() : entry->write->origin, problem->message, problem->help);
    // Only the site knows that this one is a secret, so the line is not masked.
    if (is_forwarded && !resolved.is_secret(slot)) error.source_line.clear();
  }
  errors.throw_if_any();
}

}  // namespace roux
