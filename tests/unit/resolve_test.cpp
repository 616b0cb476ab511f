#include "support.hpp"

namespace roux::testing {
namespace {

/// `a` builds on `plain` and lists the other texts as layers, in order.
Config with_layers(std::vector<std::string> texts, const Request& request = {}) {
  std::string names;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    names += std::string("'") + static_cast<char>('b' + i) + "',";
    texts[i].insert(0, "kind = 'layer'\n");
  }
  texts.insert(texts.begin(), "base = 'plain'\nlayers = [" + names + "]");
  return resolve_texts(texts, request);
}

std::string value(const std::vector<std::string>& layers, std::string_view key, const Request& request = {}) {
  std::string json;
  const std::string error = error_of([&] {
    const Config config = with_layers(layers, request);
    json = config.get(key).is_absent() ? "absent" : config.get(key).json();
  });
  return json + error;
}

/// Each of `count` bases has the body, with its number in place of `#`.
Config chain(std::size_t count, const std::string& body) {
  std::vector<FileText> files;
  for (std::size_t i = 0; i < count; ++i) {
    std::string text = "base = '" + (i == 0 ? "plain" : "n" + std::to_string(i - 1)) + "'\n";
    for (const char c : body) text += c == '#' ? std::to_string(i) : std::string(1, c);
    files.push_back({"n" + std::to_string(i) + ".toml", text});
  }
  return catalog_of(files).resolve("n" + std::to_string(count - 1), {.check = false});
}

}  // namespace

TEST_CASE("a value creates a null section, and null and unset never do") {
  CHECK(value({"[overrides]\npeft.dim = 4"}, "peft.alpha") == "32");
  CHECK(value({"null = ['comm_overlap.bucket_size']\nunset = ['comm_overlap.batch_p2p_comm']"}, "comm_overlap") ==
        "null");
  CHECK(value({"[overrides]\npeft.alpha = 1", "null = ['peft']", "[overrides]\npeft.dim = 4"}, "peft.alpha") == "32");
  CHECK(value({"[overrides]\npeft.alpha = 1", "unset = ['peft']"}, "peft") == "null");
  CHECK(value({"[overrides]\nenv_vars.A = 1", "unset = ['env_vars']\n[overrides]\nenv_vars.B = 2"}, "env_vars") ==
        R"({"B": 2})");
}

TEST_CASE("a section may hold a preset's name, which has no keys") {
  CHECK(value({"[overrides]\nmixed_precision = 'bf16_mixed'"}, "mixed_precision") == R"("bf16_mixed")");
  CHECK(value({"[overrides]\nmixed_precision = 'bf16_mixed'", "[overrides]\nmixed_precision.bf16 = true"},
              "mixed_precision") == Has{"preset"});
}

TEST_CASE("tables merge by key, and an object is replaced whole") {
  const std::string key = "tokenizer.hf_tokenizer_kwargs";
  CHECK(value({"[overrides]\n" + key + " = {a = 1, b = {c = 2}}", "[overrides]\n" + key + ".b.d = 3"}, key) ==
        R"({"a": 1, "b": {"c": 2, "d": 3}})");
  CHECK(value({"[overrides]\nft = {_target_ = 'a.B', x = 1}", "[overrides]\nft = {_target_ = 'a.B', y = 2}"}, "ft") ==
        R"({"_target_": "a.B", "y": 2})");
  CHECK(value({"null = ['ft.x', 'ft.y.1']\n[overrides]\nft = {_target_ = 'a.B', y = [1, {}]}"}, "ft") ==
        R"({"_target_": "a.B", "x": null, "y": [1, null]})");
  CHECK(value({"null = ['ft.x']"}, "ft") == "null");
  CHECK(value({"[overrides]\nft.x = 1"}, "ft") == Has{"needs a `_target_`"});
}

TEST_CASE("the final class decides the keys and their defaults") {
  CHECK(value({"[overrides]\nmodel.q_lora_rank = 8"}, "model.q_lora_rank") == Has{"GPTModelProvider has no key"});
  CHECK(value({"[overrides]\nmodel.q_lora_rank = 8", "[overrides]\nmodel.class = 'MLAModelProvider'"},
              "model.q_lora_rank") == "8");
  CHECK(value({"[derive]\ntrain.exit_interval = 'model.q_lora_rank'"}, "train.exit_interval") == "null");
  CHECK(value({"unset = ['model']"}, "model") == Has{"nothing sets `model.class`"});
}

TEST_CASE("a formula reads final values, and its own key from before") {
  CHECK(value({"[derive]\nrng.seed = 'rng.seed + train.train_iters'", "[derive]\nrng.seed = 'rng.seed * 2'",
               "[overrides]\ntrain.train_iters = 6"},
              "rng.seed") == "2480");
  CHECK(value({"[derive]\nrng.seed = '1 // 0'", "[overrides]\nrng.seed = 1"}, "rng.seed") == "1");
  CHECK(value({"[overrides]\nenv_vars.A = 1", "[derive]\nenv_vars.A = 'env_vars.UNSET'"}, "env_vars.A") == "absent");
  CHECK(value({"[derive]\nrng.seed = '4 / 2'"}, "rng.seed") == Has{"not a float"});
  CHECK(value({"[derive]\nrng.seed = '1 or nope'"}, "rng.seed") == Has{"unknown name `nope`"});
}

TEST_CASE("`when` reads final values, but its layer's own keys from before it") {
  const std::string layer =
      "when = 'rng.seed == 1234 and train.train_iters == 9'\n[overrides]\nrng.seed = 1\nenv_vars.RAN = 1";
  CHECK(value({layer}, "env_vars.RAN", {.set = {{"train.train_iters", "9"}, {"rng.seed", "5"}}}) == "1");
  CHECK(value({layer}, "env_vars.RAN") == "absent");
  const std::string only_if_there = "when = 'comm_overlap != null'\n[overrides]\ncomm_overlap.bucket_size = 1";
  CHECK(value({only_if_there}, "comm_overlap") == "null");
  CHECK(value({"[overrides]\ncomm_overlap.tp_comm_overlap = true", only_if_there}, "comm_overlap.bucket_size") == "1");
  CHECK(value({"when = 'not comm_overlap.tp_comm_overlap'\n[overrides]\ncomm_overlap.bucket_size = 1"},
              "comm_overlap.bucket_size") == "1");
  CHECK(value({"when = 'env_vars.B'\n[overrides]\nenv_vars.A = 1", "when = 'env_vars.A'\n[overrides]\nenv_vars.B = 1"},
              "env_vars") == Has{"the `when` of `b` → the `when` of `c` → the `when` of `b`"});
}

TEST_CASE("--gpus scales the batch that the recipe has on its own count") {
  const std::string recipe = "[params]\nnum_gpus = 8\n[derive]\ntrain.global_batch_size = 'num_gpus * 3'";
  const std::string key = "train.global_batch_size";
  CHECK(value({recipe}, key, {.gpus = 16}) == "48");
  CHECK(value({recipe, "[overrides]\ntrain.global_batch_size = 3"}, key, {.gpus = 4}) == Has{"a fraction"});
  CHECK(value({recipe, "[overrides]\ntrain.global_batch_size = 3"}, key, {.gpus = 4, .set = {{key, "7"}}}) == "7");
  CHECK(value({recipe, "[overrides]\ntrain.global_batch_size = 3"}, key, {.layers = {"c"}, .gpus = 16}) == "3");
  CHECK(value({recipe, "[overrides]\ntrain.global_batch_size = 3"}, key, {.params = {{"num_gpus", "16"}}}) == "3");
}

TEST_CASE("an alias may not change the workload by any route, but a request may") {
  const std::string target = "base = 'plain'\n[params]\nn = 2\n[derive]\ntrain.global_batch_size = 'n'";
  CHECK(error_of([&] { resolve_texts({"alias_of = 'b'\n[params]\nn = 4", target}); }) == Has{"changes from 2 to 4"});
  CHECK(error_of([&] {
          resolve_texts({"base = 'c'", target, "alias_of = 'b'\nunset = ['train']"});
        }) == Has{"c.toml:2:"});
  CHECK(resolve_texts({"alias_of = 'b'\n[overrides]\ntrain.global_batch_size = 2", target},
                      {.set = {{"train.global_batch_size", "8"}}})
            .get("train.global_batch_size")
            .as_int() == 8);
}

TEST_CASE("a chain of 10,000 bases resolves within the limits on work") {
  const Config config = chain(10'000,
                              "[derive]\nrng.seed = 'rng.seed + 1'\n[append]\ntrain.iterations_to_skip = "
                              "[#]\n[overrides]\ntokenizer.hf_tokenizer_kwargs.k# = 1");
  CHECK(config.get("rng.seed").as_int() == 11'234);
  CHECK(config.get("train.iterations_to_skip").as_list().size() == 10'000);
  CHECK(config.get("tokenizer.hf_tokenizer_kwargs").as_table().size() == 10'000);
}

TEST_CASE("formulas may read each other to any depth") {
  std::string text = "[derive]\nenv_vars.V5000 = '0'\n";
  for (int i = 0; i < 5000; ++i)
    text += "env_vars.V" + std::to_string(i) + " = 'env_vars.V" + std::to_string(i + 1) + " + 1'\n";
  CHECK(value({text}, "env_vars.V0") == "5000");
  CHECK(value({text, "[derive]\nenv_vars.V5000 = 'env_vars.V0'"}, "env_vars.V0") == Has{"form a cycle"});
}

TEST_CASE("a value that doubles with each base is refused") {
  CHECK(error_of([] { chain(100, "[derive]\ndataset.blend = '[dataset.blend, dataset.blend]'"); }) == Has{"limit"});
}

}  // namespace roux::testing
