#include <algorithm>
#include <map>
#include <set>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string describe_skipped(const Report& report) {
  std::map<std::string, std::size_t> by_param;
  for (const Report::Skipped& skipped : report.skipped) ++by_param[skipped.needs];
  std::string text;
  for (const auto& [param, count] : by_param)
    text += (text.empty() ? "" : ", ") + counted(count, "rule") + " for want of " + param;
  return text.empty() ? "" : printable(report.name) + ": skipped " + text + "; see --param\n";
}

void print_text(const std::vector<Report>& reports, bool strict) {
  // A mistake in a shared file is in the report of each recipe that uses it.
  std::set<std::pair<std::string, std::string>> shown;
  std::string summary;
  std::size_t failed = 0;
  std::size_t excused = 0;
  for (const Report& report : reports) {
    for (Diagnostic diagnostic : report.diagnostics) {
      if (report.excused && diagnostic.severity == Severity::error) continue;
      if (!shown.emplace(diagnostic.position.text() + std::to_string(diagnostic.position.column), diagnostic.message)
               .second)
        continue;
      if (strict) diagnostic.severity = Severity::error;
      print_diagnostics(std::span(&diagnostic, 1));
    }
    summary += describe_skipped(report);
    if (!report.ok(strict) && reports.size() > 1) summary += printable(report.name) + ": failed\n";
    failed += report.ok(strict) ? 0 : 1;
    excused += report.ok(strict) && report.excused ? 1 : 0;
  }
  summary += "checked " + counted(reports.size(), "recipe") + ": " + std::to_string(reports.size() - failed - excused) +
             " ok, " + std::to_string(failed) + " failed";
  print(summary + (excused > 0 ? ", " + std::to_string(excused) + " with a known issue\n" : "\n"));
}

Status run(const Arguments& arguments) {
  const Request request = read_request(arguments);
  const Catalog& catalog = open_catalog(arguments);
  const bool strict = arguments.has("--strict");
  std::vector<Report> reports =
      arguments.has("RECIPE") ? std::vector<Report>() : catalog.check_all(request, Scope::named_roots);
  for (const std::string& recipe : arguments.all("RECIPE")) reports.push_back(catalog.check(recipe, request));

  const bool ok = std::ranges::all_of(reports, [&](const Report& report) { return report.ok(strict); });
  if (arguments.one("--format") == "json") {
    std::vector<std::string> items(reports.size());
    std::ranges::transform(reports, items.begin(), [&](const Report& report) { return report.json(strict); });
    print(std::string("{\n  \"ok\": ") + (ok ? "true" : "false") + ",\n  \"recipes\": " + json_array(items, 2) +
          "\n}\n");
  } else {
    print_text(reports, strict);
  }
  if (std::ranges::any_of(reports, &Report::bad_input)) return trouble;
  return ok ? done : refused;
}

std::vector<Option> options() {
  return with_request({
      {"RECIPE", "", "Names, or paths of .toml or .yaml files; without any, all files of each --root, or of all roots",
       Option::Takes::many, Option::Offer::recipes},
      flag_option("--strict", "Fail on warnings too"),
      format_option({"text", "json"}),
  });
}

}  // namespace

const Command check_command = {"check", "Find what Bridge would refuse or silently change", options,
                               R"(  roux check --strict --root recipes
  roux check deepseek_v3_pretrain_256gpu_gb300_fp8mx --gpus 128
  roux check run_config.yaml --param num_gpus=64 --param gpu=gb200)",
                               run};

}  // namespace roux::cli
