#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/values.hpp"
#include "schema/schema.hpp"

// From the names that users write to what they mean.
namespace roux {

/// What is wrong with a name or a value.
struct Problem {
  std::string message;
  std::string help;
};

/// Something that can be read or written.
struct Target {
  /// Variables, and the params that recipes declare, have no slot in the schema and go by name.
  enum class Space : std::uint8_t { slot, variable, param };

  Space space = Space::slot;
  Slot slot = no_slot;
  std::string_view name;  ///< Of a variable or param.
  Path path;              ///< Inside the key's value.
};

struct Lookup {
  Target target;
  std::optional<Problem> problem;
};

/// The key, section, variable or field of this dotted name. The target points into `parts`.
Lookup look_up(const Schema& in, Path parts);
/// A param of the schema, or else one by that name.
Target param_target(const Schema& in, std::string_view name);
inline bool is_section(const Target& target) {
  return target.slot < schema.config_end && schema.keys[target.slot].role == Key::Role::section;
}
/// The name as users write it.
std::string name_of(const Schema& in, const Target& target);
std::string dotted(Path parts);
/// "did you mean …?" for a name that is no key.
std::string nearest_key(const Schema& in, Path parts);

/// For formulas: an unknown bare name becomes a param, which the recipe's files have to declare.
Expr bind_name(const Schema& in, Path parts, Arena& arena);
/// What a name in a formula reads. Not for terms.
Target target_of(const Expr& name);

bool is_secret_variable(std::string_view name);
bool is_secret(const Schema& in, const Target& target);
/// Whether a word in a source line may be followed by a secret.
bool names_secret(const Schema& in, std::string_view word);

}  // namespace roux
