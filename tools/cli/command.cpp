#include "command.hpp"

#include <array>
#include <charconv>

namespace roux::cli {

std::span<const Command* const> commands() {
  static constexpr std::array all = {
      &resolve_command, &list_command,   &explain_command, &check_command,  &diff_command, &impact_command,
      &lock_command,    &import_command, &graph_command,   &schema_command, &job_command,  &completion_command,
  };
  return all;
}

const std::vector<std::string>& Arguments::all(const std::string& name) const {
  static const std::vector<std::string> none;
  const auto found = given_.find(name);
  return found == given_.end() ? none : found->second;
}

std::vector<Option> all_options(const Command& command) {
  std::vector<Option> options = command.options();
  options.push_back({"--root", "DIR", "Look for recipes here first; then come ROUX_PATH and the shipped catalogue",
                     Option::Takes::many, Option::Offer::folders});
  return options;
}

Option recipe_option(std::string name, std::string help, bool required) {
  return {.name = std::move(name), .help = std::move(help), .offer = Option::Offer::recipes, .required = required};
}

Option format_option(std::vector<std::string> choices) {
  return {.name = "--format", .value_name = "FORMAT", .help = "The form of the output", .choices = std::move(choices)};
}

Option flag_option(std::string name, std::string help) {
  return {.name = std::move(name), .help = std::move(help), .takes = Option::Takes::nothing};
}

std::vector<Option> with_request(std::vector<Option> options, const std::string& prefix, const std::string& whose) {
  using enum Option::Takes;
  const std::string dashes = "--" + prefix;
  options.push_back({dashes + "set", "KEY=VALUE", "Write a key" + whose + ": a TOML value, null, or bare text", many,
                     Option::Offer::keys});
  options.push_back(
      {dashes + "unset", "KEY", "Put a key or section" + whose + " back to its default", many, Option::Offer::keys});
  options.push_back({dashes + "layer", "NAME", "Apply a layer on top" + whose, many, Option::Offer::layers});
  options.push_back({dashes + "param", "NAME=VALUE", "Set a param" + whose, many});
  options.push_back({dashes + "gpus", "N", "Set the GPU count" + whose + ", and scale the global batch with it"});
  return options;
}

std::vector<Setting> read_settings(const Arguments& arguments, const std::string& option) {
  std::vector<Setting> settings;
  for (const std::string& given : arguments.all(option)) {
    const std::size_t equals = given.find('=');
    // What was typed is not quoted: it may be a secret with its sign mistyped.
    if (equals == std::string::npos) throw Error(option + " takes NAME=VALUE, and one of them has no `=`");
    settings.push_back({given.substr(0, equals), given.substr(equals + 1)});
  }
  return settings;
}

Request read_request(const Arguments& arguments, const std::string& prefix, Request request) {
  const std::string dashes = "--" + prefix;
  const auto extend = [](auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); };
  extend(request.layers, arguments.all(dashes + "layer"));
  extend(request.params, read_settings(arguments, dashes + "param"));
  extend(request.unset, arguments.all(dashes + "unset"));
  extend(request.set, read_settings(arguments, dashes + "set"));
  if (arguments.has(dashes + "gpus")) {
    const std::string text = arguments.one(dashes + "gpus");
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), request.gpus.emplace());
    if (error != std::errc() || end != text.data() + text.size())
      throw Error(dashes + "gpus takes a whole number, not `" + text + "`");
  }
  return request;
}

const Catalog& open_catalog(const Arguments& arguments) {
  static const Catalog* const catalog = new Catalog({.roots = arguments.all("--root"), .snapshot = false});
  return *catalog;
}

}  // namespace roux::cli
