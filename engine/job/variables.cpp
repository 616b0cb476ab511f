#include "job/variables.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"

namespace roux {
namespace {

/// Linux starts no program with a longer `NAME=value`. The rest is room for the plugin's own prefix.
constexpr std::size_t longest_variable = 127 * limits::kibibyte;

}  // namespace

std::optional<Problem> variable_problem(std::string_view name, std::string_view value) {
  if (!is_identifier(name))
    return Problem{"a variable's name has only letters, digits and `_`, and starts with no digit"};
  if (name.starts_with(payload_prefix) || name == node_rank_variable)
    return Problem{formatted("the name `{}` is reserved for the job's own use", shorten(name))};
  if (value.find('\0') != std::string_view::npos)
    return Problem{formatted("`{}` holds a NUL character, which no environment can carry", shorten(name))};
  if (name.size() + value.size() > longest_variable) {
    return Problem{formatted("`{}` is longer than the {} KiB that a variable can hold", shorten(name),
                             longest_variable / limits::kibibyte)};
  }
  return std::nullopt;
}

Problem written_secret(std::string_view key, std::string_view variable) {
  return {formatted("`{}` is a secret, and a job never holds a secret's value", shorten(key)),
          formatted("remove it and forward it by name: export {0} where you submit the job, and for `roux job` put "
                    "secrets = [\"{0}\"] in the site file",
                    shorten(variable))};
}

}  // namespace roux
