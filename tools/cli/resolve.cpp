#include <algorithm>
#include <array>

#include "command.hpp"
#include "io.hpp"

namespace roux::cli {
namespace {

std::string render_config(const Config& config, const Arguments& arguments) {
  print_diagnostics(config.warnings());
  return (arguments.has("--effective") ? config.effective() : config).emit(format_named(arguments.one("--format")));
}

Status resolve_all(const Catalog& catalog, const Request& request, const Arguments& arguments) {
  constexpr std::array<std::string_view, 4> extensions = {".json", ".toml", ".yaml", ".env"};
  const std::string_view extension = extensions.at(static_cast<std::size_t>(format_named(arguments.one("--format"))));
  const std::string folder = arguments.one("--out-dir");
  const std::vector<FileInfo> files = catalog.recipes();
  make_folders(folder);
  Status status = done;
  for (const FileInfo& file : files) {
    if (request.check && !file.known_issue.empty()) {
      const Report report = catalog.check(file.name, request, {.lints = false, .suggestions = false});
      if (!report.ok() && !report.bad_input()) {
        print_diagnostics(
            std::array{Diagnostic{.severity = Severity::warning,
                                  .message = "skipped `" + file.name + "`, a known issue: " + file.known_issue}});
        continue;
      }
    }
    std::string text;
    try {
      text = render_config(catalog.resolve(file.name, request), arguments);
    } catch (const Error& error) {
      print_diagnostics(error.diagnostics());
      status = std::max(status, error.breaks_rules() ? refused : trouble);
      continue;
    }
    write_file(folder + "/" + file.name + std::string(extension), text, Durability::unsynced);
  }
  return status;
}

Status run(const Arguments& arguments) {
  const bool all = arguments.has("--all");
  if (all == arguments.has("RECIPE")) throw Error("name one recipe, or give --all");
  if (all != arguments.has("--out-dir")) throw Error("--all and --out-dir go together");
  if (all && arguments.has("-o,--output")) throw Error("-o is for one recipe; --all writes to --out-dir");
  Request request = read_request(arguments);
  request.check = !arguments.has("--no-check");
  const Catalog& catalog = open_catalog(arguments);
  if (all) return resolve_all(catalog, request, arguments);
  const std::string text = render_config(catalog.resolve(arguments.one("RECIPE"), request), arguments);
  arguments.has("-o,--output") ? write_file(arguments.one("-o,--output"), text) : print(text);
  return done;
}

std::vector<Option> options() {
  return with_request({
      recipe_option("RECIPE", "A name, or the path of a .toml or .yaml file", false),
      format_option({"json", "toml", "bridge", "env"}),
      flag_option("--no-check", "Do not run the rules"),
      flag_option("--effective", "Give the values that Bridge's start-up leaves"),
      {"-o,--output", "FILE", "Replace this file whole, or leave it as it was", Option::Takes::one,
       Option::Offer::files},
      flag_option("--all", "Resolve every recipe, a file for each"),
      {"--out-dir", "DIR", "The folder for --all", Option::Takes::one, Option::Offer::folders},
  });
}

}  // namespace

const Command resolve_command = {
    "resolve", "Print a recipe's config, if it passes the rules", options,
    R"(  roux resolve nemotron_3_ultra_pretrain_256gpu_vrnvl72_fp8mx --gpus 512 --format bridge
  roux resolve mine.toml --layer deterministic --set train.train_iters=1000 -o config.json
  roux resolve --all --out-dir configs --format bridge)",
    run};

}  // namespace roux::cli
