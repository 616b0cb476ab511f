// A libFuzzer target for each thing that roux parses; ROUX_FUZZ chooses one. Any exception but roux::Error is a
// finding.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

#include "core/text.hpp"
#include "roux/diff.hpp"
#include "roux/job.hpp"
#include "roux/lock.hpp"
#include "roux/reference.hpp"

namespace roux {
namespace {

constexpr std::string_view small_recipe = "llama3_8b_pretrain_8gpu_h100_bf16";

class Scratch {
 public:
  Scratch() : path_(std::filesystem::temp_directory_path() / ("roux-fuzz-" + std::to_string(getpid()))) {
    std::filesystem::create_directory(path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

const Scratch& scratch() {
  static const Scratch folder;
  return folder;
}

const Catalog& catalog() {
  static const Catalog opened({.roots = {scratch().path()}, .use_environment = false});
  return opened;
}

void expect(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error(promise);
}

template <class Action>
void refusal_allowed(Action action) {
  try {
    action();
  } catch (const Error& error) {
    expect(!error.diagnostics().empty() && is_utf8(error.what()) && is_utf8(to_json(error.diagnostics())),
           "errors are UTF-8 text");
  }
}

void exercise(const Config& config) {
  const std::string flat = config.emit(Format::toml);
  try {
    const Config again = catalog().with_first_root("flat", {{"flat.toml", flat}}).resolve("flat", {.check = false});
    expect(again.emit() == config.emit(), "--format toml resolves to the same config:\n" + flat);
  } catch (const Error& error) {
    expect(std::string_view(error.what()).find("limit") != std::string_view::npos, error.what());
  }
  config.check({.suggestions = false});
  config.emit(Format::env);
  config.lineage().text();
  config.explain("env_vars").text();
  refusal_allowed([&] { config.emit(Format::bridge); });
  static const Config stock = catalog().resolve(small_recipe);
  const Diff diff(stock, config);
  diff.render(DiffFormat::markdown);
  refusal_allowed([&] { diff.overrides(); });
  refusal_allowed([&] { expect(is_utf8(config.estimate().text()), "an estimate is UTF-8 text"); });
}

/// Up to four files, `a` to `d`, separated by lines of three dashes.
void recipe(std::string_view input) {
  std::vector<FileText> files;
  for (const std::string_view text : split(input, "\n---\n")) {
    if (files.size() < 4)
      files.push_back({std::string(1, static_cast<char>('a' + files.size())) + ".toml", std::string(text)});
  }
  exercise(catalog().with_first_root("fuzz", files).resolve("a", {.check = false}));
}

void formula(std::string_view input) {
  static const Config config = catalog().resolve(small_recipe);
  Filter(input).matches(config);
}

void layout(std::string_view input) {
  const Request request{.set = {{"model.pipeline_model_parallel_size", "2"},
                                {"model.pipeline_model_parallel_layout", std::string(input)}},
                        .check = false};
  const Config config = catalog().resolve(small_recipe, request);
  config.check({.lints = false, .suggestions = false});
  Diff(catalog().resolve(small_recipe), config).render();
}

void settings(std::string_view input) {
  Request request{.check = false};
  for (const std::string_view line : split(input, "\n")) {
    if (request.set.size() + request.unset.size() + request.params.size() == 6) break;
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) {
      request.unset.emplace_back(line);
    } else {
      (line.find('.') < equals ? request.set : request.params)
          .push_back({std::string(line.substr(0, equals)), std::string(line.substr(equals + 1))});
    }
  }
  exercise(catalog().resolve(small_recipe, request));
}

void yaml(std::string_view input) {
  const std::string path = scratch().path() / "config.yaml";
  std::ofstream(path, std::ios::binary) << input;
  const Diff diff(catalog(), {std::string(small_recipe)}, {path});
  diff.render();
  refusal_allowed([&] { diff.overrides(); });
  refusal_allowed([&] { Diff(catalog(), {std::string(small_recipe)}, {path}, {.effective = true}).render(); });
  exercise(catalog().resolve(path, {.check = false}));
  catalog().import_yaml(path, {.base = std::string(small_recipe)});
}

void hub(std::string_view input) {
  const std::string path = scratch().path() / "config.json";
  std::ofstream(path, std::ios::binary) << input;
  expect(is_utf8(catalog().import_hub_config(path, "org/name")), "an imported base is UTF-8 text");
}

void overrides(std::string_view input) {
  const std::string path = scratch().path() / "overrides.yaml";
  std::ofstream(path, std::ios::binary) << input;
  exercise(catalog().resolve(small_recipe, {.layers = {path}, .check = false}));
  catalog().import_yaml(path, {.base = std::string(small_recipe)});
}

void site(std::string_view input) {
  static const Config config = catalog().resolve(small_recipe);
  const Site parsed = Site::parse(std::string(input));
  for (const JobFormat format : {JobFormat::slurm, JobFormat::jobset})
    refusal_allowed([&] { make_job(config, parsed, format); });
}

void lock(std::string_view input) {
  const Lock read = Lock::parse(std::string(input), "roux.lock");
  expect(Lock::parse(read.text(), "roux.lock") == read, "a lock file reads back as it was");
}

/// A schema file, and after a line of three dashes the body of a recipe that uses it.
void schema(std::string_view input) {
  const std::vector<std::string_view> parts = split(input, "\n---\n");
  if (parts.empty()) return;
  const std::string recipe =
      "base = '" + std::string(small_recipe) + "'\n" + std::string(parts.size() > 1 ? parts[1] : "");
  const Catalog extended =
      catalog().with_first_root("fuzz", {{"x.schema.toml", std::string(parts[0])}, {"a.toml", recipe}});
  // The whole reference takes longer than all the rest, so only some inputs get it.
  if (input.size() % 8 == 0) {
    expect(is_utf8(reference::overview(&extended) + reference::markdown(&extended) + reference::json_schema(&extended)),
           "the reference is UTF-8 text");
  }
  for (const char* name : {"x", "r", "s", "t", "p", "own", "own.k", "optimizer.k", "dataset"})
    refusal_allowed([&] { reference::entry(name, &extended); });
  const bool has_release = parts[0].find("release") != std::string_view::npos;
  const Config config = extended.resolve("a", {.check = false, .bridge = has_release ? "1" : ""});
  expect(is_utf8(config.check().json()), "a report is UTF-8 text");
  for (const Format format : {Format::json, Format::toml, Format::bridge, Format::env})
    refusal_allowed([&] { config.emit(format); });
  refusal_allowed([&] { config.effective().emit(); });
  refusal_allowed([&] { config.explain("optimizer.k").text(); });
  static const Config stock = catalog().resolve(small_recipe);
  const Diff diff(stock, config);
  diff.render();
  diff.overrides();
}

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets = {
      {"recipe", recipe}, {"formula", formula}, {"layout", layout}, {"set", settings}, {"yaml", yaml},
      {"site", site},     {"lock", lock},       {"schema", schema}, {"hub", hub},      {"overrides", overrides},
  };
  const char* name = std::getenv("ROUX_FUZZ");  // NOLINT(concurrency-mt-unsafe): nothing changes the environment
  return targets.at(name == nullptr ? "recipe" : name);
}

}  // namespace
}  // namespace roux

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const roux::Target target = roux::chosen_target();
  roux::refusal_allowed([&] { target({data, size}); });
  return 0;
}
