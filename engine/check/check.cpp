#include "check/check.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace roux {
namespace {

using Outcome = Verdict::Outcome;

/// A formula fails on a value that is out of range, which a broken rule usually names better.
void report_failures(const Effective& effective, const Verdict& verdict, std::vector<Diagnostic>& found) {
  if (!effective.failures.empty()) {
    found.push_back(describe_failure(effective, effective.failures[0]));
    return;
  }
  for (const auto& [rule, reason] : verdict.failures) {
    found.push_back(describe_broken(effective, *rule));
    found.back().message = "these values are not ones that Bridge can work with: " + reason;
  }
}

}  // namespace

Verdict judge(const Effective& effective) {
  Arena arena;
  Workspace workspace(arena);
  SchemaEvaluator evaluator(effective.view(), &effective, workspace);
  Verdict verdict;
  verdict.outcomes.resize(schema.rules.size(), Outcome::passed);
  for (std::size_t i = 0; i < schema.rules.size(); ++i) {
    const Rule& rule = schema.rules[i];
    const bool all_well = verdict.broken_count == 0 && verdict.failures.empty();
    if (!all_well && std::ranges::any_of(rule.after, [&](std::uint32_t earlier) {
          return verdict.outcomes[earlier] >= Outcome::broken;
        })) {
      verdict.outcomes[i] = Outcome::echo;
      continue;
    }
    try {
      if ((rule.when && !evaluator.test(rule.when)) || evaluator.test(rule.require)) continue;
      verdict.outcomes[i] = Outcome::broken;
      ++verdict.broken_count;
    } catch (const Unknown& why) {
      verdict.outcomes[i] = why.param == no_slot ? Outcome::echo : Outcome::skipped;
      if (why.param != no_slot) verdict.skipped.emplace_back(&rule, why.param);
    } catch (const FormulaError& error) {
      verdict.outcomes[i] = Outcome::failed;
      verdict.failures.emplace_back(&rule, error.message);
    }
  }
  return verdict;
}

Report check(const Effective& effective, const CheckOptions& options) {
  const Document& recipe = *effective.resolved.plan().recipe;
  const Verdict verdict = judge(effective);
  Report report;
  report.name = recipe.name;
  report.known_issue = recipe.known_issue.name;
  for (std::size_t i = 0; verdict.broken_count > 0 && i < schema.rules.size(); ++i) {
    if (verdict.outcomes[i] != Outcome::broken) continue;
    report.diagnostics.push_back(describe_broken(effective, schema.rules[i]));
    if (options.suggestions) add_suggestions(effective, verdict, schema.rules[i], report.diagnostics.back());
  }
  if (verdict.broken_count == 0) report_failures(effective, verdict, report.diagnostics);
  for (const auto& [rule, param] : verdict.skipped)
    report.skipped.push_back({std::string(rule->id), std::string(schema.keys[param].name)});
  report_ignored_overrides(effective, report.diagnostics);
  if (!report.known_issue.empty() && !report.diagnostics.empty() && report.diagnostics[0].severity == Severity::error) {
    report.diagnostics[0].notes.push_back({recipe.known_issue.origin.position(), "known issue: " + report.known_issue});
  }
  if (options.lints) report_lints(effective.resolved, report.diagnostics);
  return report;
}

Diagnostic diagnostic_at(const Resolved& resolved, const Entry* entry, std::string_view id, std::string message) {
  Diagnostic diagnostic = make_diagnostic(
      entry != nullptr ? entry->write->origin : Origin{&resolved.plan().recipe->source}, std::move(message));
  diagnostic.rule = id;
  if (entry != nullptr) diagnostic.chain = chain_to(resolved.plan(), entry->step);
  return diagnostic;
}

}  // namespace roux
