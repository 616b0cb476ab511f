#pragma once

#include <optional>
#include <string_view>

#include "schema/names.hpp"

// What a job's environment can hold, for recipes and sites alike.
namespace roux {

/// Starts the names of the variables in which a job carries its launcher, plan and config.
constexpr std::string_view payload_prefix = "ROUX_JOB_";
/// Kubernetes puts a pod's rank here.
constexpr std::string_view node_rank_variable = "JOB_COMPLETION_INDEX";

/// Why no job can set this variable, if so. The value is never quoted.
std::optional<Problem> variable_problem(std::string_view name, std::string_view value);
/// For a secret that was written as a value, and that the process could read from `variable`.
Problem written_secret(std::string_view key, std::string_view variable);

}  // namespace roux
