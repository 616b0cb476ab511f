// A libFuzzer target for each thing that roux parses, and for odd sizes; ROUX_FUZZ chooses one. Any exception but
// roux::Error is a finding.
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

#include "core/text.hpp"
#include "roux/diff.hpp"
#include "roux/fit.hpp"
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

void expect_sound(const Estimate& estimate) {
  const auto is_sound = [](double figure) { return std::isfinite(figure) && figure >= 0; };
  for (const auto figure : {estimate.flops_per_step, estimate.step_seconds, estimate.tokens_per_s_per_gpu,
                            estimate.peak_flops_share, estimate.gpu_hours})
    expect(is_sound(figure.value_or(0)), "an estimate's figures are finite and not negative");
  for (const Estimate::Rank& rank : estimate.ranks) {
    expect(0 <= rank.resident_bytes && rank.peak_bytes <= estimate.peak_bytes, "no rank holds more than the peak");
    for (const Estimate::Part& part : rank.parts) expect(is_sound(part.amount), "a rank's parts are not negative");
  }
  expect(is_utf8(estimate.text() + estimate.json()), "an estimate is UTF-8 text");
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
  refusal_allowed([&] { expect_sound(config.estimate()); });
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

/// A model of each kind that the estimate tells apart.
constexpr std::array sized_recipes = {
    "llama3_8b_pretrain_8gpu_h100_bf16",           "llama3_70b_pretrain_64gpu_gb200_fp8cs",
    "deepseek_v3_pretrain_256gpu_gb300_fp8mx",     "nemotron_3_nano_pretrain_8gpu_gb300_fp8mx",
    "qwen3_next_80b_a3b_pretrain_64gpu_b300_bf16", "gpt_oss_20b_peft_1gpu_h100_bf16",
    "gemma4_e4b_pretrain_2gpu_h100_bf16",          "glm51_sft_192gpu_gb200_bf16",
};
constexpr std::array size_names = {
    "num_gpus",
    "gpus_per_node",
    "nvlink_domain",
    "gpu_memory_gib",
    "gpu_bf16_tflops",
    "train.global_batch_size",
    "train.micro_batch_size",
    "train.train_iters",
    "peft.dim",
    "model.num_layers",
    "model.mtp_num_layers",
    "model.hidden_size",
    "model.ffn_hidden_size",
    "model.seq_length",
    "model.vocab_size",
    "model.num_attention_heads",
    "model.num_query_groups",
    "model.kv_channels",
    "model.tensor_model_parallel_size",
    "model.pipeline_model_parallel_size",
    "model.context_parallel_size",
    "model.virtual_pipeline_model_parallel_size",
    "model.expert_model_parallel_size",
    "model.expert_tensor_parallel_size",
    "model.num_layers_in_first_pipeline_stage",
    "model.num_layers_in_last_pipeline_stage",
    "model.microbatch_group_size_per_vp_stage",
    "model.recompute_num_layers",
    "model.num_moe_experts",
    "model.moe_router_topk",
    "model.moe_layer_freq",
    "model.moe_ffn_hidden_size",
};
constexpr auto odd_sizes =
    std::to_array<std::int64_t>({0,  -1, INT64_MIN, 1,    2,      3,      4,         7,         8,         16,       61,
                                 64, 97, 720,       4096, 10'000, 65'537, 1'000'003, INT32_MAX, 1LL << 40, INT64_MAX});

/// A byte chooses the recipe, and each pair after it a name and its size.
std::pair<std::string_view, Request> with_sizes(std::string_view input) {
  constexpr std::size_t most_bytes = 13;
  const auto pick = [&](const auto& choices, std::size_t at) {
    return choices.at(at < input.size() ? static_cast<unsigned char>(input[at]) % choices.size() : 0);
  };
  Request request{.check = false};
  for (std::size_t at = 1; at < std::min(input.size(), most_bytes); at += 2) {
    const std::string name = pick(size_names, at);
    const std::string size = std::to_string(pick(odd_sizes, at + 1));
    (name.find('.') == std::string::npos ? request.params : request.set).push_back({name, size});
    if (name == "model.seq_length") request.set.push_back({"dataset.seq_length", size});
  }
  return {pick(sized_recipes, 0), request};
}

void sizes(std::string_view input) {
  const auto [name, request] = with_sizes(input);
  const Config config = catalog().resolve(name, request);
  expect(is_utf8(config.check({.lints = false}).json()), "a report is UTF-8 text");
  expect_sound(config.estimate());
}

void search(std::string_view input) {
  const auto [name, request] = with_sizes(input);
  const Fit found = fit(catalog(), name, request, {.top = 1});
  expect(is_utf8(found.text() + found.json()), "a search's answer is UTF-8 text");
  expect(!found.layouts.empty() || !found.diagnostics.empty(), "a search without a layout says why");
  for (const Layout& each : found.layouts) {
    expect_sound(each.estimate);
    expect(each.estimate.peak_bytes <= each.estimate.gpu_bytes, "a layout takes no more than the GPU has");
  }
}

void yaml(std::string_view input) {
  const std::string path = scratch().path() / "config.yaml";
  std::ofstream(path, std::ios::binary) << input;
  const Diff diff(catalog(), {std::string(small_recipe)}, {path});
  diff.render();
  refusal_allowed([&] { diff.overrides(); });
  refusal_allowed([&] { Diff(catalog(), {std::string(small_recipe)}, {path}, {.effective = true}).render(); });
  exercise(catalog().resolve(path, {.check = false}));
  refusal_allowed([&] { catalog().check_resume(small_recipe, path); });
  catalog().import_yaml(path, {.base = std::string(small_recipe)});
}

void hub(std::string_view input) {
  const std::string path = scratch().path() / "config.json";
  std::ofstream(path, std::ios::binary) << input;
  const std::string base = catalog().import_hub_config(path, "org/name");
  expect(is_utf8(base), "an imported base is UTF-8 text");
  const std::string run =
      "base = 'b'\nlayers = ['pretrain', 'h100', 'bf16']\nparams.num_gpus = 8\n"
      "[overrides]\ntrain = { global_batch_size = 8, micro_batch_size = 1 }\nmodel.seq_length = 4096";
  const Config config =
      catalog().with_first_root("fuzz", {{"b.toml", base}, {"a.toml", run}}).resolve("a", {.check = false});
  config.check({.suggestions = false});
  expect_sound(config.estimate());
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
  if (parts[0].find("architectures") != std::string_view::npos) {
    const std::string path = scratch().path() / "config.json";
    std::ofstream(path) << R"({"architectures": ["Own"], "a": 4, "b": {"c": [1.5]}, "d": null})";
    refusal_allowed([&] { extended.import_hub_config(path, "org/name"); });
  }
  if (parts[0].find("[[search]]") != std::string_view::npos)
    refusal_allowed([&] { fit(extended, "a", {}, {.keep = {"model"}, .top = 1}); });
  const bool has_release = parts[0].find("release") != std::string_view::npos;
  const Config config = extended.resolve("a", {.check = false, .bridge = has_release ? "1" : ""});
  expect(is_utf8(config.check().json()), "a report is UTF-8 text");
  for (const Format format : {Format::json, Format::toml, Format::bridge, Format::env})
    refusal_allowed([&] { config.emit(format); });
  refusal_allowed([&] { config.effective().emit(); });
  refusal_allowed([&] { expect_sound(config.estimate()); });
  refusal_allowed([&] { config.explain("optimizer.k").text(); });
  static const Config stock = catalog().resolve(small_recipe);
  const Diff diff(stock, config);
  diff.render();
  diff.overrides();
}

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets = {
      {"recipe", recipe}, {"formula", formula},     {"layout", layout}, {"set", settings},
      {"yaml", yaml},     {"site", site},           {"lock", lock},     {"schema", schema},
      {"hub", hub},       {"overrides", overrides}, {"sizes", sizes},   {"search", search},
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
