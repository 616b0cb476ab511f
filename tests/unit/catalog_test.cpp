#include <algorithm>
#include <map>

#include "core/graph.hpp"
#include "core/text.hpp"
#include "support.hpp"

namespace roux::testing {
namespace {

std::string order(const std::vector<std::string>& texts) {
  std::string names;
  for (const Lineage::Step& step : resolve_texts(texts).lineage().steps) names += step.applied ? step.name + ' ' : "";
  return names;
}

std::string error_in(const std::vector<std::string>& texts, const Request& request = {}) {
  return error_of([&] { resolve_texts(texts, request); });
}

std::string after_set(const std::string& key, const std::string& text) {
  std::string json;
  const std::string error = error_of([&] {
    json = resolve_texts({"base = 'plain'"}, {.set = {{key, text}}}).get(key).json();
  });
  return json + error;
}

struct Links {
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::string text;
};

/// Three recipes in a chain, and layers. A file names only later ones, and writes collide, so that bases get undone.
std::map<std::string, Links> random_graph(Random random) {
  constexpr std::size_t recipes = 3;
  constexpr std::size_t count = 10;
  std::map<std::string, Links> graph;
  for (std::size_t i = 0; i < count; ++i) {
    Links& file = graph["f" + std::to_string(i)];
    const std::size_t first = std::max(i + 1, recipes);
    const auto some_layers = [&](std::size_t most, std::vector<std::string>& into) {
      std::vector<std::string> names(first == count ? 0 : random.below(most + 1));
      for (std::string& name : names)
        name = "'" + into.emplace_back("f" + std::to_string(first + random.below(count - first))) + "'";
      return join(names, ", ");
    };
    if (i + 1 < recipes) {
      file.text = "base = '" + file.before.emplace_back("f" + std::to_string(i + 1)) + "'\n";
    } else if (i < recipes) {
      file.text = "base = 'plain'\n";
    } else {
      const std::string base = some_layers(1, file.before);
      file.text = "kind = 'layer'\n" + (base.empty() ? "" : "base = " + base + "\n");
    }
    file.text += "layers = [" + some_layers(2, file.before) + "]\n";
    file.text += "final = [" + some_layers(2, file.after) + "]\n";
    file.text += "[overrides]\nenv_vars.V" + std::to_string(random.below(3)) + " = " + std::to_string(i);
  }
  return graph;
}

}  // namespace

TEST_CASE("the graph is ordered, and each cycle is given whole") {
  CHECK(order_graph({{1, 2}, {2}, {}}).order == std::vector<std::uint32_t>{2, 1, 0});
  CHECK(order_graph({{1, 3}, {2}, {1}, {3}}).cycles == std::vector<std::vector<std::uint32_t>>{{1, 2}, {3}});
}

TEST_CASE("a base that stands applies once, and a layer each time that it is listed") {
  CHECK(order({"base = 'plain'\nlayers = ['b', 'c']\nfinal = ['b']", "kind = 'layer'\nbase = 'd'",
               "kind = 'layer'\nbase = 'd'", "kind = 'layer'"}) == "plain d b c a b ");
  CHECK(order({"base = 'plain'\nlayers = ['c', 'b', 'c']", "kind = 'layer'\nbase = 'c'", "kind = 'layer'"}) ==
        "plain c b c a ");
}

TEST_CASE("property: the order applied respects the graph's topological order") {
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const std::map<std::string, Links> graph = random_graph(Random(seed));
    std::vector<FileText> files;
    files.reserve(graph.size());
    for (const auto& [name, links] : graph) files.push_back({name + ".toml", links.text});
    std::vector<std::string> applied;
    for (const Lineage::Step& step : catalog_of(files).resolve("f0", {.check = false}).lineage().steps) {
      if (!step.skipped && step.name != "plain") applied.push_back(step.name);
    }
    REQUIRE(std::ranges::count(applied, "f0") == 1);
    for (auto own = applied.begin(); own != applied.end(); ++own) {
      CAPTURE(*own);
      for (const std::string& name : graph.at(*own).before) REQUIRE(std::find(applied.begin(), own, name) != own);
      auto next = own;
      for (const std::string& name : graph.at(*own).after) {
        next = std::find(next + 1, applied.end(), name);
        REQUIRE(next != applied.end());
      }
    }
  }
}

TEST_CASE("a root that was given as text keeps its files when it is reloaded") {
  Catalog catalog = catalog_of({{"deep/a.toml", "base = 'plain'\n[overrides]\ndice.sides = 8"},
                                {"x.schema.toml", "sections.dice.keys.dice.sides = {type = 'int', default = 6}"}});
  catalog.reload();
  CHECK(catalog.resolve("a").get("dice.sides").as_int() == 8);
}

TEST_CASE("a file that names itself means the one in a later root") {
  const std::string name(stock);
  const Catalog catalog =
      catalog_of({{name + ".toml", "base = '" + name + "'\n[derive]\nrun.batch = 'run.batch * 2'"}});
  CHECK(catalog.resolve(name).get("run.batch").as_int() == 8192);
  CHECK(error_in({"base = 'a'"}) == Has{"no later root"});
}

TEST_CASE("hidden files, pyproject.toml and sites are not recipes") {
  const Catalog catalog = catalog_of({{".x/zz1.toml", ""},
                                      {"pyproject.toml", "[x"},
                                      {"zz2.toml", "kind = 'site'"},
                                      {"x/zz3.toml", ""},
                                      {"fast.toml", "kind = 'site'"}});
  REQUIRE(catalog.recipes("[zp]*").size() == 1);
  CHECK(catalog.resolve(stock, {.layers = {"fast"}}).get("chip").as_text() == "fast");
}

TEST_CASE("two writes to one key collide, except those that the language orders") {
  const auto error = [](const std::string& body) { return error_in({"base = 'plain'\n" + body}); };
  CHECK(error("null = ['run.stop_at']\n[overrides]\nrun.stop_at = 1") == Has{"written twice"});
  CHECK(error("null = ['wire']\n[overrides]\nwire.chunk = 1") == Has{"written twice"});
  CHECK(error("[overrides]\nnet.parts = []\n[append]\nnet.parts = ['mlp']") == Has{"written twice"});
  CHECK(error("null = ['hook.x']\n[overrides]\nhook = {_target_ = 'a.B', x = 1}") == Has{"written twice"});
  CHECK(error("unset = ['net.parts']\n[append]\nnet.parts = "
              "['a']\n[remove]\nnet.parts = ['b']")
            .empty());
}

TEST_CASE("independent errors come in one run, and none gives an echo") {
  const std::string error =
      error_in({"base = 'plain'\nlayers = ['b']\n[overrides]\nrun.steps = 'x'\n[derive]\nenv_vars.A = '1 // "
                "0'\nenv_vars.B = 'run.steps + env_vars.A'",
                "kind = 'layer'\n[overrides]\nrun.nope = 1"},
               {.set = {{"dice.seed", "x"}}});
  for (const char* place : {"a.toml:4:", "a.toml:6:", "b.toml:3:", "<request>:1:"}) CHECK(error == Has{place});
  CHECK(error.find("a.toml:7:") == std::string::npos);
}

TEST_CASE("--set reads a value by what the key takes") {
  CHECK(after_set("log.title", "010") == R"("010")");
  CHECK(after_set("log.title", "true") == R"("true")");
  CHECK(after_set("log.title", "[a]") == R"("[a]")");
  CHECK(after_set("log.title", "'null'") == R"("null")");
  CHECK(after_set("log.title", "null") == "null");
  CHECK(after_set("run.rate", "1e-4") == "0.0001");
  CHECK(after_set("net.captured", "['attn']") == R"(["attn"])");
  CHECK(after_set("net.captured", "[attn]") == R"(["attn"])");
  CHECK(after_set("env_vars.X", "-12") == "-12");
  for (const std::string text : {"012", "1.10", "+1", "true", "99999999999999999999"})
    CHECK(after_set("env_vars.X", text) == '"' + text + '"');
  CHECK(after_set("env_vars.X", "\xFF") == Has{"not UTF-8"});
}

TEST_CASE("--param takes declared params only") {
  const std::vector<std::string> files = {"base = 'plain'\n[params]\nsteps = 1\nlabel = 'x'"};
  CHECK(resolve_texts(files, {.params = {{"steps", "5"}, {"label", "010"}}}).params().json() ==
        R"({"label": "010", "steps": 5})");
  CHECK(error_in(files, {.params = {{"stepz", "5"}}}) == Has{"did you mean `steps`?"});
  CHECK(error_in(files, {.params = {{"chip", "fast"}}}) == Has{"--layer fast"});
  CHECK(error_in(files, {.gpus = 0}) == Has{"at least 1"});
}

TEST_CASE("a layer that lists another twice, 60 deep, is refused") {
  std::vector<FileText> files = {{"a.toml", "base = 'plain'\nlayers = ['l0']"}, {"l60.toml", "kind = 'layer'"}};
  for (int i = 0; i < 60; ++i)
    files.push_back({"l" + std::to_string(i) + ".toml",
                     "kind = 'layer'\nlayers = [" + repeat("'l" + std::to_string(i + 1) + "',", 2) + "]"});
  CHECK(error_of([&] { catalog_of(files).resolve("a"); }) == Has{"more than the limit"});
}

}  // namespace roux::testing
