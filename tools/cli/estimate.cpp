#include <algorithm>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

/// What is wrong with the recipe. A value that only its user can give does not change the estimate, and the estimate
/// says what a note would.
std::vector<Diagnostic> faults_of(const Config& config) {
  Report report = config.check();
  std::erase_if(report.diagnostics, [&](const Diagnostic& each) {
    return each.severity == Severity::note ||
           std::ranges::find(report.needs, each.rule, &Report::Skipped::rule) != report.needs.end();
  });
  return report.diagnostics;
}

std::string render_estimate(const Config& config, const Arguments& arguments) {
  std::string text;
  for (const std::string& formula : arguments.all("--show")) text += config.evaluate(formula) + "\n";
  if (!text.empty()) return text;
  const Estimate estimate = config.estimate();
  return arguments.one("--format") == "json" ? estimate.json() : estimate.text(wants_color());
}

Status run(const Arguments& arguments) {
  Request request = read_request(arguments);
  request.check = false;
  const Config config = open_catalog(arguments).resolve(arguments.one("RECIPE"), request);
  const std::vector<Diagnostic> faults = arguments.has("--no-check") ? config.warnings() : faults_of(config);
  const bool is_refused = std::ranges::count(faults, Severity::error, &Diagnostic::severity) > 0;
  std::string text;
  try {
    text = render_estimate(config, arguments);
  } catch (const Error&) {
    // A broken rule names the cause better.
    if (!is_refused) throw;
  }
  print(text);
  print_diagnostics(faults);
  return is_refused ? refused : done;
}

std::vector<Option> options() {
  return with_request({
      recipe_option("RECIPE", "A name, or the path of a .toml or .yaml file"),
      format_option({"text", "json"}),
      flag_option("--no-check", "Do not run the rules, and end with status 0 whatever the verdict"),
      {"--show", "FORMULA", "Print this instead, as JSON; it may read the terms that `roux schema` describes",
       Option::Takes::many},
  });
}

}  // namespace

const Command estimate_command = {"estimate", "Tell whether a run fits in memory, and how fast it will be", options,
                                  R"(  roux estimate deepseek_v3_pretrain_256gpu_gb300_fp8mx
  roux estimate mine.toml --layer h200 --gpus 64 --format json
  roux estimate mine.toml --show 'each_rank(rank_activation_bytes)')",
                                  run};

}  // namespace roux::cli
