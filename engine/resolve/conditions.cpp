// Decides for the Resolver which steps apply.

#include "resolve/resolver.hpp"

namespace roux {

bool Resolver::step_applies(std::uint32_t step, Pending pending) {
  if (conditions_[step] == Progress::running && pending == Pending::is_false) {
    assumed_ = true;
    return false;
  }
  if (conditions_[step] != Progress::done) need({no_entry, step});
  return out_.applies[step];
}

bool Resolver::condition_holds(std::uint32_t step) {
  const Step& own = out_.plan().steps[step];
  const auto applies = [&](std::uint32_t earlier) { return step_applies(earlier, Pending::is_false); };
  return (own.only_after.empty() || std::ranges::any_of(own.only_after, applies)) &&
         (!own.document->when || test(own.document->when));
}

void Resolver::decide_conditions() {
  const Diagnostics before = errors_;
  for (std::uint32_t step = 0; step < out_.request_step(); ++step) {
    if (conditions_[step] == Progress::waiting) answer([&] { need({no_entry, step}); });
  }
  if (!assumed_ || found_cycle_) return;
  // What failed may have failed only under an assumption. If not, it fails again.
  errors_ = before;
  revise_conditions();
}

/// Decides each condition again with the others fixed, until none changes.
void Resolver::revise_conditions() {
  const Diagnostics before = errors_;
  std::vector<std::uint32_t> steps;
  for (std::uint32_t step = 0; step < out_.request_step(); ++step) {
    if (out_.plan().steps[step].is_conditional() && !out_.plan().steps[step].skipped) steps.push_back(step);
  }
  std::uint32_t changed = Step::none;
  for (std::size_t round = 0; round <= steps.size(); ++round) {
    errors_ = before;
    changed = Step::none;
    for (const std::uint32_t step : steps) conditions_[step] = Progress::done;
    for (const std::uint32_t step : steps) {
      forget();
      const bool applied = out_.applies[step];
      conditions_[step] = Progress::waiting;
      answer([&] { need({no_entry, step}); });
      if (out_.applies[step] != applied) changed = step;
    }
    forget();
    if (changed == Step::none || workspace().exhausted()) return;
  }
  const Task task{no_entry, changed};
  report(origin_of(task), changed, "the conditions form a cycle: " + name_of(task) + " changes what decides it");
}

void Resolver::forget() {
  for (const EntryIndex index : remembered_) {
    Entry& stale = entry(index);
    stale = {stale.write, stale.step, stale.slot, stale.previous, stale.previous_creator};
  }
  remembered_.clear();
  assumed_ = false;
}

}  // namespace roux
