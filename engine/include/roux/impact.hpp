#pragma once

#include <memory>
#include <string>
#include <vector>

#include "roux/diff.hpp"

namespace roux {

/// What an edit does to the recipes of a catalogue's first root. Secrets are masked.
class ROUX_API Impact {
 public:
  struct ROUX_API Changed {
    std::string recipe;
    /// Their values live as long as any copy of the Impact.
    std::vector<Change> changes;
    std::vector<Change> params;
    /// By estimate.
    Outlook before = {};
    Outlook after = {};

    /// False if only params differ that nothing but formulas read.
    bool changes_job() const;
  };
  struct Broken {
    std::string recipe;
    /// The rules that it did not break before, or why it cannot be resolved now.
    std::vector<Diagnostic> diagnostics;
  };

  /// `before` usually comes from `after.with_first_root`.
  Impact(const Catalog& before, const Catalog& after);

  /// Each is sorted by the recipe's name.
  const std::vector<Changed>& changed() const;
  const std::vector<std::string>& added() const;
  const std::vector<std::string>& removed() const;
  const std::vector<Broken>& broken() const;
  /// The recipes that could not be resolved before, and can now.
  const std::vector<std::string>& repaired() const;
  bool differs() const;

  /// Throws roux::Error for the format `overrides`.
  std::string render(DiffFormat format = DiffFormat::text) const;

  /// For the library's own use.
  struct State;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace roux
