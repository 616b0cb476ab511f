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
  CHECK(value({"[overrides]\naddon.dim = 4"}, "addon.alpha") == "32");
  CHECK(value({"null = ['wire.chunk']\nunset = ['wire.grouped']"}, "wire") == "null");
  CHECK(value({"[overrides]\naddon.alpha = 1", "null = ['addon']", "[overrides]\naddon.dim = 4"}, "addon.alpha") ==
        "32");
  CHECK(value({"[overrides]\naddon.alpha = 1", "unset = ['addon']"}, "addon") == "null");
  CHECK(value({"[overrides]\nenv_vars.A = 1", "unset = ['env_vars']\n[overrides]\nenv_vars.B = 2"}, "env_vars") ==
        R"({"B": 2})");
}

TEST_CASE("a section may hold a preset's name, which has no keys") {
  CHECK(value({"[overrides]\nstyle = 'classic'"}, "style") == R"("classic")");
  CHECK(value({"[overrides]\nstyle = 'classic'", "[overrides]\nstyle.half = true"}, "style") == Has{"preset"});
}

TEST_CASE("tables merge by key, and an object is replaced whole") {
  const std::string key = "data.options";
  CHECK(value({"[overrides]\n" + key + " = {a = 1, b = {c = 2}}", "[overrides]\n" + key + ".b.d = 3"}, key) ==
        R"({"a": 1, "b": {"c": 2, "d": 3}})");
  CHECK(value({"[overrides]\nhook = {_target_ = 'a.B', x = 1}", "[overrides]\nhook = {_target_ = 'a.B', y = 2}"},
              "hook") == R"({"_target_": "a.B", "y": 2})");
  CHECK(value({"null = ['hook.x', 'hook.y.1']\n[overrides]\nhook = {_target_ = 'a.B', y = [1, {}]}"}, "hook") ==
        R"({"_target_": "a.B", "x": null, "y": [1, null]})");
  CHECK(value({"null = ['hook.x']"}, "hook") == "null");
  CHECK(value({"[overrides]\nhook.x = 1"}, "hook") == Has{"needs a `_target_`"});
}

TEST_CASE("the final class decides the keys and their defaults") {
  CHECK(value({"[overrides]\nnet.rank = 8"}, "net.rank") == Has{"Plain has no key"});
  CHECK(value({"[overrides]\nnet.rank = 8", "[overrides]\nnet.class = 'Fancy'"}, "net.rank") == "8");
  CHECK(value({"[derive]\nrun.stop_at = 'net.rank'"}, "run.stop_at") == "null");
  CHECK(value({"unset = ['net']"}, "net") == Has{"nothing sets `net.class`"});
}

TEST_CASE("a formula reads final values, and its own key from before") {
  CHECK(value({"[derive]\ndice.seed = 'dice.seed + run.steps'", "[derive]\ndice.seed = 'dice.seed * 2'",
               "[overrides]\nrun.steps = 6"},
              "dice.seed") == "2480");
  CHECK(value({"[derive]\ndice.seed = '1 // 0'", "[overrides]\ndice.seed = 1"}, "dice.seed") == "1");
  CHECK(value({"[overrides]\nenv_vars.A = 1", "[derive]\nenv_vars.A = 'env_vars.UNSET'"}, "env_vars.A") == "absent");
  CHECK(value({"[derive]\ndice.seed = '4 / 2'"}, "dice.seed") == Has{"not a float"});
  CHECK(value({"[derive]\ndice.seed = '1 or nope'"}, "dice.seed") == Has{"unknown name `nope`"});
}

TEST_CASE("`when` reads final values, but its layer's own keys from before it") {
  const std::string layer =
      "when = 'dice.seed == 1234 and run.steps == 9'\n[overrides]\ndice.seed = 1\nenv_vars.RAN = 1";
  CHECK(value({layer}, "env_vars.RAN", {.set = {{"run.steps", "9"}, {"dice.seed", "5"}}}) == "1");
  CHECK(value({layer}, "env_vars.RAN") == "absent");
  const std::string only_if_there = "when = 'wire != null'\n[overrides]\nwire.chunk = 1";
  CHECK(value({only_if_there}, "wire") == "null");
  CHECK(value({"[overrides]\nwire.eager = true", only_if_there}, "wire.chunk") == "1");
  CHECK(value({"when = 'not wire.eager'\n[overrides]\nwire.chunk = 1"}, "wire.chunk") == "1");
  CHECK(value({"when = 'env_vars.B'\n[overrides]\nenv_vars.A = 1", "when = 'env_vars.A'\n[overrides]\nenv_vars.B = 1"},
              "env_vars") == Has{"the `when` of `b` → the `when` of `c` → the `when` of `b`"});
}

TEST_CASE("--gpus scales the batch that the recipe has on its own count") {
  const std::string recipe = "[params]\nworkers = 8\n[derive]\nrun.batch = 'workers * 3'";
  const std::string key = "run.batch";
  CHECK(value({recipe}, key, {.gpus = 16}) == "48");
  CHECK(value({recipe, "[overrides]\nrun.batch = 3"}, key, {.gpus = 4}) == Has{"a fraction"});
  CHECK(value({recipe, "[overrides]\nrun.batch = 3"}, key, {.gpus = 4, .set = {{key, "7"}}}) == "7");
  CHECK(value({recipe, "[overrides]\nrun.batch = 3"}, key, {.layers = {"c"}, .gpus = 16}) == "3");
  CHECK(value({recipe, "[overrides]\nrun.batch = 3"}, key, {.params = {{"workers", "16"}}}) == "3");
}

TEST_CASE("an alias may not change the workload by any route, but a request may") {
  const std::string target = "base = 'plain'\n[params]\nn = 2\n[derive]\nrun.batch = 'n'";
  CHECK(error_of([&] { resolve_texts({"alias_of = 'b'\n[params]\nn = 4", target}); }) == Has{"changes from 2 to 4"});
  CHECK(error_of([&] {
          resolve_texts({"base = 'c'", target, "alias_of = 'b'\nunset = ['run']"});
        }) == Has{"c.toml:2:"});
  CHECK(resolve_texts({"alias_of = 'b'\n[overrides]\nrun.batch = 2", target}, {.set = {{"run.batch", "8"}}})
            .get("run.batch")
            .as_int() == 8);
}

TEST_CASE("a chain of 10,000 bases resolves within the limits on work") {
  const Config config = chain(10'000,
                              "[derive]\ndice.seed = 'dice.seed + 1'\n[append]\nrun.skips = "
                              "[#]\n[overrides]\ndata.options.k# = 1");
  CHECK(config.get("dice.seed").as_int() == 11'234);
  CHECK(config.get("run.skips").as_list().size() == 10'000);
  CHECK(config.get("data.options").as_table().size() == 10'000);
}

TEST_CASE("formulas may read each other to any depth") {
  std::string text = "[derive]\nenv_vars.V5000 = '0'\n";
  for (int i = 0; i < 5000; ++i)
    text += "env_vars.V" + std::to_string(i) + " = 'env_vars.V" + std::to_string(i + 1) + " + 1'\n";
  CHECK(value({text}, "env_vars.V0") == "5000");
  CHECK(value({text, "[derive]\nenv_vars.V5000 = 'env_vars.V0'"}, "env_vars.V0") == Has{"form a cycle"});
}

TEST_CASE("a value that doubles with each base is refused") {
  CHECK(error_of([] { chain(100, "[derive]\ndata.mix = '[data.mix, data.mix]'"); }) == Has{"limit"});
}

}  // namespace roux::testing
