#include "roux/diff.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  const Request both = read_request(arguments);
  const Diff diff(open_catalog(arguments), {arguments.one("A"), read_request(arguments, "a-", both)},
                  {arguments.one("B"), read_request(arguments, "b-", both)},
                  {.effective = arguments.has("--effective"), .ignore = arguments.all("--ignore")});
  const DiffFormat format = diff_format_named(arguments.one("--format"));
  print_diagnostics(diff.warnings());
  print(diff.render(format == DiffFormat::text && wants_color() ? DiffFormat::colored_text : format));
  return diff.differs() ? refused : done;
}

std::vector<Option> options() {
  std::vector<Option> own = {
      recipe_option("A", "A name, or the path of a .toml or .yaml file"),
      recipe_option("B", "The same, for the other side"),
      format_option({"text", "json", "markdown", "overrides"}),
      flag_option("--effective", "Compare what Bridge's start-up leaves"),
      {"--ignore", "GLOB", "Leave out the keys and params that match", Option::Takes::many, Option::Offer::keys},
  };
  return with_request(with_request(with_request(std::move(own), "", " of both sides"), "a-", " of A"), "b-", " of B");
}

}  // namespace

const Command diff_command = {
    "diff", "Show how two configs differ, and why", options,
    R"(  roux diff deepseek_v3_pretrain_256gpu_gb300_fp8mx deepseek_v3_pretrain_256gpu_gb300_nvfp4
  roux diff mine.toml mine.toml --b-gpus 512
  roux diff mine.toml checkpoint/run_config.yaml --effective)",
    run};

}  // namespace roux::cli
