#include "roux/graph.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  const Catalog& catalog = open_catalog(arguments);
  const GraphFormat format = arguments.one("--format") == "dot" ? GraphFormat::dot : GraphFormat::mermaid;
  print(arguments.has("RECIPE")
            ? draw_graph(catalog.resolve(arguments.one("RECIPE"), {.check = false}).lineage(), format)
            : draw_graph(catalog.files(), format));
  return done;
}

std::vector<Option> options() {
  return {recipe_option("RECIPE", "A name or a path; without it, the whole catalogue", false),
          format_option({"mermaid", "dot"})};
}

}  // namespace

const Command graph_command = {"graph", "Draw the files of a recipe in the order that they apply, or all files",
                               options,
                               R"(  roux graph nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx
  roux graph --format dot | dot -Tsvg -o catalogue.svg)",
                               run};

}  // namespace roux::cli
