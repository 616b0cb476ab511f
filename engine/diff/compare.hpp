#pragma once

#include <string>
#include <vector>

#include "check/effective.hpp"
#include "roux/diff.hpp"

namespace roux {

/// One of the two configs of a diff.
struct Side {
  View view;
  /// Set if `view` shows the values after start-up.
  const Effective* effective = nullptr;

  const Document& recipe() const { return *view.resolved->plan().recipe; }
  bool is_yaml() const { return recipe().is_yaml(); }
  /// As a diff sees it: a section that has keys is only those keys, and what a YAML file lacks is absent.
  /// So is the value of no_slot.
  Value value(Slot slot) const;
};

struct Comparison {
  /// What a change is about, with the values unmasked.
  struct Subject {
    /// In the schema of the side after, and without a path. It has no slot and no name for a key that the schema lacks.
    Target target;
    std::string name;
    Value before;
    Value after;
  };

  Side before;
  Side after;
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
