#include "roux/list.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {

namespace {

Status run(const Arguments& arguments) {
  ListOptions asked{.where = arguments.one("--where"), .show = arguments.all("--show")};
  if (arguments.has("GLOB")) asked.glob = arguments.one("GLOB");
  if (arguments.one("--format") != "table")
    asked.format = arguments.one("--format") == "json" ? ListFormat::json : ListFormat::names;
  const RecipeList list = list_recipes(open_catalog(arguments), asked);
  print_diagnostics(list.errors);
  print(list.text);
  return list.errors.empty() ? done : trouble;
}

std::vector<Option> options() {
  return {
      recipe_option("GLOB", "Only names that match; quote it for the shell", false),
      {"--where", "FORMULA", "Only recipes for which this holds; it reads keys, params and terms such as dp"},
      {"--show", "KEY", "A column with this key, variable, param or term", Option::Takes::many, Option::Offer::keys},
      format_option({"table", "names", "json"}),
  };
}

}  // namespace

const Command list_command = {"list", "Find recipes by name or by value", options,
                              R"(  roux list 'deepseek_v3_*_gb300_*'
  roux list --where "gpu == 'gb300' and model.cuda_graph_impl == 'full_iteration'" --show train.global_batch_size)",
                              run};

}  // namespace roux::cli
