#include <strings.h>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {

namespace {

Status run(const Arguments& arguments) {
  const Catalog catalog = open_catalog(arguments).for_bridge(arguments.one("--bridge"));
  const std::string file = arguments.one("FILE");
  const bool is_json = file.size() >= 5 && strcasecmp(&file[file.size() - 5], ".json") == 0;
  if (is_json && (arguments.has("--base") || arguments.has("--param")))
    throw Error("--base and --param are for a YAML file; a config.json gives a base of its own");
  if (!is_json && arguments.has("--hub-id")) throw Error("--hub-id is for a config.json");
  print(is_json ? catalog.import_hub_config(file, arguments.one("--hub-id"))
                : catalog.import_yaml(file, {arguments.one("--base"), read_settings(arguments, "--param")}));
  return done;
}

std::vector<Option> options() {
  return {
      {.name = "FILE",
       .help =
           "A model's config.json, a checkpoint's run_config.yaml, or with --base an override file of Bridge's runner",
       .offer = Option::Offer::files,
       .required = true},
      {"--hub-id", "ORG/NAME", "The model's name on Hugging Face, which also gives its tokenizer"},
      {"--base", "RECIPE", "Build on this recipe or base, not on the nearest", Option::Takes::one,
       Option::Offer::recipes},
      {"--param", "NAME=VALUE", "What the file cannot say, such as num_gpus=64 or gpu=h100", Option::Takes::many},
      {"--bridge", "VERSION", "Keep the keys that only this release of Bridge has"},
  };
}

}  // namespace

const Command import_command = {"import", "Turn a Hugging Face config or a YAML file of Bridge into a short recipe",
                                options,
                                R"(  roux import config.json --hub-id Qwen/Qwen3-8B > my_model.toml
  roux import run_config.yaml --param num_gpus=64 > mine.toml
  roux import overrides.yaml --base qwen3_8b_sft_4gpu_h100_bf16 > mine.toml)",
                                run};

}  // namespace roux::cli
