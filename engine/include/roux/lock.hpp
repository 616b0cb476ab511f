#pragma once

#include <map>
#include <string>
#include <vector>

#include "roux/catalog.hpp"

namespace roux {

/// How recipes differ from their lock. Each list is sorted.
struct ROUX_API Drift {
  std::vector<std::string> changed;
  std::vector<std::string> added;
  std::vector<std::string> removed;

  bool empty() const { return changed.empty() && added.empty() && removed.empty(); }
  /// A line for each recipe.
  std::string text() const;
};

/// The fingerprint of each recipe of a root. Each call that fails throws roux::Error.
struct ROUX_API Lock {
  /// Resolves each recipe of the first root, without the rules. Reports all that fail.
  static Lock of(const Catalog& catalog);
  /// `roux.lock` in the first root.
  static std::string path_for(const Catalog& catalog);
  static Lock read(const std::string& path);
  /// `path` is only for diagnostics.
  static Lock parse(std::string text, std::string path);

  /// The lock file.
  std::string text() const;
  Drift drift_from(const Lock& earlier) const;
  /// False for a lock of format 1, which has no fingerprints of the params.
  bool covers_jobs() const;
  bool operator==(const Lock&) const = default;

  /// By name: the config's fingerprint and, after a dash, the job's.
  std::map<std::string, std::string> fingerprints;
};

}  // namespace roux
