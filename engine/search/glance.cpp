#include "search/glance.hpp"

#include <algorithm>

namespace roux {

Glance::Glance(const Breach& breach, Slot slot)
    : rule_(breach.rule()),
      slot_(slot),
      values_(breach.effective.values),
      evaluator_({&breach.effective.resolved, values_}, &breach.effective, workspace_) {
  evaluator_.trace_into(reads_);
}

bool Glance::may_mend(Value value) {
  values_[slot_] = value;
  evaluator_.forget_terms();
  try {
    return passes_rule(rule_, evaluator_);
  } catch (const Unknown&) {
    return true;
  } catch (const FormulaError&) {
    return true;
  }
}

bool Glance::agrees_with(const Effective& tried, Value value) const {
  const auto is_unmoved = [&](const Target& read) {
    return read.slot != no_slot && identical(tried.values[read.slot], read.slot == slot_ ? value : values_[read.slot]);
  };
  return std::ranges::find(reads_, slot_, &Target::slot) != reads_.end() && std::ranges::all_of(reads_, is_unmoved);
}

}  // namespace roux
