#include <algorithm>

#include "command.hpp"
#include "io.hpp"
#include "sweep.hpp"

namespace roux::cli {
namespace {

std::vector<Report> check_each(const Catalog& catalog, const Request& request, const Arguments& arguments) {
  const Sweep sweep = read_sweep(catalog, arguments, request);
  std::vector<Report> reports;
  for (const SweepPoint& point : sweep.points()) {
    Report& report = reports.emplace_back(sweep.catalog().check(arguments.one("RECIPE"), point.request));
    report.name = point.name;
    point.name_in(report.diagnostics);
  }
  // `resolve` and `job` refuse them, but a sweep that is only checked saves nothing.
  for (Diagnostic shared : sweep.shared_folders()) {
    shared.severity = Severity::warning;
    shared.rule = "shared_folder";
    reports.back().diagnostics.push_back(std::move(shared));
  }
  return reports;
}

std::vector<Report> reports_of(const Arguments& arguments) {
  const Request request = read_request(arguments);
  const Catalog& catalog = open_catalog(arguments);
  if (sweeps(arguments)) return check_each(catalog, request, arguments);
  const bool resumes = arguments.has("--resume");
  if (resumes && !arguments.has("RECIPE")) throw Error("--resume needs the recipe that is to continue that run");
  if (!arguments.has("RECIPE")) return catalog.check_all(request, Scope::named_roots);
  std::vector<Report> reports;
  for (const std::string& recipe : arguments.all("RECIPE")) {
    reports.push_back(resumes ? catalog.check_resume(recipe, arguments.one("--resume"), request)
                              : catalog.check(recipe, request));
  }
  return reports;
}

Status run(const Arguments& arguments) {
  const std::vector<Report> reports = reports_of(arguments);
  const bool strict = arguments.has("--strict");
  const bool ok = std::ranges::all_of(reports, [&](const Report& report) { return report.ok(strict); });
  if (arguments.one("--format") == "json") {
    print(to_json(reports, strict));
  } else {
    print_diagnostics(distinct_diagnostics(reports, strict));
    print(summarize(reports, strict));
  }
  if (std::ranges::any_of(reports, &Report::bad_input)) return trouble;
  return ok ? done : refused;
}

std::vector<Option> options() {
  return with_request(with_sweep({
      {"RECIPE", "", "Names, or paths of .toml or .yaml files; without any, all files of each --root, or of all roots",
       Option::Takes::many, Option::Offer::recipes},
      {"--resume", "SAVED", "Also check that it can continue this run: a checkpoint's run_config.yaml, or a recipe",
       Option::Takes::one, Option::Offer::recipes},
      flag_option("--strict", "Fail on warnings too"),
      format_option({"text", "json"}),
  }));
}

}  // namespace

const Command check_command = {"check", "Find what Bridge would refuse or silently change", options,
                               R"(  roux check --strict --root recipes
  roux check deepseek_v3_pretrain_256gpu_gb300_fp8mx --gpus 128
  roux check mine.toml --resume /ckpt/iter_0001000/run_config.yaml
  roux check run_config.yaml --param num_gpus=64 --param gpu=gb200)",
                               run};

}  // namespace roux::cli
