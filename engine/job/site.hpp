#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "catalog/root.hpp"
#include "roux/job.hpp"

namespace roux {

using TextTable = std::map<std::string, std::string>;

struct Mount {
  std::string source;  ///< A path on the node, or the name of a volume claim.
  std::string target;
  bool read_only = false;
};

/// Without a value it tolerates any value, and without an effect any effect.
struct Toleration {
  std::string key;
  std::string value;
  std::string effect;
};

/// The keys of a site file, with their defaults. docs/jobs.md says what each means. Empty text is "not set".
struct Site::State {
  std::string path;
  std::string image;
  std::vector<Mount> mounts;
  std::string workdir;
  std::string python = "python3";
  std::string bridge;
  Position bridge_position;
  std::string bridge_dir;
  std::string time;
  std::int64_t restarts = 0;
  std::vector<std::string> secrets;
  std::vector<std::string> droppable_keys;
  TextTable env_vars;
  TextTable prepend_paths;

  struct Slurm {
    std::string account;
    std::string partition;
    std::string image;
    std::string gpu_request = "gpus-per-node";
    std::string mpi = "pmix";
    std::string log;
    std::int64_t seconds_to_save = 600;
    bool requeue = false;
    bool segment = false;
    bool pyxis = false;
    bool numactl = false;
    std::vector<std::string> sbatch_options;
    std::vector<std::string> srun_options;
    std::vector<std::string> ft_launcher_options;
  } slurm;

  struct Kubernetes {
    std::string name_space;
    std::string queue;
    std::string segment_topology;
    bool compute_domain = false;
    std::string secrets_from = "training-secrets";
    std::string torchrun = "torchrun";
    std::vector<Mount> claims;
    std::vector<std::string> pull_secrets;
    std::vector<Toleration> tolerations;
    TextTable node_selector;
    TextTable resources;
  } kubernetes;
};

// For a site's keys and a job's options alike.

/// A time limit in one of Slurm's six forms; 0 for other text.
std::int64_t seconds_in(std::string_view text);
constexpr std::string_view time_limit_help = R"(write it as Slurm does: "90" (minutes), "04:00:00" or "2-12:00:00")";
constexpr std::int64_t most_restarts = 10'000;
bool is_one_line(std::string_view text);

// Each throws roux::Error with all of the file's mistakes.

/// The source has its `secrets`.
Site::State read_site(Source source);
/// From the files of one name in one root, of which there must be one.
Site::State read_site(std::span<const Document* const> files);
/// By path, or by name in the roots.
Site::State find_site(const Roots& roots, std::string_view site);

}  // namespace roux
