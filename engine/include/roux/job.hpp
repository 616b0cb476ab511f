#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "roux/config.hpp"

namespace roux {

/// What a scheduler needs to know of a job.
struct ROUX_API JobShape {
  std::int64_t gpus = 0;
  std::int64_t nodes = 0;
  std::int64_t gpus_per_node = 0;  ///< Those that the job uses.
  /// Nodes that must share an NVLink domain; 0 where a domain is one node.
  std::int64_t segment = 0;
  std::int64_t data_parallel_size = 0;
  std::int64_t micro_batches = 0;  ///< For each data-parallel rank, in one step.
  std::int64_t tokens_per_step = 0;
  /// Sorted by name, as text. Secrets are not masked.
  std::vector<std::pair<std::string, std::string>> environment;
  /// The variables that are secrets, or were computed from one.
  std::vector<std::string> secrets;

  /// With secrets masked.
  std::string json() const;
};

/// Throws roux::Error if the config lacks a param that the shape needs, such as `num_gpus`.
ROUX_API JobShape job_shape(const Config& config);

}  // namespace roux
