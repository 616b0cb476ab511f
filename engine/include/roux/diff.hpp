#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "roux/catalog.hpp"

namespace roux {

/// One key that differs. Secrets are masked; values live as long as the Diff.
struct Change {
  /// An input of a formula or `when` that differs between the two sides.
  struct Cause {
    std::string key;
    Value before;
    Value after;
  };

  std::string key;
  Value before;  ///< Absent if that side lacks the key.
  Value after;
  Position before_position;  ///< Empty for a default, and for what start-up sets.
  Position after_position;
  bool headline = false;  ///< Whether it changes the job: GPUs, parallel layout, batch or precision.
  bool by_startup = false;
  /// A YAML file lacks a key that the other side leaves at its default, or has one that the schema lacks.
  bool of_one_version = false;
  std::vector<Cause> causes;
  std::vector<Value> added;  ///< Of two lists, the items that only one has.
  std::vector<Value> removed;
};

struct DiffOptions {
  /// Compare what Bridge's start-up leaves. A YAML file that was written after start-up is taken as it is.
  bool effective = false;
  /// Globs for keys and params to leave out.
  std::vector<std::string> ignore = {};
  /// Tell 1 from 1.0, and one spelling of a pipeline layout from another.
  bool exact = false;
};

enum class DiffFormat : std::uint8_t { text, colored_text, json, markdown, overrides };
/// "text", "json", "markdown" or "overrides". Throws roux::Error for another name.
ROUX_API DiffFormat diff_format_named(std::string_view name);

/// A name or path, and a request. Its `check` is not read: a diff runs no rules.
struct DiffSide {
  std::string recipe;
  Request request = {};
};

/// How two configs differ. Immutable and cheap to copy; it keeps both alive.
class ROUX_API Diff {
 public:
  Diff(const Config& before, const Config& after, const DiffOptions& options = {});
  /// Unlike `Catalog::resolve`, this takes a YAML file with keys that the schema lacks. Throws roux::Error.
  Diff(const Catalog& catalog, const DiffSide& before, const DiffSide& after, const DiffOptions& options = {});

  /// Sorted by key.
  const std::vector<Change>& changes() const;
  const std::vector<Change>& params() const;
  /// What the requests' override files have that was left out, and so was not compared.
  std::vector<Diagnostic> warnings() const;
  /// What the two configs would need and achieve, by estimate.
  Outlook outlook_before() const;
  Outlook outlook_after() const;
  /// Whether a key differs, or a param that changes the job.
  bool differs() const;

  /// The arguments, in Hydra's grammar and not quoted for a shell, that turn the first config into the second
  /// in Bridge's runner. Throws roux::Error for a secret, and for what no arguments can achieve.
  std::vector<std::string> overrides() const;
  /// The format `overrides` throws as that member does.
  std::string render(DiffFormat format = DiffFormat::text) const;

  /// For the library's own use.
  struct State;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace roux
