#include "job/launch.hpp"

#include "core/limits.hpp"
#include "job/launchable.hpp"
#include "job/terms.hpp"

namespace roux {
namespace {

/// With the usual stack limit, Linux allows 2 MiB of variables. Kubernetes stores 1.5 MiB.
constexpr std::size_t most_carried_bytes = limits::mebibyte;

}  // namespace

Launch::Launch(const Effective& config, const Site::State& on, JobFormat format, const JobOptions& options)
    : site(on), shape(job_shape(config)) {
  const std::string recipe = printable(config.resolved.plan().recipe->name);
  name = options.name.empty() ? recipe : printable(options.name);
  JobTerms terms(config);
  gpus_per_numa_node = terms.integer("gpus_per_numa_node");
  summary = formatted("{}{} on {}, by roux {}", options.dry_run ? "A dry run of " : "", recipe,
                      counted(static_cast<std::size_t>(shape.gpus), "GPU"), version());
  environment.insert(shape.environment.begin(), shape.environment.end());
  environment.insert(site.env_vars.begin(), site.env_vars.end());

  payload = make_payload(config, site, {shape.gpus, options.dry_run, format == JobFormat::slurm});

  std::size_t carried = 0;
  for (const auto& [variable, value] : payload) carried += variable.size() + value.size();
  for (const auto& [variable, value] : environment) carried += variable.size() + value.size();
  if (carried > most_carried_bytes) {
    fail(recipe_origin(config.resolved), formatted("the config and environment take {} KiB, and a job can carry {} KiB",
                                                   carried / limits::kibibyte, most_carried_bytes / limits::kibibyte));
  }
  if (options.dry_run) shape = {.gpus = 1, .nodes = 1, .gpus_per_node = 1};
}

JobFormat job_format_named(std::string_view name) {
  if (name == "slurm") return JobFormat::slurm;
  if (name == "jobset") return JobFormat::jobset;
  throw Error(formatted("unknown format `{}`; the formats are slurm, jobset", shorten(name)));
}

std::string make_job(const Effective& config, const Site::State& site, JobFormat format, const JobOptions& options) {
  check_launchable(config.resolved, site.secrets);
  if (!site.bridge.empty() && config.resolved.plan().roots->release.empty()) {
    throw Error(
        formatted("the site has Bridge {}, so resolve the recipe with that as the request's `bridge`", site.bridge),
        site.bridge_position);
  }
  if (!config.resolved.refusals.empty()) throw Error(config.resolved.refusals);
  const Launch launch(config, site, format, options);
  return format == JobFormat::slurm ? slurm_script(launch) : jobset_manifest(launch);
}

}  // namespace roux
