#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "catalog/shortcuts.hpp"
#include "check/effective.hpp"
#include "roux/catalog.hpp"

// What the public classes hold.
namespace roux {

struct Config::State {
  std::shared_ptr<const Resolved> resolved;
  /// Set if this config is the one after start-up.
  std::shared_ptr<const Effective> effective;
  std::vector<Diagnostic> warnings;

  View view() const { return effective ? effective->view() : as_written(*resolved); }

  /// Built when they are first asked for.
  struct Tables {
    Arena arena;
    Value tree;
    Value masked_tree;
    Value params;
  };
  const Tables& tables() const;
  /// The values after start-up, which live as long as this.
  const Effective& started() const;

 private:
  mutable std::once_flag tables_built_;
  mutable std::unique_ptr<Tables> tables_;
  mutable std::once_flag started_built_;
  mutable std::unique_ptr<Effective> started_;
};

/// The roots at one time, and the plans made from them so far.
struct Catalog::Snapshot {
  explicit Snapshot(std::shared_ptr<const Roots> given);

  enum class Mode : std::uint8_t {
    normal,
    tolerant,  ///< For a diff: a YAML file need not fit the schema.
  };

  /// Runs no rules. Throws roux::Error.
  std::shared_ptr<const Resolved> resolve(std::string_view recipe, const Request& request,
                                          Mode mode = Mode::normal) const;
  /// For a document that is at hand. Its plan is not kept.
  std::shared_ptr<const Resolved> resolve(Plan plan, const Request& request, Mode mode = Mode::normal) const;

  std::shared_ptr<const Roots> roots;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  mutable std::shared_mutex mutex_;
  mutable std::unordered_map<std::string, std::shared_ptr<const Plan>, Hash, std::equal_to<>> plans_;
  mutable std::size_t steps_kept_ = 0;
  mutable Shortcuts shortcuts_;
};

/// What a user's name for a key, variable or param means in this config. Throws roux::Error.
Target find_target(const Resolved& resolved, std::string_view name, Arena& arena);

struct Shipped {
  std::string folder;
  std::string listings;  ///< A file for `Listings`, which may be missing.
};
/// The catalogue that came with this library. Throws roux::Error if there is none.
Shipped find_shipped_catalog();

}  // namespace roux
