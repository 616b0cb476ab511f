// Reports as data and as text.

#include <algorithm>
#include <map>
#include <set>

#include "core/json.hpp"
#include "core/text.hpp"
#include "roux/config.hpp"

namespace roux {

namespace {

std::string describe_skipped(const Report& report) {
  std::map<std::string, std::size_t> by_param;
  for (const Report::Skipped& skipped : report.skipped) ++by_param[skipped.needs];
  std::vector<std::string> parts;
  parts.reserve(by_param.size());
  for (const auto& [param, count] : by_param) parts.push_back(counted(count, "rule") + " for want of " + param);
  return parts.empty() ? "" : formatted("{}: skipped {}; see --param\n", printable(report.name), join(parts, ", "));
}

}  // namespace

bool Report::ok(bool strict) const {
  return std::ranges::none_of(diagnostics, [&](const Diagnostic& each) {
    return each.severity == Severity::error ? !excused : strict && each.severity == Severity::warning;
  });
}

bool Report::only_needs_values() const {
  const auto is_error = [](const Diagnostic& each) { return each.severity == Severity::error; };
  return std::ranges::any_of(diagnostics, is_error) && std::ranges::all_of(diagnostics, [&](const Diagnostic& each) {
           return !is_error(each) || std::ranges::find(needs, each.rule, &Skipped::rule) != needs.end();
         });
}

bool Report::bad_input() const {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& each) { return each.rule.empty(); });
}

std::string Report::json(bool strict) const {
  Json json;
  json.begin_object().field("name", name).flag("ok", ok(strict));
  if (!known_issue.empty()) json.field("known_issue", known_issue);
  if (!known_issue.empty() || excused) json.flag("excused", excused);
  std::vector<std::string> keys;
  keys.reserve(needs.size());
  for (const Skipped& each : needs) keys.push_back(each.needs);
  if (!keys.empty()) json.texts("needs", keys);
  json.key("diagnostics").raw(to_json(diagnostics)).key("skipped").begin_array();
  for (const Skipped& each : skipped) json.begin_object().field("rule", each.rule).field("needs", each.needs).end();
  return json.end().end().finish();
}

std::string to_json(std::span<const Report> reports, bool strict) {
  Json json;
  json.begin_object().flag("ok", std::ranges::all_of(reports, [&](const Report& report) { return report.ok(strict); }));
  json.key("recipes").begin_array();
  for (const Report& report : reports) json.raw(report.json(strict));
  return json.end().end().finish();
}

std::vector<Diagnostic> distinct_diagnostics(std::span<const Report> reports, bool strict) {
  std::set<std::tuple<std::string_view, std::uint32_t, std::uint32_t, std::string_view>> seen;
  std::vector<Diagnostic> distinct;
  for (const Report& report : reports) {
    for (const Diagnostic& each : report.diagnostics) {
      if (report.excused && each.severity == Severity::error) continue;
      if (!seen.emplace(each.position.file, each.position.line, each.position.column, each.message).second) continue;
      distinct.push_back(each);
      if (strict && each.severity == Severity::warning) distinct.back().severity = Severity::error;
    }
  }
  return distinct;
}

std::string summarize(std::span<const Report> reports, bool strict) {
  std::string summary;
  std::size_t failed = 0;
  std::size_t excused = 0;
  std::size_t waiting = 0;
  for (const Report& report : reports) {
    summary += describe_skipped(report);
    if (!report.ok(strict)) {
      ++failed;
      if (reports.size() > 1) summary += printable(report.name) + ": failed\n";
    } else if (report.excused && report.only_needs_values()) {
      ++waiting;
    } else if (report.excused) {
      ++excused;
    }
  }
  summary += formatted("checked {}: {} ok, {} failed", counted(reports.size(), "recipe"),
                       reports.size() - failed - excused - waiting, failed);
  if (waiting > 0) summary += formatted(", {} waiting for a value from the user", waiting);
  return summary + (excused > 0 ? formatted(", {} with a known issue\n", excused) : "\n");
}

}  // namespace roux
