#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check/effective.hpp"
#include "job/payload.hpp"

namespace roux {

/// What a job runs, whichever scheduler starts it.
struct Launch {
  Launch(const Effective& config, const Site::State& on, JobFormat format, const JobOptions& options);

  const Site::State& site;
  std::string name;     ///< On one line, and valid UTF-8.
  std::string summary;  ///< The same, for a comment.
  JobShape shape;       ///< What to ask the scheduler for.
  std::int64_t gpus_per_numa_node = 0;
  /// The site's variables, and over them the recipe's.
  TextTable environment;
  /// The launcher, its plan and the config.
  Variables payload;
};

/// See roux/job.hpp.
JobShape job_shape(const Effective& effective);
std::string make_job(const Effective& config, const Site::State& site, JobFormat format, const JobOptions& options);

std::string slurm_script(const Launch& launch);
/// Throws roux::Error if the site has no image that Kubernetes can pull.
std::string jobset_manifest(const Launch& launch);

}  // namespace roux
