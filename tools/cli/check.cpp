#include <algorithm>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

Status run(const Arguments& arguments) {
  const Request request = read_request(arguments);
  const Catalog& catalog = open_catalog(arguments);
  const bool strict = arguments.has("--strict");
  const bool resumes = arguments.has("--resume");
  if (resumes && !arguments.has("RECIPE")) throw Error("--resume needs the recipe that is to continue that run");
  std::vector<Report> reports =
      arguments.has("RECIPE") ? std::vector<Report>() : catalog.check_all(request, Scope::named_roots);
  for (const std::string& recipe : arguments.all("RECIPE")) {
    reports.push_back(resumes ? catalog.check_resume(recipe, arguments.one("--resume"), request)
                              : catalog.check(recipe, request));
  }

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
  return with_request({
      {"RECIPE", "", "Names, or paths of .toml or .yaml files; without any, all files of each --root, or of all roots",
       Option::Takes::many, Option::Offer::recipes},
      {"--resume", "SAVED", "Also check that it can continue this run: a checkpoint's run_config.yaml, or a recipe",
       Option::Takes::one, Option::Offer::recipes},
      flag_option("--strict", "Fail on warnings too"),
      format_option({"text", "json"}),
  });
}

}  // namespace

const Command check_command = {"check", "Find what Bridge would refuse or silently change", options,
                               R"(  roux check --strict --root recipes
  roux check deepseek_v3_pretrain_256gpu_gb300_fp8mx --gpus 128
  roux check mine.toml --resume /ckpt/iter_0001000/run_config.yaml
  roux check run_config.yaml --param num_gpus=64 --param gpu=gb200)",
                               run};

}  // namespace roux::cli
