#include "roux/job.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  const Catalog& catalog = open_catalog(arguments);
  const std::string recipe = arguments.one("RECIPE");
  Request request = read_request(arguments);
  const Site site = Site::open(catalog, arguments.one("--site"));
  if (request.bridge.empty()) request.bridge = site.bridge();
  // A base breaks rules as a matter of course, and should be told what it is.
  request.check = false;
  check_launchable(catalog.resolve(recipe, request));
  request.check = true;
  const Config config = catalog.resolve(recipe, request);
  print_diagnostics(config.warnings());
  const std::string job = make_job(config, site, job_format_named(arguments.one("--format")),
                                   {.name = arguments.one("--name"), .dry_run = arguments.has("--dry-run")});
  const std::string output = arguments.has("-o,--output") ? arguments.one("-o,--output") : "-";
  std::vector<std::string> inputs = config.files();
  inputs.push_back(site.path());
  check_output(catalog, output, inputs);
  write_file(output, job);
  return done;
}

std::vector<Option> options() {
  return with_request({
      recipe_option("RECIPE", "A name, or the path of a .toml or .yaml file"),
      {.name = "--site",
       .value_name = "SITE",
       .help = "The path of a site file, or the name of one in a root; nvl72 and generic are shipped examples",
       .offer = Option::Offer::files,
       .required = true},
      format_option({"slurm", "jobset"}),
      {"--name", "NAME", "The job's name, in place of the recipe's"},
      flag_option("--dry-run", "Make a job of one GPU in which Bridge checks the config and does not train"),
      {"-o,--output", "FILE", "Replace this file whole, or leave it as it was", Option::Takes::one,
       Option::Offer::files},
  });
}

}  // namespace

const Command job_command = {
    "job", "Print a Slurm script or Kubernetes JobSet that runs a recipe", options,
    R"(  roux job nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx --site nvl72 --format slurm | sbatch
  roux job mine.toml --gpus 512 --site cluster.toml --format jobset | kubectl apply -f -
  roux job mine.toml --site cluster.toml --dry-run -o check.sh)",
    run};

}  // namespace roux::cli
