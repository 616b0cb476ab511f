#pragma once

#include <string>
#include <vector>

#include "diff/sides.hpp"

namespace roux {

struct Comparison : Sides {
  /// What a change is about, with the values unmasked.
  struct Subject {
    /// In the schema of the side after, and without a path. It has no slot and no name for a key that the schema lacks.
    Target target;
    std::string name;
    Value before;
    Value after;
  };

  std::vector<std::string> ignore;
  std::vector<Change> changes;
  std::vector<Change> params;
  /// One for each whole key that has changes.
  std::vector<Subject> subjects;
  /// Holds the masked values of keys that the schema lacks.
  std::shared_ptr<Arena> arena = std::make_shared<Arena>();

  bool ignores(std::string_view key) const;
};

Comparison compare_configs(Side before, Side after, const DiffOptions& options);
/// The keys of two tables, sorted.
std::vector<std::string_view> fields_of_either(Value one, Value other);

/// For Bridge's runner. Throws roux::Error.
std::vector<std::string> hydra_overrides(const Comparison& comparison);

}  // namespace roux
