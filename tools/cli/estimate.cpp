#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  Request request = read_request(arguments);
  request.check = false;
  const bool checks = !arguments.has("--no-check");
  const Config config = open_catalog(arguments).resolve(arguments.one("RECIPE"), request);
  for (const std::string& formula : arguments.all("--show")) print(config.evaluate(formula) + "\n");
  if (arguments.has("--show")) return done;
  const Estimate estimate = config.estimate();
  print(arguments.one("--format") == "json" ? estimate.json() : estimate.text(prints_in_colour()));
  return checks && estimate.verdict == MemoryVerdict::too_large ? refused : done;
}

std::vector<Option> options() {
  return with_request({
      recipe_option("RECIPE", "A name, or the path of a .toml or .yaml file"),
      format_option({"text", "json"}),
      flag_option("--no-check", "Do not run the rules, and end with status 0 whatever the verdict"),
      {"--show", "FORMULA", "Print this instead, as JSON; it may read the terms that `roux schema` describes",
       Option::Takes::many},
  });
}

}  // namespace

const Command estimate_command = {"estimate", "Tell whether a run fits in memory, and how fast it will be", options,
                                  R"(  roux estimate deepseek_v3_pretrain_256gpu_gb300_fp8mx
  roux estimate mine.toml --layer h200 --gpus 64 --format json
  roux estimate mine.toml --show 'each_rank(rank_activation_bytes)')",
                                  run};

}  // namespace roux::cli
