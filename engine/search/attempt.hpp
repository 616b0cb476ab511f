#pragma once

#include <memory>

#include "check/check.hpp"
#include "check/judge.hpp"
#include "search/trial.hpp"

namespace roux {

/// One change that may mend a breach. It runs no more rules than the question needs, since most attempts fail early,
/// and a few rules cost more than all the others.
class Attempt {
 public:
  /// `changed` is the slot whose write start-up must not ignore.
  Attempt(const Breach& breach, std::vector<Write> writes, Slot changed);

  /// The config after start-up. Null if there is none, and once it is known not to mend the rule.
  const Effective* effective() const { return trial_ ? &trial_->effective : nullptr; }
  /// Whether the rule passes, with its aim.
  bool mends();
  /// Whether it also breaks no further rule.
  bool is_clean();

 private:
  bool has_plain_fault();
  bool passes_with_aim();

  const Breach* breach_;
  Slot changed_;
  std::unique_ptr<const Trial> trial_;
  std::unique_ptr<Judge> judge_;
};

}  // namespace roux
