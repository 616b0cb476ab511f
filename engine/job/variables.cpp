#include "job/variables.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"

namespace roux {
namespace {

/// Linux starts no program with a longer `NAME=value`. The rest is room for the plugin's own prefix.
constexpr std::size_t longest_variable = 127 * limits::kibibyte;

/// Whether the value has `$NAME` or `${NAME`.
bool names_itself(std::string_view name, std::string_view value) {
  for (std::size_t at = value.find('$'); at != std::string_view::npos; at = value.find('$', at + 1)) {
    std::string_view rest = value.substr(at + 1);
    if (rest.starts_with('{')) rest.remove_prefix(1);
    if (rest.starts_with(name) && (rest.size() == name.size() || !is_word_character(rest[name.size()]))) return true;
  }
  return false;
}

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
  if (names_itself(name, value)) {
    return Problem{
        formatted("`{}` names itself, but a job sets a variable as it is written", shorten(name)),
        formatted(R"(to add to a path, put {} = "/FOLDER" under [prepend_paths] in the site file)", shorten(name))};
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
