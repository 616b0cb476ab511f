#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  print(open_catalog(arguments)
            .for_bridge(arguments.one("--bridge"))
            .import_yaml(arguments.one("FILE"), {arguments.one("--base"), read_settings(arguments, "--param")}));
  return done;
}

std::vector<Option> options() {
  return {
      {.name = "FILE",
       .help = "A config that Bridge wrote, such as a checkpoint's run_config.yaml",
       .offer = Option::Offer::files,
       .required = true},
      {"--base", "RECIPE", "Build on this recipe or base, not on the nearest", Option::Takes::one,
       Option::Offer::recipes},
      {"--param", "NAME=VALUE", "What the file cannot say, such as num_gpus=64 or gpu=h100", Option::Takes::many},
      {"--bridge", "VERSION", "Keep the keys that only this release of Bridge has"},
  };
}

}  // namespace

const Command import_command = {"import", "Turn a YAML config of Bridge into a short recipe", options,
                                "  roux import run_config.yaml --param num_gpus=64 > mine.toml", run};

}  // namespace roux::cli
