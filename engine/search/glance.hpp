#pragma once

#include <vector>

#include "search/attempt.hpp"

namespace roux {

/// Runs a broken rule alone, with another value in one slot and all else as start-up has left it. That costs a
/// fortieth of an attempt, but does not see what the recipe's formulas or start-up would make of the value.
class Glance {
 public:
  Glance(const Breach& breach, Slot slot);

  /// False if the rule stays broken.
  bool may_mend(Value value);
  /// Whether a real attempt with this value agrees in all that the glances have read, so that they can be trusted.
  bool agrees_with(const Effective& tried, Value value) const;

 private:
  const Rule& rule_;
  Slot slot_;
  std::vector<Value> values_;
  std::vector<Target> reads_;
  Arena arena_;
  Workspace workspace_{arena_};
  SchemaEvaluator evaluator_;
};

}  // namespace roux
