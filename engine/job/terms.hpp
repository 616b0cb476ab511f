#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "check/effective.hpp"

namespace roux {

/// Reads the terms of schema/terms/job.toml from a config as start-up leaves it. Failures are thrown as roux::Error.
class JobTerms {
 public:
  explicit JobTerms(const Effective& effective);

  /// The value lives as long as this and the config.
  Value value(std::string_view name);
  std::int64_t integer(std::string_view name) { return value(name).as_int(); }
  std::string text(std::string_view name) { return std::string(value(name).as_text()); }

 private:
  const Effective& effective_;
  Arena arena_;
  Workspace workspace_;
  SchemaEvaluator evaluator_;
};

/// The recipe's file as a whole.
inline Origin recipe_origin(const Resolved& resolved) { return {&resolved.plan().recipe->source}; }

}  // namespace roux
