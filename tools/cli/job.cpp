#include "roux/job.hpp"

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

JobOptions read_job_options(const Arguments& arguments) {
  JobOptions options{.name = arguments.one("--name"),
                     .dry_run = arguments.has("--dry-run"),
                     .time = arguments.one("--time"),
                     .log = arguments.one("--log")};
  for (const std::string& typed : arguments.typed()) {
    if (typed == "--requeue" || typed == "--no-requeue") options.requeue = typed == "--requeue";
  }
  if (arguments.has("--restarts")) options.restarts = read_number(arguments, "--restarts");
  return options;
}

Status run(const Arguments& arguments) {
  const Catalog& catalog = open_catalog(arguments);
  const Request request = read_request(arguments);
  const Site site = Site::open(catalog, arguments.one("--site"));
  const JobFormat format = job_format_named(arguments.one("--format"));
  const JobOptions options = read_job_options(arguments);
  const Config config = resolve_for_job(catalog, arguments.one("RECIPE"), request, site, format, options);
  print_diagnostics(config.warnings());
  const std::string job = make_job(config, site, format, options);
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
      {"--time", "LIMIT", "The time limit, as Slurm writes it: 90 (minutes), 04:00:00 or 2-12:00:00"},
      {"--log", "FILE", "Where Slurm writes the job's output; %j is the job's number", Option::Takes::one,
       Option::Offer::files},
      flag_option("--requeue", "Save and leave before the time limit, and return to Slurm's queue until the run ends"),
      flag_option("--no-requeue", "Run once, even if the site requeues"),
      {"--restarts", "N", "How often to start again after a failure; on Slurm, since the last new checkpoint"},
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
  roux job mine.toml --site cluster.toml --time 04:00:00 --requeue | sbatch
  roux job mine.toml --site cluster.toml --dry-run -o check.sh)",
    run};

}  // namespace roux::cli
