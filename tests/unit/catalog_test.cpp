#include "core/graph.hpp"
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

TEST_CASE("a file that names itself means the one in a later root") {
  const std::string name(deepseek);
  const Catalog catalog = catalog_of(
      {{name + ".toml", "base = '" + name + "'\n[derive]\ntrain.global_batch_size = 'train.global_batch_size * 2'"}});
  CHECK(catalog.resolve(name).get("train.global_batch_size").as_int() == 8192);
  CHECK(error_in({"base = 'a'"}) == Has{"no later root"});
}

TEST_CASE("hidden files, pyproject.toml and sites are not recipes") {
  const Catalog catalog = catalog_of({{".x/zz1.toml", ""},
                                      {"pyproject.toml", "[x"},
                                      {"zz2.toml", "kind = 'site'"},
                                      {"x/zz3.toml", ""},
                                      {"gb300.toml", "kind = 'site'"}});
  REQUIRE(catalog.recipes("[zp]*").size() == 1);
  CHECK(catalog.resolve(deepseek, {.layers = {"gb300"}}).get("gpu").as_text() == "gb300");
}

TEST_CASE("two writes to one key collide, except those that the language orders") {
  const auto error = [](const std::string& body) { return error_in({"base = 'plain'\n" + body}); };
  CHECK(error("null = ['train.exit_interval']\n[overrides]\ntrain.exit_interval = 1") == Has{"written twice"});
  CHECK(error("null = ['comm_overlap']\n[overrides]\ncomm_overlap.bucket_size = 1") == Has{"written twice"});
  CHECK(error("[overrides]\nmodel.recompute_modules = []\n[append]\nmodel.recompute_modules = ['mlp']") ==
        Has{"written twice"});
  CHECK(error("null = ['ft.x']\n[overrides]\nft = {_target_ = 'a.B', x = 1}") == Has{"written twice"});
  CHECK(error("unset = ['model.recompute_modules']\n[append]\nmodel.recompute_modules = "
              "['a']\n[remove]\nmodel.recompute_modules = ['b']")
            .empty());
}

TEST_CASE("independent errors come in one run, and none gives an echo") {
  const std::string error =
      error_in({"base = 'plain'\nlayers = ['b']\n[overrides]\ntrain.train_iters = 'x'\n[derive]\nenv_vars.A = '1 // "
                "0'\nenv_vars.B = 'train.train_iters + env_vars.A'",
                "kind = 'layer'\n[overrides]\ntrain.nope = 1"},
               {.set = {{"rng.seed", "x"}}});
  for (const char* place : {"a.toml:4:", "a.toml:6:", "b.toml:3:", "<request>:1:"}) CHECK(error == Has{place});
  CHECK(error.find("a.toml:7:") == std::string::npos);
}

TEST_CASE("--set reads a value by what the key takes") {
  CHECK(after_set("logger.wandb_project", "010") == R"("010")");
  CHECK(after_set("logger.wandb_project", "true") == R"("true")");
  CHECK(after_set("logger.wandb_project", "[a]") == R"("[a]")");
  CHECK(after_set("logger.wandb_project", "'null'") == R"("null")");
  CHECK(after_set("logger.wandb_project", "null") == "null");
  CHECK(after_set("optimizer.lr", "1e-4") == "0.0001");
  CHECK(after_set("model.cuda_graph_modules", "['attn']") == R"(["attn"])");
  CHECK(after_set("model.cuda_graph_modules", "[attn]") == Has{"needs quotes"});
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
  CHECK(error_in(files, {.params = {{"gpu", "h100"}}}) == Has{"--layer h100"});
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
