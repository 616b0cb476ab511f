#include "roux/fit.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  FitOptions options{.keep = arguments.all("--keep"),
                     .fewest_gpus = arguments.has("--fewest-gpus"),
                     .exhaustive = arguments.has("--exhaustive")};
  if (arguments.has("--top"))
    options.top = static_cast<std::size_t>(std::max<std::int64_t>(read_number(arguments, "--top"), 0));
  const Fit found = fit(open_catalog(arguments), arguments.one("RECIPE"), read_request(arguments), options);
  const std::string format = arguments.one("--format");
  if (format == "json") print(found.json());
  if (format == "text") print(found.text(wants_color()));
  if (format == "toml" && found.chosen) print(found.toml());
  print_diagnostics(found.diagnostics);
  return found.chosen ? done : refused;
}

std::vector<Option> options() {
  return with_request({
      recipe_option("RECIPE", "A name, or the path of a .toml or .yaml file; it may break rules"),
      {"--keep", "KEY", "Leave this key or section as it is, as with what the request sets", Option::Takes::many,
       Option::Offer::keys},
      {"--top", "N", "Give this many layouts, and not 5"},
      flag_option("--fewest-gpus", "Search on the fewest whole nodes on which it fits, with the same global batch"),
      flag_option("--exhaustive", "Also try the candidates that cannot win, to check the search; slow"),
      format_option({"text", "json", "toml"}),
  });
}

}  // namespace

const Command fit_command = {"fit", "Find the fastest layouts that fit the GPUs you have", options,
                             R"(  roux fit deepseek_v3_pretrain_256gpu_gb300_bf16 --layer h100 --gpus 1024
  roux fit mine.toml --gpus 96 --format toml > mine_96.toml
  roux fit qwen25_72b_sft_32gpu_h100_bf16 --fewest-gpus)",
                             run};

}  // namespace roux::cli
