#include "core/yaml_text.hpp"
#include "source/toml.hpp"
#include "support.hpp"

namespace roux::testing {
namespace {

Config with(const std::vector<Setting>& settings) { return resolve_texts({"base = 'plain'"}, {.set = settings}); }

std::vector<std::string> random_tables(Random& random, const std::string& tag) {
  const std::string n = std::to_string(1 + random.below(9));
  std::vector<std::string> tables = {
      "[params]\np = " + n + "\n",
      "[overrides]\n" +
          random.pick<std::string>(
              {"dice.seed = " + n, "addon.dim = " + n, "env_vars.A = '" + tag + "\"\\'", "run.rate = " + n + "e-7",
               "hook = {_target_ = 'a.B', 'x.y' = [{z = " + n + "}], w = {}}", "data.options." + tag + ".k = inf"}) +
          "\n",
      "[derive]\n" +
          random.pick<std::string>({"run.steps = 'dice.seed + p'", "env_vars.B = 'str(env_vars.B) + str(p)'",
                                    "data.mix = '[[p], null]'", "wire.chunk = 'p'"}) +
          "\n",
      "[append]\nrun.skips = [" + n + ", 3]\n",
      "[remove]\nrun.skips = [" + std::to_string(random.below(9)) + "]\n",
  };
  tables.resize(1 + random.below(tables.size()));
  return tables;
}

/// The same recipe for the same `seed`, with its tables and files in the order that `order` gives.
Config random_recipe(std::uint32_t seed, Random order) {
  Random random(seed);
  std::vector<FileText> files;
  for (const std::string name : {"a", "b", "c", "d"}) {
    std::string text = name == "a" ? "base = 'plain'\nlayers = ['b', 'c', 'b']\nfinal = ['d']\n" : "kind = 'layer'\n";
    text += random.pick<std::string>(
        {"", "unset = ['env_vars']\n", "null = ['hook.gone', 'run.stop_at']\n", "unset = ['addon', 'wire']\n"});
    if (name == "c") text += "when = 'p > 4'\n";
    std::vector<std::string> tables = random_tables(random, name);
    order.shuffle(tables);
    for (const std::string& table : tables) text += table;
    files.push_back({std::to_string(order.below(3)) + "/" + name + ".toml", text});
  }
  order.shuffle(files);
  return catalog_of(files).resolve("a", {.check = false});
}

}  // namespace

TEST_CASE("YAML quotes whatever a reader could take for something else") {
  Arena arena;
  const auto table = parse_toml_value(
      "{a = ['no', '010', '1:30', '', 'x y', 'plain/a.b', 1e-4, 1e20, -inf, [[], {}], {b = 1, c = 2}]}", {}, arena);
  CHECK(to_yaml(table.value_or(Node()).value) ==
        "a:\n- \"no\"\n- \"010\"\n- \"1:30\"\n- \"\"\n- \"x y\"\n- plain/a.b\n- 0.0001\n- 1.0e+20\n- -.inf\n- - []\n  "
        "- {}\n- b: 1\n  c: 2\n");
}

TEST_CASE("the bridge format nests a builder's keys, and refuses text that OmegaConf would alter") {
  CHECK(with({{"net.class", "Built"}, {"net.depth", "3"}}).emit(Format::bridge) == Has{"\n    depth: 3\n"});
  CHECK(error_of([] { with({{"log.folder", "${HOME}/x"}}).emit(Format::bridge); }) == Has{"cannot carry `log.folder`"});
  CHECK(error_of([] {
          with({{"hook", "{_target_ = 'a.B', x = ['\?\?\?']}"}}).emit(Format::bridge);
        }) == Has{"cannot carry `hook`"});
}

TEST_CASE("the environment is quoted for a shell") {
  CHECK(with({{"env_vars.B", "it's"}, {"env_vars.A", "1"}}).emit(Format::env) == "export A=1\nexport B='it'\\''s'\n");
}

TEST_CASE("property: the order of tables and files never matters") {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    REQUIRE(random_recipe(seed, Random(1)).emit() == random_recipe(seed, Random(seed + 2)).emit());
  }
}

TEST_CASE("property: --format toml resolves to the same config") {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    const Config config = random_recipe(seed, Random(seed));
    const Config again = resolve_texts({config.emit(Format::toml)});
    REQUIRE(again.emit() == config.emit());
    REQUIRE(again.params().json() == config.params().json());
  }
}

}  // namespace roux::testing
