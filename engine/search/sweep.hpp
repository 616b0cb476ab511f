#pragma once

#include "roux/sweep.hpp"
#include "snapshot/snapshot.hpp"

namespace roux {

struct Sweep::State {
  /// Throws roux::Error.
  State(const Snapshot& snapshot, std::string_view recipe, const Request& request, const SweepOptions& options);

  Arena arena;
  std::vector<SweepPoint> points;
  std::vector<Diagnostic> shared_folders;
};

}  // namespace roux
