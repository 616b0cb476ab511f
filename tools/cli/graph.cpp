#include "roux/graph.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

std::string drawing(const Arguments& arguments, GraphFormat format) {
  const Catalog& catalog = open_catalog(arguments);
  if (!arguments.has("RECIPE")) return draw_graph(files_of_named_roots(catalog.files()), format);
  const std::string name = arguments.one("RECIPE");
  const FileInfo file = catalog.file(name);
  if (file.kind != FileKind::layer) return draw_graph(catalog.resolve(name, {.check = false}).lineage(), format);
  std::vector<FileInfo> users = users_of(catalog.files(), file.path, arguments.has("--root"));
  if (users.empty()) {
    throw Error({{.message = "this layer is in no root, so its users are unknown",
                  .position = {file.path},
                  .help = {"add its folder with --root"}}});
  }
  return draw_graph(users, format);
}

Status run(const Arguments& arguments) {
  print(drawing(arguments, arguments.one("--format") == "dot" ? GraphFormat::dot : GraphFormat::mermaid));
  return done;
}

std::vector<Option> options() {
  return {
      recipe_option("RECIPE", "A recipe, or a layer whose users to draw; without it, each --root or all files", false),
      format_option({"mermaid", "dot"})};
}

}  // namespace

const Command graph_command = {"graph", "Draw the files of a recipe in the order that they apply, or all files",
                               options,
                               R"(  roux graph nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx
  roux graph hsdp
  roux graph --format dot | dot -Tsvg -o catalogue.svg)",
                               run};

}  // namespace roux::cli
